// How a commit changes the manifests of its parent.

import { inPartsOf } from '../writer/index.js'
import type { AvroRecord } from './avro.js'
import type { ContentFile } from './content-files.js'
import type { Entry, ManifestOptions } from './manifests.js'

export interface CommitOptions extends ManifestOptions {
  readonly add?: readonly ContentFile[]
  /** The same objects that were added. Their manifests are written again, with these marked as deleted. */
  readonly remove?: readonly ContentFile[]
  /** `main` by default. A new branch starts from there. */
  readonly branch?: string
  /** By default past 2^53, so that a reader which rounds it is caught. */
  readonly snapshotId?: bigint
  /** By default a second after the last commit. */
  readonly timestampMs?: number
  readonly sequenceNumber?: number
  readonly summary?: Readonly<Record<string, string>>
  /** The most entries in one manifest. */
  readonly manifestEntries?: number
  /** Edits the Avro `manifest_file` of each new manifest, whose keys are the specification's names. */
  readonly editManifest?: (manifest: AvroRecord) => void
  /** Version 1 only: the snapshot has `manifests` in place of a manifest list. */
  readonly bareManifests?: boolean
}

export interface Manifest {
  readonly entries: readonly Entry[]
  readonly listed: AvroRecord
}

export interface Snapshot {
  readonly id: bigint
  readonly timestampMs: number
  readonly sequenceNumber: number
  readonly manifests: readonly Manifest[]
  /** As the table's metadata has it. */
  readonly json: Record<string, unknown>
}

/** The entries of each manifest to write, and the parent's manifests that stay as they are. */
export function planManifests(
  inherited: readonly Manifest[],
  { add = [], remove = [], manifestEntries }: CommitOptions,
  snapshotId: bigint,
  addedIn: number,
): { written: Entry[][]; kept: Manifest[] } {
  const groups = new Map<string, Entry[]>()
  for (const file of add) {
    const key = `${file.specId} ${file.content === 'data'}`
    const group = groups.get(key) ?? []
    groups.set(key, group)
    group.push({ status: 'added', file, snapshotId, addedIn })
  }
  const written = [...groups.values()].flatMap(group => inPartsOf(manifestEntries ?? group.length, group))

  const pending = new Set(remove)
  const kept: Manifest[] = []
  for (const manifest of inherited) {
    const live = manifest.entries.filter(({ status }) => status !== 'deleted')
    const carry = (entry: Entry): Entry =>
      pending.delete(entry.file) ? { ...entry, status: 'deleted', snapshotId } : { ...entry, status: 'existing' }
    if (live.some(({ file }) => pending.has(file))) written.push(live.map(carry))
    else if (live.length > 0) kept.push(manifest)
  }
  if (pending.size > 0) throw new Error('a file to remove is not in the table')
  return { written, kept }
}

export function operationOf({ add = [], remove = [] }: CommitOptions): string {
  const deletes = remove.length > 0 || add.some(({ content }) => content !== 'data')
  if (!deletes) return 'append'
  return add.some(({ content }) => content === 'data') ? 'overwrite' : 'delete'
}
