// Makes fewer and earlier reads of a file: by merging nearby ranges, and by fetching ranges ahead of their use.

import { joinPieces } from '../base/bytes.js'
import { type RowRanges, runsOf } from '../base/row-ranges.js'
import type { ReadRange } from '../format/footer.js'
import type { ByteRange } from './byte-source.js'

/** Merged reads are kept small, since each part of one keeps the whole buffer alive. */
const MAX_MERGED_BYTES = 4 << 20

interface Request {
  readonly start: number
  readonly end: number
  readonly resolve: (bytes: Uint8Array) => void
  readonly reject: (error: unknown) => void
}

/** Serves ranges that are asked for together, and lie at most `gap` bytes apart, with one read. */
export function mergeReads(read: ReadRange, gap = 0, mostBytes = MAX_MERGED_BYTES): ReadRange {
  let waiting: Request[] = []

  function serve(requests: readonly Request[], start: number, end: number): void {
    const merged = read(start, end - start)
    for (const request of requests) {
      merged.then(bytes => request.resolve(bytes.subarray(request.start - start, request.end - start)), request.reject)
    }
  }

  function flush(): void {
    const requests = waiting.sort((a, b) => a.start - b.start)
    waiting = []
    for (let first = 0; first < requests.length; ) {
      let { start, end } = requests[first]
      let next = first + 1
      for (
        ;
        next < requests.length && requests[next].start <= end + gap && requests[next].end - start <= mostBytes;
        next++
      ) {
        end = Math.max(end, requests[next].end)
      }
      serve(requests.slice(first, next), start, end)
      first = next
    }
  }

  return (offset, length) =>
    new Promise((resolve, reject) => {
      // Jest's fake timers hold back whatever `queueMicrotask` is given.
      if (waiting.push({ start: offset, end: offset + length, resolve, reject }) === 1) Promise.resolve().then(flush)
    })
}

/** Ascending starts and ends, as for rows. */
export type ByteRanges = RowRanges

interface Span {
  readonly start: number
  readonly end: number
  readonly bytes?: Promise<Uint8Array>
}

/** Joins the ranges that lie at most `gap` apart. */
export function bridge(ranges: ByteRanges, gap: number): ByteRanges {
  return ranges.filter(
    (_, i) => i === 0 || i === ranges.length - 1 || ranges[i + (i % 2)] - ranges[i + (i % 2) - 1] > gap,
  )
}

/** Ranges that were asked for ahead of their use. A read takes what it can from them, and fetches the rest. */
export class RangeCache {
  readonly #fetch: ReadRange
  #spans: Span[] = []

  constructor(fetch: ReadRange) {
    this.#fetch = fetch
  }

  /** Each range goes in parts of at most `partBytes`. */
  prefetch(ranges: ByteRanges, partBytes = Number.MAX_SAFE_INTEGER): void {
    const added = this.missing(ranges).flatMap(([from, to]) =>
      Array.from({ length: Math.ceil((to - from) / partBytes) }, (_, part) => {
        const start = from + part * partBytes
        const end = Math.min(start + partBytes, to)
        return { start, end, bytes: this.#fetch(start, end - start) }
      }),
    )
    // A failure matters only if its bytes are read.
    for (const { bytes } of added) bytes.catch(() => {})
    this.#add(added)
  }

  /** The parts of these that have not been asked for. */
  missing(ranges: ByteRanges): ByteRange[] {
    const cover = [...runsOf(ranges)].flatMap(([start, end]) => this.#cover(start, end))
    return cover.filter(span => !span.bytes).map(({ start, end }) => [start, end])
  }

  /** Takes in those `missing` ranges that have been fetched in another way. */
  put(ranges: readonly ByteRange[], fetched: readonly (Uint8Array | undefined)[]): void {
    this.#add(
      ranges.flatMap(([start, end], i) => (fetched[i] ? { start, end, bytes: Promise.resolve(fetched[i]) } : [])),
    )
  }

  readonly read: ReadRange = async (offset, length) => {
    const pieces = this.#cover(offset, offset + length).map(
      async ({ start, end, bytes }) =>
        (await bytes)?.subarray(Math.max(offset - start, 0), offset + length - start) ??
        this.#fetch(start, end - start),
    )
    return joinPieces(await Promise.all(pieces))
  }

  #add(spans: readonly Span[]): void {
    this.#spans = [...this.#spans, ...spans].sort((a, b) => a.start - b.start)
  }

  /** The spans that overlap a range, and spans without bytes for the gaps between them. */
  #cover(start: number, end: number): Span[] {
    const cover: Span[] = []
    for (const span of this.#spans) {
      if (span.end <= start || span.start >= end) continue
      if (span.start > start) cover.push({ start, end: span.start })
      cover.push(span)
      start = span.end
    }
    return start < end ? [...cover, { start, end }] : cover
  }
}
