import type { ReadRange } from '../format/footer.js'

/** Each part keeps the whole of a merged read alive. */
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
      if (waiting.push({ start: offset, end: offset + length, resolve, reject }) === 1) queueMicrotask(flush)
    })
}
