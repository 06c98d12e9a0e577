// Offers a Delta table's own files. A path is served only once the page has asked for a version that has it.

import { CorruptFileError } from '../../base/errors.js'
import { readLines } from '../../delta/actions.js'
import { filesOf } from '../../delta/inventory.js'
import { commitName, versionsFrom } from '../../delta/log.js'
import { replay, snapshotOf } from '../../delta/snapshot.js'
import { snapshotTable } from '../../delta/snapshot-table.js'
import type { DeltaTable } from '../../delta/table.js'
import { type ByteSource, memorySource } from '../../io/byte-source.js'
import { type Flags, readOptionsOf } from '../flags.js'
import { HISTORY_ID, type SourceName, versionId } from './protocol.js'
import { keptOpen, type Offer, unlessForeign } from './server.js'

const ACTIONS = ['commitInfo', 'add', 'remove', 'metaData', 'protocol', 'txn', 'cdc', 'domainMetadata', 'sidecar']

const asJson = (value: unknown): ByteSource => memorySource(Buffer.from(JSON.stringify(value)))

export function offerDelta(table: DeltaTable, name: SourceName, flags: Flags): Offer {
  const { log } = table.state
  const { storage, limits } = log.files
  const { values, limits: givenLimits } = readOptionsOf(flags)
  const named = new Map<string, (path: string) => Promise<ByteSource>>()
  const open = keptOpen()

  const openParquet = (path: string): Promise<ByteSource> =>
    open(path, async () => unlessForeign(await storage.open(path, undefined)))

  /** A reader skips the actions that it does not know, so a link to any line of JSON would pass for a commit. */
  async function openActions(path: string): Promise<ByteSource> {
    const [bytes, file] = [await storage.readAll(path, undefined), storage.nameOf(path)]
    let isForeign = false
    await readLines(bytes, { file, limits, signal: undefined }, line => {
      isForeign = !ACTIONS.some(name => line.find(name))
      return !isForeign
    })
    if (isForeign) throw new CorruptFileError('it is in the log, but holds no action', { file })
    return memorySource(bytes)
  }

  async function openVersion(version: number): Promise<ByteSource> {
    const state = version === table.version ? table.state : await replay(log, version, undefined)
    const { checkpoint } = await log.segmentOf(version, undefined)
    const commits = Array.from(versionsFrom((checkpoint?.version ?? -1) + 1, version), commitName)
    const names = [...(checkpoint?.names ?? []), ...commits]
    for (const name of names) named.set(log.pathOf(name), name.endsWith('.json') ? openActions : openParquet)
    for (const path of state.files.checkpoint.parts) named.set(path, openParquet)
    for await (const { dataFile, vector } of filesOf(snapshotTable(snapshotOf(state), {}))) {
      named.set(dataFile.path as string, openParquet)
      if (!vector || !('path' in vector)) continue
      // A file of vectors has no magic, so it is known by a vector that matches its checksum.
      named.set(vector.path, path =>
        open(path, async () => {
          await dataFile.deletes?.positions(new AbortController().signal)
          return storage.open(path, undefined)
        }),
      )
    }
    return asJson(names)
  }

  function fileFor(id: string): Promise<ByteSource> | undefined {
    if (id === HISTORY_ID) return table.history().then(asJson)
    const version = Number(/\d+$/.exec(id))
    return id === versionId(version) && version <= table.version ? openVersion(version) : named.get(id)?.(id)
  }

  const options = { values, limits: givenLimits }
  return {
    contents: { kind: 'delta', title: log.name, name, options, folder: log.folder, version: table.version },
    fileFor,
  }
}
