import { resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { invalidArgument } from '../base/arguments.js'
import { fileSource } from './file-source.js'
import { withoutStrays } from './folder-rules.js'
import { listFiles } from './list-files.js'
import type { Finding, FoundFile } from './open-source.js'

export function pathOf(url: URL): string {
  try {
    return fileURLToPath(url)
  } catch {
    throw invalidArgument('a file: URL', 'an absolute local path', String(url))
  }
}

/** The files that a path, a glob or a `file:` URL names. */
export async function findLocalFiles(source: string | URL, { signal, takesAnyFormat }: Finding): Promise<FoundFile[]> {
  const { root, paths } = await listFiles(typeof source === 'string' ? source : pathOf(source))
  const namesIn = (path: string): string[] => path.split(sep).filter(Boolean)
  const rootDepth = namesIn(resolve(root)).length
  const files = paths.map(name => {
    const path = resolve(name)
    return { name, folders: namesIn(path).slice(0, -1), rootDepth, source: () => fileSource(path, name) }
  })
  return takesAnyFormat ? files : withoutStrays(files, signal)
}
