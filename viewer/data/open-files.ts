import { once } from '../../src/base/lazy.js'
import type { FilesContents } from '../../src/cli/view/protocol.js'
import { openFileTable } from '../../src/dataset/file-table.js'
import type { FoundFile } from '../../src/io/store.js'
import { byteCache } from './byte-cache.js'
import { forDisplay, type Opening, type Source, type SourceFile, type Version } from './source.js'

/** How much of each name is the folders that all of them lie in. */
function sharedLength(names: readonly string[]): number {
  let shared = names[0].replace(/[^/\\]*$/, '')
  for (const name of names) while (!name.startsWith(shared)) shared = shared.replace(/[^/\\]*.$/s, '')
  return shared.length
}

export async function openFiles(
  { title, name, options: given }: Pick<FilesContents, 'title' | 'name' | 'options'>,
  found: readonly FoundFile[],
  signal: AbortSignal,
  { settings = {} }: Opening,
): Promise<Source> {
  const { mergeSchema = given.mergeSchema } = settings
  const options = forDisplay({ ...given, mergeSchema })
  const shared = sharedLength(found.map(({ name }) => name))
  const files = found.map(
    ({ name, size, source }, position): SourceFile => ({
      key: String(position),
      name: name.slice(shared),
      content: 'data',
      bytes: size,
      open: once(async () => byteCache.wrap(await source())),
    }),
  )
  const cached = found.map((file, position) => ({ ...file, source: files[position].open }))
  // The first rows should not wait for the last footer.
  const table = await openFileTable(cached, { ...options, schemaCheck: 'lazy', signal })
  const keys = new Map<object, string>(table.files.map((file, position) => [file, files[position].key]))
  const version: Version = { table, keyOf: file => keys.get(file) ?? '', files: async () => files }
  return {
    title,
    origin: { ...name, format: 'parquet', settings: { mergeSchema } },
    options,
    hasManyFiles: files.length > 1,
    start: version,
  }
}
