// Offers a table's own files. A path is served only once the metadata, or a file that was served, has named it.

import { CorruptFileError } from '../../base/errors.js'
import { limitsOf } from '../../base/limits.js'
import { bareManifests, entriesIn, manifestsIn } from '../../iceberg/inventory.js'
import type { ManifestFile } from '../../iceberg/manifests/manifest-list.js'
import { versionOf } from '../../iceberg/time-travel.js'
import { type ByteSource, memorySource, readExactly } from '../../io/byte-source.js'
import { type Flags, readOptionsOf } from '../flags.js'
import { openTableSource } from '../table-source.js'
import { keptOpen, type Offer } from './server.js'

/** Parquet, encrypted Parquet and Puffin. */
const MAGICS = ['PAR1', 'PARE', 'PFA1']
const MAGIC_BYTES = 4

/** Some tools keep their login among a table's properties. */
const SECRET_PROPERTY = /secret|token|password|credential|access[-_.]?key/i

/** Serves only files with a known magic, since a table could name any file on this machine, or a link to one. */
async function unlessForeign(source: ByteSource): Promise<ByteSource> {
  const ending = await readExactly(source, Math.max(source.size - MAGIC_BYTES, 0), Math.min(source.size, MAGIC_BYTES))
  if (MAGICS.includes(String.fromCharCode(...ending))) return source
  throw new CorruptFileError('the table lists it, but it does not end as a Parquet or Puffin file does', {
    file: source.name,
  })
}

export async function offerTable(operands: readonly string[], flags: Flags): Promise<Offer> {
  const { name, metadata, storage } = (await openTableSource(operands, flags)).parts
  const { values, limits: givenLimits } = readOptionsOf(flags)
  const limits = limitsOf(givenLimits)
  const named = new Map<string, (path: string) => Promise<ByteSource>>()
  const open = keptOpen()

  const openContent = (path: string): Promise<ByteSource> =>
    open(path, async () => unlessForeign(await storage.open(path, undefined)))

  function nameManifest(manifest: ManifestFile): void {
    named.set(manifest.path, async path => {
      const bytes = await storage.readAll(path, undefined)
      for (const entry of await entriesIn(bytes, manifest, storage.nameOf(path), limits))
        named.set(entry.path, openContent)
      return memorySource(bytes)
    })
  }

  async function openList(path: string): Promise<ByteSource> {
    const bytes = await storage.readAll(path, undefined)
    for (const manifest of await manifestsIn(bytes, storage.nameOf(path), limits)) nameManifest(manifest)
    return memorySource(bytes)
  }

  for (const snapshot of metadata.snapshots) {
    if (snapshot.manifestList !== undefined) named.set(snapshot.manifestList, openList)
    for (const manifest of bareManifests(snapshot)) nameManifest(manifest)
  }

  const { snapshot, ref, asOf } = flags
  const start = { snapshot, ref, asOf }
  // This throws for a version that the table lacks, which is better reported here than in a browser.
  versionOf(metadata, start, name)
  const properties = Object.entries(metadata.properties).filter(([key]) => !SECRET_PROPERTY.test(key))
  return {
    contents: {
      kind: 'table',
      title: name,
      options: { values, limits: givenLimits },
      metadata: { ...metadata, properties: Object.fromEntries(properties) },
      start,
    },
    fileFor: path => named.get(path)?.(path),
  }
}
