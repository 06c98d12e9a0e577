// Bytes that are too many for the heap. A browser moves the Blob of a response to disk as it grows, even for a `file:` page.
// The build puts this file in the place of the library's temporary files, so that a sort can spill.

import { TargetError } from '../../src/base/errors.js'
import type { SpillFile } from '../../src/scan/order/runs.js'

export type Bytes = WritableStream<Uint8Array<ArrayBuffer>>

/** Gives all that `write` has written by the time that it closes its stream. */
export async function blobOf(write: (stream: Bytes) => Promise<void>): Promise<Blob> {
  let stop = (_reason: unknown): void => {}
  const { readable, writable } = new TransformStream({ start: stream => (stop = reason => stream.error(reason)) })
  const blob = new Response(readable).blob().catch(cause => {
    throw new TargetError('the browser has no room for so many bytes; the command has no such limit', { cause })
  })
  try {
    const [whole] = await Promise.all([blob, write(writable)])
    return whole
  } catch (error) {
    stop(error)
    throw error
  }
}

/** Closes the stream after the last chunk. After a failure, it is the caller's to abort. */
export async function writeAll(stream: Bytes, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const writer = stream.getWriter()
  try {
    for await (const chunk of chunks) await writer.write(chunk as Uint8Array<ArrayBuffer>)
    await writer.close()
  } finally {
    writer.releaseLock()
  }
}

export const openSpillFile = async (): Promise<SpillFile> => ({
  async write(blocks) {
    const lengths: number[] = []
    async function* measured(): AsyncGenerator<Uint8Array> {
      for await (const block of blocks) {
        lengths.push(block.length)
        // The stream reads it later, when the sort has filled its memory again.
        yield block.slice()
      }
    }
    const blob = await blobOf(stream => writeAll(stream, measured()))
    return {
      largestBlock: Math.max(0, ...lengths),
      async *read() {
        let start = 0
        for (const length of lengths) {
          yield new Uint8Array(await blob.slice(start, start + length).arrayBuffer())
          start += length
        }
      },
    }
  },
  async close() {},
})
