import picomatch from 'picomatch'

export interface Glob {
  /** The folder before the pattern: empty, or with a slash at its end. */
  readonly root: string
  /** What every matching path below the root starts with. */
  readonly prefix: string
  /** Whether it matches only names directly in the root. */
  readonly isShallow: boolean
  /** Whether a folder that matches stands for its files. After a last `**`, they match by themselves. */
  readonly takesFolders: boolean
  /** Takes a path below the root. */
  matches(path: string): boolean
  /** Takes the names of a folder below the root. False if nothing in it can match. */
  mayHoldMatch(names: readonly string[]): boolean
}

/** Braces may hold slashes. */
const spansParts = (part: string): boolean => /\{[^}]*$/.test(part)

const matcherOf = (pattern: string): ((path: string) => boolean) =>
  picomatch(pattern, { posix: true, windows: false, nonegate: true })

/** Undefined if the path has no pattern. Only `/` divides it. */
export function parseGlob(path: string): Glob | undefined {
  const parts = path.replace(/\/$/, '').split('/')
  const fixed = parts.findIndex(part => spansParts(part) || picomatch.scan(part, { nonegate: true }).isGlob)
  if (fixed < 0) return undefined
  const root = [...parts.slice(0, fixed), ''].join('/')
  const pattern = parts.slice(fixed).join('/')
  const levels = parts
    .slice(fixed)
    .map(part => (part.includes('**') || spansParts(part) ? undefined : matcherOf(part || '/')))
  const openFrom = levels.indexOf(undefined)
  return {
    root,
    prefix: pattern.split(/[*?[{(\\|!+@"]/, 1)[0],
    isShallow: !/\/|\*\*/.test(pattern),
    takesFolders: parts.at(-1) !== '**',
    matches: matcherOf(pattern),
    mayHoldMatch: names =>
      (openFrom >= 0 || names.length < levels.length) &&
      names.slice(0, openFrom < 0 ? undefined : openFrom).every((name, i) => levels[i]?.(name)),
  }
}
