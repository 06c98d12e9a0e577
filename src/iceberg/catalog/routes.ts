import { invalidArgument } from '../../base/arguments.js'
import { decodeSafely } from '../../io/remote/url-target.js'
import { type Path, parsePath } from '../../schema/path.js'
import { urlBelow } from './connection.js'

export type Properties = Readonly<Record<string, string>>

/** A URL would resolve `.` and `..`, and so ask for something else. */
const isName = (name: unknown): boolean => typeof name === 'string' && !/^\.{0,2}$|\p{Surrogate}/u.test(name)

function partsOf(what: string, expected: string, path: Path, least: number): readonly string[] {
  const parts = typeof path === 'string' || Array.isArray(path) ? parsePath(path) : []
  if (parts.length >= least && parts.every(isName)) return parts
  throw invalidArgument(what, expected, path)
}

export const namespaceParts = (namespace: Path): readonly string[] =>
  partsOf('a namespace', 'dotted text or an array of names', namespace, 1)

export const tableParts = (table: Path): readonly string[] =>
  partsOf("a table's name", 'namespace.table, or an array of those names', table, 2)

/** A catalog's URLs, as its configuration shapes them. */
export class Routes {
  readonly #root: URL
  readonly #separator: string

  constructor(base: URL, { uri = '', prefix = '', 'namespace-separator': separator }: Properties) {
    const root = new URL(base)
    // The token was given for this origin. A server behind a proxy also tends to name one that only it can reach.
    if (URL.canParse(uri) && new URL(uri).origin === base.origin) root.pathname = new URL(uri).pathname
    // Servers give the prefix ready for a path: it may hold slashes and escapes.
    this.#root = urlBelow(root, `v1/${prefix.replace(/^\/+/, '')}`)
    this.#separator = decodeSafely(separator || '%1F')
  }

  namespaces(parent: readonly string[] | undefined): URL {
    return urlBelow(this.#root, 'namespaces', { parent: parent?.join(this.#separator) })
  }

  tables(namespace: readonly string[]): URL {
    return urlBelow(this.#root, `namespaces/${encodeURIComponent(namespace.join(this.#separator))}/tables`)
  }

  table(parts: readonly string[]): URL {
    return urlBelow(this.tables(parts.slice(0, -1)), encodeURIComponent(parts[parts.length - 1]))
  }
}
