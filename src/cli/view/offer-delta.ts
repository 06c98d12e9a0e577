// Offers a Delta table's own files. A path is served only once the page has asked for a version that has it.
// The log is served without the logins that a table's properties may hold.

import { isDeepStrictEqual } from 'node:util'
import { CorruptFileError } from '../../base/errors.js'
import type { Limits } from '../../base/limits.js'
import { openFileTable } from '../../dataset/file-table.js'
import { type Metadata, readLines } from '../../delta/actions.js'
import { History } from '../../delta/history.js'
import { filesOf } from '../../delta/inventory.js'
import { commitName, versionsFrom } from '../../delta/log.js'
import { replay, snapshotOf } from '../../delta/snapshot.js'
import { snapshotTable } from '../../delta/snapshot-table.js'
import type { DeltaTable } from '../../delta/table.js'
import { type ByteSource, memorySource } from '../../io/byte-source.js'
import { Scan } from '../../scan/scan.js'
import { type Flags, readOptionsOf } from '../flags.js'
import { type DeltaVersion, HISTORY_ID, type SourceName, versionId } from './protocol.js'
import { redactedProperties } from './secrets.js'
import { keptOpen, type Offer, unlessForeign } from './server.js'

const ACTIONS = ['commitInfo', 'add', 'remove', 'metaData', 'protocol', 'txn', 'cdc', 'domainMetadata', 'sidecar']

/** Those that the page replays. */
const REPLAYED = ['add', 'remove', 'metaData', 'protocol', 'sidecar']

const asJson = (value: unknown): ByteSource => memorySource(Buffer.from(JSON.stringify(value)))

/** A copy of a checkpoint's part, with only the actions that the page replays, and without the table's properties. */
async function withoutProperties(part: ByteSource, limits: Limits): Promise<ByteSource> {
  const table = await openFileTable([{ name: part.name ?? '', folders: [], rootDepth: 0, source: async () => part }], {
    limits,
  })
  const paths = table.fields.flatMap(({ name, children }) => {
    if (name === 'metaData')
      return children.filter(child => child.name !== 'configuration').map(child => [name, child.name])
    return REPLAYED.includes(name) && name !== 'remove' ? [[name]] : []
  })
  const { writeBytes } = await import('../../write/index.js')
  return memorySource(await writeBytes(Scan.of<Record<string, unknown>>(table, {}).select(...paths)))
}

const hasLogins = ({ properties }: Metadata): boolean =>
  !isDeepStrictEqual({ ...properties }, redactedProperties(properties))

export function offerDelta(table: DeltaTable, name: SourceName, flags: Flags): Offer {
  const { log } = table.state
  const { storage, limits } = log.files
  const { values, limits: givenLimits } = readOptionsOf(flags)
  const namesVersion = (flags.snapshot ?? flags.asOf) !== undefined
  const named = new Map<string, (path: string) => Promise<ByteSource>>()
  const open = keptOpen()

  const openParquet = (path: string): Promise<ByteSource> =>
    open(path, async () => unlessForeign(await storage.open(path, undefined)))

  const openCleaned = (path: string): Promise<ByteSource> =>
    open(`cleaned ${path}`, async () => withoutProperties(await openParquet(path), limits))

  /** A reader skips the actions that it does not know, so a link to any line of JSON would pass for a commit. */
  async function openActions(path: string): Promise<ByteSource> {
    const [bytes, file] = [await storage.readAll(path, undefined), storage.nameOf(path)]
    const lines: string[] = []
    let isForeign = false
    await readLines(bytes, { file, limits, signal: undefined }, line => {
      isForeign = !ACTIONS.some(name => line.find(name))
      for (const name of REPLAYED) {
        const action = line.find(name)?.value
        if (action)
          lines.push(JSON.stringify({ [name]: name === 'metaData' ? { ...action, configuration: {} } : action }))
      }
      return isForeign
    })
    if (isForeign) throw new CorruptFileError('it is in the log, but holds no action', { file })
    return memorySource(Buffer.from(lines.join('\n')))
  }

  async function openVersion(version: number): Promise<ByteSource> {
    const state = version === table.version ? table.state : await replay(log, version, undefined)
    const { checkpoint } = await log.segmentOf(version, undefined)
    const commits = Array.from(versionsFrom((checkpoint?.version ?? -1) + 1, version), commitName)
    const names = [...(checkpoint?.names ?? []), ...commits]
    const { actions, parts } = state.files.checkpoint
    for (const name of names) if (name.endsWith('.json')) named.set(log.pathOf(name), openActions)
    for (const path of parts)
      named.set(path, actions.metadata && hasLogins(actions.metadata) ? openCleaned : openParquet)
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
    return asJson({ names, properties: redactedProperties(state.metadata.properties) } satisfies DeltaVersion)
  }

  /** Up to the latest, even if an earlier version is shown first. */
  async function openHistory(): Promise<ByteSource> {
    const latest = namesVersion ? await replay(log, undefined, undefined) : table.state
    return asJson(redactedProperties(await (await History.of(latest, undefined)).commits(Number.POSITIVE_INFINITY)))
  }

  function fileFor(id: string): Promise<ByteSource> | undefined {
    if (id === HISTORY_ID) return openHistory()
    const version = Number(/\d+$/.exec(id))
    return id === versionId(version) && (namesVersion || version <= table.version)
      ? openVersion(version)
      : named.get(id)?.(id)
  }

  const options = { values, limits: givenLimits }
  return {
    contents: { kind: 'delta', title: log.name, name, options, folder: log.folder, version: table.version },
    fileFor,
  }
}
