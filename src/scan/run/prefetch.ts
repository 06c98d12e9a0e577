// Asks a remote source for a task's bytes before the task runs, in few requests, since each costs a round trip.

import { countRows, sliceRows, union } from '../../base/row-ranges.js'
import { testsIn } from '../../expr/filter.js'
import { bytesHolding } from '../../format/page-index.js'
import { readExactly } from '../../io/byte-source.js'
import { type ByteRanges, bridge, RangeCache } from '../../io/range-cache.js'
import { fieldAt } from '../../schema/lookup.js'
import { columnsOf } from '../../schema/stored-field.js'
import type { Job } from '../plan/build-task.js'
import type { Access, Task, TaskChunk } from '../task.js'
import { REMOTE_GAP_BYTES, windowBytesOf } from './task-input.js'

/** Below this, a second round trip costs more than fetching columns that no row may need. */
const SMALL_TASK_BYTES = 256 << 10
/** The most that a lookup fetches at once, and the most that it adds to get by with fewer requests. */
const LOOKUP_BYTES = 8 << 20
const MAX_ADDED_SHARE_OF_FILE = 0.1
/** Where no index says how far the first rows reach, this much is added to their share of the chunk. */
const MARGIN_BYTES = 32 << 10

function wantedOf({ directory, start, end }: TaskChunk, { rows, rowCount }: Task): ByteRanges {
  if (directory) return bytesHolding(rows, directory, start)
  return [start, Math.min(end, start + Math.ceil(((end - start) * rows[rows.length - 1]) / rowCount) + MARGIN_BYTES)]
}

function unite(all: readonly ByteRanges[]): ByteRanges {
  const half = all.length >> 1
  return all.length > 1 ? union(unite(all.slice(0, half)), unite(all.slice(half))) : (all[0] ?? [])
}

/** Bridges the smallest gaps until there are at most `requests` ranges, unless that adds more than `mostAdded` bytes. */
function withinRequests(ranges: ByteRanges, requests: number, mostAdded: number): ByteRanges {
  const gaps = ranges.flatMap((end, i) => (i % 2 === 1 && i + 1 < ranges.length ? ranges[i + 1] - end : []))
  const bridged = bridge(ranges, gaps.sort((a, b) => b - a)[requests - 1] ?? 0)
  return countRows(bridged) - countRows(ranges) <= mostAdded ? bridged : ranges
}

function rangesFor({ task, access, requestsLeft }: Job): ByteRanges {
  const { chunks, filter, reads } = task
  const everything = unite(Object.values(chunks).map(chunk => wantedOf(chunk, task)))
  const isLookup = filter.length > 0 && countRows(task.rows) < task.rowCount && countRows(everything) <= LOOKUP_BYTES
  if (isLookup) {
    const mostAdded = Math.min(LOOKUP_BYTES, MAX_ADDED_SHARE_OF_FILE * access.source.size)
    return withinRequests(bridge(everything, REMOTE_GAP_BYTES), requestsLeft, mostAdded)
  }
  const tested = reads.filter(read => testsIn(filter).some(({ column }) => fieldAt([read], column.names)))
  const waitsForFilter = filter.length > 0 && task.lateMaterialization && countRows(everything) > SMALL_TASK_BYTES
  const windowBytes = windowBytesOf(task)
  const firstWindows = columnsOf(waitsForFilter ? tested : reads).map(({ index }) =>
    sliceRows(wantedOf(chunks[index], task), 0, windowBytes),
  )
  return bridge(unite(firstWindows), REMOTE_GAP_BYTES)
}

/** Gives the access through which the task gets those bytes, and how many they are. `signal` stops its requests. */
export function prefetch(job: Job, signal: AbortSignal): { access: Access; bytes: number } {
  const { source, meter } = job.access
  const cache = new RangeCache((offset, length) => {
    meter(length, 0)
    return readExactly(source, offset, length, signal)
  })
  const ranges = rangesFor(job)
  cache.prefetch(ranges)
  const access: Access = {
    ...job.access,
    source: { size: source.size, read: cache.read },
    meter: (_, pages) => meter(0, pages),
  }
  return { access, bytes: countRows(ranges) }
}
