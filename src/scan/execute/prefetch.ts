// Asks a remote source for a task's bytes before the task runs, in few requests, since each costs a round trip.
// This happens on the calling thread, so that round trips overlap across columns, row groups and files. Workers ask that
// thread for the bytes, and credentials and connections never leave it.

import { withSignals } from '../../base/abort.js'
import { countRows, intersection, type RowRanges, sliceRows, union } from '../../base/row-ranges.js'
import { columnsIn, testsIn } from '../../expr/expression.js'
import { pointsOf } from '../../expr/key-set.js'
import { bytesHolding } from '../../format/indexes.js'
import { dataPageOf, parsePageHeader } from '../../format/page-header.js'
import { readExactly } from '../../io/byte-source.js'
import { type ByteRanges, bridge, RangeCache } from '../../io/range-reads.js'
import { fieldAt } from '../../schema/lookup.js'
import { columnsOf } from '../../schema/stored-field.js'
import type { Access, Task, TaskChunk } from '../task.js'
import { MAX_REMOTE_WINDOW_BYTES, REMOTE_GAP_BYTES, windowBytesOf } from './task-input.js'

const HEADER_BYTES = 1024
/** Where no index says how far the first rows reach, this much more is fetched. */
const MARGIN_BYTES = 32 << 10

function unionOfAll(all: readonly RowRanges[]): RowRanges {
  const half = all.length >> 1
  return all.length > 1 ? union(unionOfAll(all.slice(0, half)), unionOfAll(all.slice(half))) : (all[0] ?? [])
}

/**
 * Fetches the pages that hold a chunk's first `rows`, by their headers, and none that starts past `limit`. Left to the decoders,
 * which take turns, each column would wait for the round trips of those before it.
 */
async function fetchFirstPages(
  cache: RangeCache,
  chunk: TaskChunk,
  rows: number,
  fetchedTo: number,
  limit: number,
): Promise<void> {
  for (let position = chunk.start, slots = 0; slots < rows && position < Math.min(fetchedTo, limit); ) {
    const header = parsePageHeader(await cache.read(position, Math.min(HEADER_BYTES, fetchedTo - position)))
    if (!header) return
    position += header.length + header.value.compressedSize
    slots += dataPageOf(header.value)?.numValues ?? 0
    const needed = Math.min(position + HEADER_BYTES, chunk.end)
    if (needed <= fetchedTo) continue
    const end = slots < rows ? Math.min(position + MARGIN_BYTES, chunk.end) : needed
    cache.prefetch([fetchedTo, end])
    fetchedTo = end
  }
}

/** Below this, a second round trip costs more than fetching columns that no row may need. */
const SMALL_TASK_BYTES = 256 << 10
/** The most that a lookup fetches at once. */
const LOOKUP_BYTES = 32 << 20
/** The most that it adds to get by with fewer requests. */
const MAX_ADDED_BYTES = 8 << 20
const MAX_ADDED_SHARE_OF_FILE = 0.1
/** As many as run at once by default, so that a lookup which needs more than its few still takes one round trip. */
const REQUESTS_AT_ONCE = 16
/** For a lookup of one key, gaps up to this size count as near, however many there are and however small the file. */
const NEAR_BYTES = 2 << 20

/** Requests that are made at once. */
interface Wave {
  readonly ranges: ByteRanges
  readonly partBytes?: number
  /** Where those are too many for a point lookup: what is wanted of them, to ask for in one request instead. */
  readonly together?: ByteRanges
}

interface Fetches {
  readonly first: Wave
  /** Fetched as soon as any byte outside `first` is read: that is, once a row has passed the filter. */
  readonly second?: Wave
}

function wantedOf({ directory, start, end }: TaskChunk, { rows, rowCount }: Task): ByteRanges {
  if (directory) return bytesHolding(rows, directory, start)
  return [start, Math.min(end, start + Math.ceil(((end - start) * rows[rows.length - 1]) / rowCount) + MARGIN_BYTES)]
}

/** Bridges the smallest gaps until there are at most `requests` ranges, if they are near or add at most `mostAdded` bytes. */
function withinRequests(ranges: ByteRanges, requests: number, mostAdded: number, nearBytes = 0): ByteRanges {
  const gapAfter = (i: number): number => ranges[i + 1] - ranges[i]
  const gaps = ranges.flatMap((_, i) => (i % 2 === 1 && i + 1 < ranges.length ? i : []))
  const closed = new Set(gaps.sort((a, b) => gapAfter(b) - gapAfter(a)).slice(requests - 1))
  const bridged = ranges.filter((_, i) => !closed.has(i) && !closed.has(i - 1))
  const areNear = [...closed].every(i => gapAfter(i) <= nearBytes) && countRows(bridged) <= LOOKUP_BYTES
  return areNear || countRows(bridged) - countRows(ranges) <= mostAdded ? bridged : ranges
}

function fetchesFor(task: Task, access: Access): Fetches {
  const { chunks, filter, reads, requestsLeft } = task
  const wantedBy = (fields: Task['reads']): ByteRanges[] =>
    columnsOf(fields).map(({ index }) => wantedOf(chunks[index], task))
  const everything = unionOfAll(wantedBy(reads))
  const tests = testsIn(filter)
  const tested = reads.filter(read => columnsIn(filter).some(({ names }) => fieldAt([read], names)))
  const waitsForFilter = filter.length > 0 && task.lateMaterialization && countRows(everything) > SMALL_TASK_BYTES

  if (requestsLeft !== undefined && countRows(everything) <= LOOKUP_BYTES) {
    const mostAdded = Math.min(MAX_ADDED_BYTES, MAX_ADDED_SHARE_OF_FILE * access.source.size)
    const isPoint = tests.some(test => test.op === 'keys' && pointsOf(test.keys)?.length === 1)
    const toFetch = (ranges: ByteRanges): ByteRanges => intersection(ranges, [0, access.source.fetchedFrom ?? 0])
    const within = (wanted: ByteRanges, left: number): Wave => {
      const [near, requests] = [bridge(wanted, REMOTE_GAP_BYTES), Math.max(left, 1)]
      const bridged = withinRequests(near, requests, mostAdded, isPoint ? NEAR_BYTES : 0)
      const ranges = withinRequests(bridged, REQUESTS_AT_ONCE, mostAdded)
      return isPoint && toFetch(ranges).length / 2 > requests ? { ranges, together: toFetch(near) } : { ranges }
    }
    const isNarrowed = countRows(task.rows) < task.rowCount
    if (isNarrowed || !waitsForFilter || requestsLeft < 2) return { first: within(everything, requestsLeft) }
    const first = within(unionOfAll(wantedBy(tested)), requestsLeft - 1)
    const others = unionOfAll(wantedBy(reads.filter(read => !tested.includes(read))))
    return { first, second: within(others, requestsLeft - first.ranges.length / 2) }
  }

  const firstWindows = wantedBy(waitsForFilter ? tested : reads).map(wanted =>
    sliceRows(wanted, 0, windowBytesOf(task)),
  )
  return { first: { ranges: bridge(unionOfAll(firstWindows), REMOTE_GAP_BYTES), partBytes: MAX_REMOTE_WINDOW_BYTES } }
}

/** For a task that stops short of its chunks' ends, and has no index to say where. Damage is left to the decoders. */
function findFirstPages(cache: RangeCache, task: Task): Promise<unknown> | undefined {
  const rows = task.rows[task.rows.length - 1]
  if (task.filter.length > 0 || rows === task.rowCount) return undefined
  const windowBytes = windowBytesOf(task)
  const walks = Object.values(task.chunks).map(chunk => {
    const [start, end] = wantedOf(chunk, task)
    const limit = Math.min(start + windowBytes, chunk.end)
    return !chunk.directory && !chunk.encryption && end < limit && fetchFirstPages(cache, chunk, rows, end, limit)
  })
  return Promise.allSettled(walks)
}

/** Gives the access through which the task gets those bytes, and how many they are. `over` stops its requests. */
export function prefetch(task: Task, access: Access, over: AbortSignal): { access: Access; bytes: number } {
  const { source, meter, signal } = access
  const cache = new RangeCache((offset, length) => {
    meter(length, 0)
    return withSignals([signal, over], either => readExactly(source, offset, length, either))
  })

  async function start({ ranges, partBytes, together = [] }: Wave): Promise<void> {
    const { readRanges } = source
    const missing = cache.missing(together)
    if (!readRanges || missing.length < 2) return cache.prefetch(ranges, partBytes)
    const fetched = await withSignals([signal, over], either => readRanges(missing, either))
    for (const part of fetched) if (part) meter(part.length, 0)
    cache.put(missing, fetched)
    cache.prefetch(fetched.some(Boolean) ? together : ranges)
  }

  let { first, second } = fetchesFor(task, access)
  const bytes = countRows(first.ranges) + countRows(second?.ranges ?? [])
  let started: Promise<unknown> = Promise.all([start(first), findFirstPages(cache, task)])
  // A failure matters only if something is read.
  started.catch(() => {})

  async function read(offset: number, length: number): Promise<Uint8Array> {
    await started
    if (second && cache.missing([offset, offset + length]).length > 0) {
      started = start(second)
      second = undefined
    }
    await started
    return cache.read(offset, length)
  }
  return { access: { ...access, source: { size: source.size, read }, meter: (_, pages) => meter(0, pages) }, bytes }
}
