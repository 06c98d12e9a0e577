import { invalidArgument } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'

/** A column: dotted text, with `"quoted"` parts for awkward names, or an array of names. */
export type Path = string | readonly string[]

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`

/** Names joined with dots. One that holds a dot or a quote, or is empty, is quoted. */
export function formatPath(path: readonly string[]): string {
  return path.map(name => (/^[^."]+$/.test(name) ? name : quoteName(name))).join('.')
}

export function checkPath(path: unknown): Path {
  if (typeof path === 'string') return path
  if (Array.isArray(path) && path.length > 0 && path.every(name => typeof name === 'string')) return [...path]
  throw invalidArgument('a column', 'a dotted name or an array of names', path)
}

const PART = /"((?:[^"]|"")*)"(?=\.|$)|(?!")([^.]*)/y

export function parsePath(path: Path): readonly string[] {
  if (typeof path !== 'string') return path
  const names: string[] = []
  for (let position = 0; position <= path.length; position = PART.lastIndex + 1) {
    PART.lastIndex = position
    const match = PART.exec(path)
    if (!match)
      throw new InvalidArgumentError(
        `the quote at character ${[...path.slice(0, position)].length + 1} of ${path} does not enclose a whole name`,
      )
    names.push(match[2] ?? match[1].replaceAll('""', '"'))
  }
  return names
}
