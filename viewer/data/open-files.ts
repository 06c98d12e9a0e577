// Shows files that are no table: Parquet, or else CSV or JSON.

import { once } from '../../src/base/lazy.js'
import { keysIn } from '../../src/cli/key-file.js'
import type { FilesContents } from '../../src/cli/view/protocol.js'
import { openFileTable } from '../../src/dataset/file-table.js'
import { checkCsvOptions } from '../../src/import/read.js'
import type { KeyOptions } from '../../src/index.js'
import type { FoundFile } from '../../src/io/store.js'
import { byteCache } from './byte-cache.js'
import { fileNotes, lockedIn } from './file-notes.js'
import { askIfText, isText, openText } from './open-text.js'
import { forDisplay, type Keys, type Opening, type Source, type SourceFile, type Version } from './source.js'

/** How much of each name is the folders that all of them lie in. */
function sharedLength(names: readonly string[]): number {
  let shared = names[0].replace(/[^/\\]*$/, '')
  for (const name of names) while (!name.startsWith(shared)) shared = shared.replace(/[^/\\]*.$/s, '')
  return shared.length
}

export function keyOptionsOf({ columns = {}, allowPlaintext, ...others }: Keys): KeyOptions {
  const given = Object.fromEntries(Object.entries(columns).filter(([, hex]) => hex !== ''))
  return { ...keysIn({ ...others, columns: given }), allowPlaintext }
}

export async function openFiles(
  contents: Omit<FilesContents, 'kind' | 'files'>,
  found: readonly FoundFile[],
  signal: AbortSignal,
  { settings: chosen = {}, keys, onProgress }: Opening,
): Promise<Source> {
  const settings = Object.keys(chosen).length > 0 ? chosen : contents.settings
  const { from, ...readingOptions } = settings
  // Anyone can write an address.
  checkCsvOptions("the address's settings", readingOptions)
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
  if (await isText(cached, from, signal)) return openText({ ...contents, settings }, cached, signal, onProgress)

  const { title, name } = contents
  const { mergeSchema } = settings
  const options = { ...forDisplay(contents.options), keys: keys && keyOptionsOf(keys) }
  // The first rows should not wait for the last footer.
  const table = await openFileTable(cached, { ...options, mergeSchema, schemaCheck: 'lazy', signal }).catch(askIfText)
  // A wrong key is told now, and not when its column is first read.
  if (keys) await lockedIn(await table.files[0].open(signal))
  const positions = new Map<object, string>(table.files.map((file, position) => [file, files[position].key]))
  const version: Version = { table, keyOf: file => positions.get(file) ?? '', files: async () => files }
  return {
    title,
    origin: { ...name, format: 'parquet', settings: { from, mergeSchema }, needsKeys: keys !== undefined },
    options,
    keys,
    notes: signal => fileNotes(table, { from, mergeSchema }, signal),
    hasManyFiles: files.length > 1,
    start: version,
  }
}
