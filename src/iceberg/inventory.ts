// All the files that a snapshot names, whether or not a scan would open them.

import { locate } from '../base/errors.js'
import type { Limits } from '../base/limits.js'
import { type ManifestEntry, parseManifest } from './manifests/manifest.js'
import { type ManifestFile, parseManifestList } from './manifests/manifest-list.js'
import type { StoredSnapshot } from './metadata.js'

/** Those that a version 1 snapshot lists itself. */
export function bareManifests({ manifests = [], isEncrypted }: StoredSnapshot): ManifestFile[] {
  return manifests.map(path => ({ path, holdsDeletes: false, sequenceNumber: 0, minSequenceNumber: 0, isEncrypted }))
}

/** `file` is what messages call the manifest list. */
export function manifestsIn(bytes: Uint8Array, file: string, limits: Limits): Promise<ManifestFile[]> {
  return parseManifestList(bytes, limits).catch(error => Promise.reject(locate(error, { file })))
}

/** A manifest's live files, without their partition values and metrics. `file` is what messages call it. */
export async function entriesIn(
  bytes: Uint8Array,
  manifest: ManifestFile,
  file: string,
  limits: Limits,
): Promise<ManifestEntry[]> {
  try {
    return [...(await parseManifest(bytes, manifest, { metricIds: [], partitionFieldIds: () => [], limits })).entries]
  } catch (error) {
    throw locate(error, { file })
  }
}
