export const HAS_FILES: boolean = false

export const countCores = (): number => globalThis.navigator?.hardwareConcurrency ?? 1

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
