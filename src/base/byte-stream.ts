/**
 * A web stream that makes a chunk only when one is asked for. Cancelling aborts the signal, since a generator that is
 * busy, as a scan is while no row passes its filter, would not see `return` until its next chunk.
 */
export function byteStream(
  produce: (cancelled: AbortSignal) => AsyncGenerator<Uint8Array, void, void>,
): ReadableStream<Uint8Array> {
  const cancelling = new AbortController()
  const chunks = produce(cancelling.signal)
  return new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const { done, value } = await chunks.next()
        if (cancelling.signal.aborted) return
        if (done) controller.close()
        else controller.enqueue(value)
      },
      async cancel() {
        cancelling.abort()
        await chunks.return()
      },
    },
    { highWaterMark: 0 },
  )
}
