// Opens files and folders that were dropped on the page, or picked.

import { SourceError } from '../../src/base/errors.js'
import { DEFAULT_LIMITS } from '../../src/base/limits.js'
import { findMetadata } from '../../src/iceberg/locate.js'
import type { Place } from '../../src/iceberg/places/place.js'
import { withoutSecrets } from '../../src/iceberg/places/places.js'
import { parseMetadataFile } from '../../src/iceberg/read-metadata.js'
import { pathBelow } from '../../src/iceberg/storage.js'
import { type ByteSource, blobSource } from '../../src/io/byte-source.js'
import {
  emptyFolder,
  icebergTable,
  isHidden,
  isIcebergMetadata,
  refuseTable,
  withoutStrays,
} from '../../src/io/folder-rules.js'
import { openFiles } from './open-files.js'
import { openTable } from './open-table.js'
import type { Source } from './source.js'

/** By path, which starts with the name of what was picked. */
export type Picked = ReadonlyMap<string, File>

const sourceOf = (file: File, name: string): ByteSource => ({ ...blobSource(file), name })

function placeIn(picked: Picked, name: string): Place {
  function file(): File {
    const found = picked.get(name)
    if (found) return found
    throw new SourceError('the folder has no such file', { file: name })
  }
  const readAll = async (): Promise<Uint8Array> => new Uint8Array(await file().arrayBuffer())
  return {
    kind: 'local',
    name,
    location: name,
    baseName: name.replace(/.*\//s, ''),
    child: path => placeIn(picked, `${name}/${path}`),
    parent: () => placeIn(picked, name.replace(/\/[^/]*$/, '')),
    open: async () => sourceOf(file(), name),
    readAll,
    readIfPresent: async () => (picked.has(name) ? readAll() : undefined),
    list: async () =>
      [...picked.keys()].flatMap(path => (path.startsWith(`${name}/`) ? path.slice(name.length + 1) : [])),
  }
}

async function openPickedTable(folder: Place, signal: AbortSignal): Promise<Source> {
  const { place, bytes } = await findMetadata(folder, signal)
  const metadata = await parseMetadataFile(bytes, place.name, DEFAULT_LIMITS)
  function placeOf(path: string): Place {
    const rest = pathBelow(metadata.location, path)
    if (rest !== undefined) return folder.child(rest)
    throw new SourceError("it lies outside the table's folder; marquet view can reach it", {
      file: withoutSecrets(path),
    })
  }
  return openTable(
    { title: folder.name, metadata, options: {} },
    {
      nameOf: withoutSecrets,
      locationOf: withoutSecrets,
      open: async (path, signal) => placeOf(path).open(signal),
      readAll: async (path, signal) => placeOf(path).readAll(signal),
    },
  )
}

export async function openPicked(picked: Picked, signal: AbortSignal): Promise<Source> {
  const paths = [...picked.keys()].sort().map(path => path.split('/'))
  const tops = [...new Set(paths.map(([top]) => top))]
  const table = paths.find(names => names.at(-2) === 'metadata' && isIcebergMetadata(names[names.length - 1]))
  if (table?.length === 3 && tops.length === 1) return openPickedTable(placeIn(picked, tops[0]), signal)
  if (table) throw icebergTable(table.slice(0, -2).join('/') || 'metadata')
  for (const names of paths) for (const name of names.slice(1)) refuseTable(name, names[0])

  const found = paths
    .filter(names => !names.some((name, depth) => depth > 0 && isHidden(name, depth < names.length - 1)))
    .map(names => {
      const name = names.join('/')
      const file = picked.get(name) as File
      const folders = names.slice(0, -1)
      const rootDepth = tops.length === 1 ? Math.min(folders.length, 1) : 0
      return { name, folders, rootDepth, size: file.size, source: async () => sourceOf(file, name) }
    })
  if (found.length === 0) throw emptyFolder(tops[0] ?? 'what was dropped')
  // Files that were picked one by one are all meant.
  const files = paths.every(names => names.length === 1) ? found : await withoutStrays(found, signal)
  return openFiles(tops.length === 1 ? tops[0] : `${tops[0]} and ${tops.length - 1} more`, files, undefined, signal)
}
