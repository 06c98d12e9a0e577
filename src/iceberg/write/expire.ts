// Expires snapshots by the specification's retention policy, and then deletes the files that only they reached.

import { aFunction, anAbortSignal, integerFrom, optionsOf } from '../../base/arguments.js'
import { InvalidArgumentError, messageOf, TargetError } from '../../base/errors.js'
import { millisOf } from '../../table/as-of.js'
import type { Timestamp } from '../../time/timestamp.js'
import type { StoredSnapshot, TableMetadata } from '../metadata.js'
import type { TableParts } from '../parts.js'
import { deleteFiles, despiteExpiry } from './cleanup.js'
import { checkWritable, commit, metadataJson, refresh } from './commit/commit.js'
import type { Change, TableRequirement, TableUpdate } from './commit/updates.js'
import { keyUpdates } from './idempotency.js'
import { UnreachableFiles } from './unreachable-files.js'

/** What `expireSnapshots` removes. */
export interface ExpiryPlan {
  /** The ids of the snapshots. */
  readonly snapshots: readonly bigint[]
  /** The branches and tags that are older than their `max-ref-age-ms`. */
  readonly refs: readonly string[]
  /** The data files, delete files, manifests, manifest lists and statistics files, by name. */
  readonly files: readonly string[]
}

/**
 * Which snapshots expire. One does only if both limits allow it, so `retainLast` alone still keeps the last five days.
 *
 * A branch that has limits of its own keeps to those, and a tag keeps its snapshot. Branches and tags themselves expire
 * only if they or the table set a `max-ref-age-ms`, and `main` never does.
 */
export interface ExpireOptions {
  /**
   * Snapshots from this time on are kept. It takes what `asOf` does. By default the table's
   * `history.expire.max-snapshot-age-ms` gives it, or else it is five days ago.
   */
  readonly olderThan?: Date | Timestamp | string | number
  /**
   * This many of each branch's latest snapshots are kept, however old. The default is the table's
   * `history.expire.min-snapshots-to-keep`, or 1.
   */
  readonly retainLast?: number
  /** Called with what will be removed, before anything is. */
  readonly onPlan?: (plan: ExpiryPlan) => void
  /**
   * Stops the work, unless the commit has been sent. After that the files are deleted, since nothing could find them
   * again.
   */
  readonly signal?: AbortSignal
}

const checkOptions = optionsOf<ExpireOptions>({
  olderThan: (_, value) => millisOf(value),
  retainLast: integerFrom(1),
  onPlan: aFunction,
  signal: anAbortSignal,
})

const DEFAULT_MAX_AGE_MS = 5 * 86_400_000

/** A default in place of a setting that cannot be read could delete what the setting was meant to keep. */
function setting({ metadata, name: file }: TableParts, name: string, byDefault: number): number {
  const text = metadata.properties[`history.expire.${name}`]
  if (text === undefined) return byDefault
  if (/^\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError(`the table's history.expire.${name} is not a whole number: ${text}`, { file })
}

function checkCollectable({ properties }: TableMetadata, file: string): void {
  if ((properties['gc.enabled'] ?? 'true').toLowerCase() === 'true') return
  const reason = `its gc.enabled is ${properties['gc.enabled']}, which says that other tables may share its files`
  throw new InvalidArgumentError(`the table's snapshots cannot be expired: ${reason}`, { file })
}

interface Expired {
  readonly snapshots: readonly StoredSnapshot[]
  readonly refs: readonly string[]
}

function expiredIn(table: TableParts, { olderThan, retainLast }: ExpireOptions, now: number): Expired {
  const { snapshots, refs } = table.metadata
  checkCollectable(table.metadata, table.name)
  const oldest =
    olderThan === undefined ? now - setting(table, 'max-snapshot-age-ms', DEFAULT_MAX_AGE_MS) : millisOf(olderThan)
  const fewest = retainLast ?? setting(table, 'min-snapshots-to-keep', 1)
  const maxRefAge = setting(table, 'max-ref-age-ms', Number.POSITIVE_INFINITY)
  const byId = new Map<bigint | undefined, StoredSnapshot>(snapshots.map(snapshot => [snapshot.id, snapshot]))
  const [kept, reached] = [new Set<StoredSnapshot>(), new Set<StoredSnapshot>()]
  const expiredRefs: string[] = []
  for (const [name, { type, snapshotId }] of Object.entries(refs)) {
    const own = (key: string): number | undefined => {
      const node = metadataJson(table).find('refs')?.find(name)?.find(key)
      return node && Number(node.long())
    }
    const head = byId.get(snapshotId)
    if (!head) continue
    if (name !== 'main' && now - head.timestampMs > (own('max-ref-age-ms') ?? maxRefAge)) {
      expiredRefs.push(name)
      continue
    }
    // A set, so that parents that form a cycle end the walk.
    const line = new Set([head])
    if (type === 'branch') for (const { parentId } of line) line.add(byId.get(parentId) ?? head)
    const since = now - (own('max-snapshot-age-ms') ?? now - oldest)
    const count = Math.max(own('min-snapshots-to-keep') ?? fewest, 1)
    let isKept = true
    for (const [i, snapshot] of [...line].entries()) {
      isKept &&= i < count || snapshot.timestampMs >= since
      reached.add(snapshot)
      if (isKept) kept.add(snapshot)
    }
  }
  // As in Java, a young snapshot that no ref reaches is kept: it may be staged, or have just been rolled back.
  const isExpired = (snapshot: StoredSnapshot): boolean =>
    !kept.has(snapshot) && (reached.has(snapshot) || snapshot.timestampMs < oldest)
  return { snapshots: snapshots.filter(isExpired), refs: expiredRefs }
}

interface Expiry {
  readonly table: TableParts
  readonly now: number
  readonly plan: ExpiryPlan
  readonly files: UnreachableFiles
}

/** It reads all that it needs before the commit, so a table with a damaged manifest is left as it is. */
async function prepare(given: TableParts, options: ExpireOptions): Promise<Expiry> {
  checkOptions('options', options)
  const { signal } = options
  await checkWritable(given, signal)
  async function planFor(table: TableParts): Promise<Expiry> {
    const now = Date.now()
    const expired = expiredIn(table, options, now)
    const snapshots = expired.snapshots.map(({ id }) => id)
    const files = await UnreachableFiles.find(table, new Set(snapshots), signal)
    const names = files.paths.map(path => table.storage.nameOf(path))
    return { table, now, files, plan: { snapshots, refs: expired.refs, files: [...new Set(names)] } }
  }
  return despiteExpiry(await refresh(given, signal), planFor, signal)
}

/** What `expireSnapshots` would remove now. It changes nothing. */
export async function planExpiry(table: TableParts, options: ExpireOptions = {}): Promise<ExpiryPlan> {
  return (await prepare(table, options)).plan
}

export async function expireSnapshots(given: TableParts, options: ExpireOptions = {}): Promise<TableParts> {
  const { table, now, plan, files } = await prepare(given, options)
  options.onPlan?.(plan)
  const planned = new Set(plan.snapshots)

  /** Later commits can save a snapshot, as by tagging it, but they add none to the plan. */
  async function attempt(base: TableParts): Promise<Change | undefined> {
    const expired = expiredIn(base, options, now)
    const snapshots = expired.snapshots.filter(({ id }) => planned.has(id))
    const updates: TableUpdate[] = expired.refs.map(name => ({ action: 'remove-snapshot-ref', 'ref-name': name }))
    if (snapshots.length > 0)
      updates.push({ action: 'remove-snapshots', 'snapshot-ids': snapshots.map(({ id }) => id) })
    updates.push(...keyUpdates(base.metadata, snapshots, now))
    // A catalog would otherwise remove a snapshot to which a ref has just been rolled back.
    const requirements = Object.entries(base.metadata.refs).map(
      ([ref, { snapshotId }]): TableRequirement => ({ type: 'assert-ref-snapshot-id', ref, 'snapshot-id': snapshotId }),
    )
    return updates.length > 0 ? { updates, requirements } : undefined
  }

  const next = await commit(table, attempt, { signal: options.signal })
  try {
    await despiteExpiry(next, latest => files.spareAllOf(latest), undefined)
    await deleteFiles(next.storage, files.paths)
  } catch (cause) {
    const reason = `the snapshots have expired, but some of their files are left: ${messageOf(cause)}`
    throw new TargetError(reason, { file: next.name, cause })
  }
  return next
}
