const MAX_BUSY_MS = 25

let lastPause = 0

/** Lets timers and I/O run now and then. A scan of bytes in memory would otherwise never leave the microtask queue. */
export async function pace(signal: AbortSignal | undefined): Promise<void> {
  if (performance.now() - lastPause > MAX_BUSY_MS) {
    await new Promise(resume => (typeof setImmediate === 'function' ? setImmediate(resume) : setTimeout(resume)))
    lastPause = performance.now()
  }
  signal?.throwIfAborted()
}
