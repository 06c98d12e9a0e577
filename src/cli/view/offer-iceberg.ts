// Offers an Iceberg table's own files. A path is served only once the metadata, or a file that was served, has named it.

import { limitsOf } from '../../base/limits.js'
import { bareManifests, entriesIn, manifestsIn } from '../../iceberg/inventory.js'
import type { ManifestFile } from '../../iceberg/manifests/manifest-list.js'
import type { IcebergTable } from '../../iceberg/table.js'
import { versionOf } from '../../iceberg/time-travel.js'
import { type ByteSource, memorySource } from '../../io/byte-source.js'
import { type Flags, readOptionsOf } from '../flags.js'
import type { SourceName } from './protocol.js'
import { redactedProperties } from './secrets.js'
import { keptOpen, type Offer, unlessForeign } from './server.js'

export function offerIceberg(table: IcebergTable, name: SourceName, flags: Flags): Offer {
  const { name: title, metadata, storage } = table.parts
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
  versionOf(metadata, start, title)
  return {
    contents: {
      kind: 'iceberg',
      title,
      name,
      options: { values, limits: givenLimits },
      metadata: { ...metadata, properties: redactedProperties(metadata.properties) },
      start,
    },
    fileFor: path => named.get(path)?.(path),
  }
}
