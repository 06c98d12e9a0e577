const MAX_BUSY_MS = 25

let lastPause = 0

/** Calls back after the events that are waiting. A browser's timers would add 4 ms, or a second in a hidden tab. */
export function soon(callback: () => void): void {
  if (typeof setImmediate === 'function') {
    setImmediate(callback)
    return
  }
  const { port1, port2 } = new MessageChannel()
  port1.onmessage = () => {
    port1.close()
    callback()
  }
  port2.postMessage(null)
}

/** Lets timers and I/O run now and then. A scan of bytes in memory would otherwise never leave the microtask queue. */
export async function pace(signal: AbortSignal | undefined): Promise<void> {
  if (performance.now() - lastPause > MAX_BUSY_MS) {
    await new Promise<void>(soon)
    lastPause = performance.now()
  }
  signal?.throwIfAborted()
}
