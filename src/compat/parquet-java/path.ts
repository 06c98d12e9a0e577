import { invalidArgument } from '../../low-level/index.js'

function textOf(path: string | Path): string {
  if (path instanceof Path || (typeof path === 'string' && path !== '')) return String(path)
  throw invalidArgument('a path', 'text that is not empty, or a Path', path)
}

/** A scheme with any host, and the slash of an absolute path. */
const ROOT = /^(?:[a-z][a-z\d+.-]+:(?:\/\/[^/]*|(?=\/)))?\/?/i

const rootOf = (text: string): string => ROOT.exec(text)?.[0] ?? ''

/**
 * A file, a folder or a glob: a local path, or a `file:`, `s3a:`, `s3n:`, `s3:`, `http:` or `https:` address. As in
 * Hadoop, the text is not percent-decoded.
 *
 * Each file of a folder is read by its own schema, and `key=value` folders add no columns. Unlike in Java, subfolders
 * are read, and a folder without data files is an error.
 */
export class Path {
  readonly #root: string
  readonly #names: readonly string[]

  /** A child is taken as relative to the path, unless it is absolute. */
  constructor(path: string | Path, child?: string | Path) {
    const text = child === undefined ? textOf(path) : resolve(textOf(path), textOf(child))
    this.#root = rootOf(text)
    const rest = text.slice(this.#root.length)
    // A web address may be signed, and then has to stay as it is.
    this.#names = /^https?:/i.test(text) ? rest.split('/') : rest.split('/').filter(Boolean)
  }

  /** The part after the last slash. */
  getName(): string {
    return this.#names.at(-1) ?? ''
  }

  /** Null for a root. */
  getParent(): Path | null {
    return this.#names.length === 0 ? null : new Path(this.#root + this.#names.slice(0, -1).join('/') || '.')
  }

  /** Without repeated or trailing slashes, unless it is a web address. */
  toString(): string {
    return this.#root + this.#names.join('/')
  }
}

function resolve(parent: string, child: string): string {
  const root = rootOf(child)
  if (root === '') return `${parent.replace(/\/$/, '')}/${child}`
  return root === '/' ? rootOf(parent).replace(/\/$/, '') + child : child
}

/** The path as Marquet spells it. */
export function sourceOf(path: Path): string {
  return String(path)
    .replace(/^s3[an]?:\/\//i, 's3://')
    .replace(/^file:(?:\/\/(?:localhost)?(?=\/)|(?=\/[^/]))(?:\/(?=[a-z]:\/))?/i, '')
}
