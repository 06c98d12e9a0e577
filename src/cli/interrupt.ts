// What Ctrl+C and its like do to a command that writes.

import { constants } from 'node:os'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

const interruption = new AbortController()
let received: (typeof SIGNALS)[number] | undefined
let isInterruptible = false

/** Sinks remove their temporary files on `exit`. Dying of the signal after that lets a shell's loop stop too. */
function dieOf(signal: (typeof SIGNALS)[number]): never {
  process.removeAllListeners(signal)
  process.once('exit', () => process.kill(process.pid, signal))
  process.exit(128 + constants.signals[signal])
}

/** A first signal waits for any `interruptible` work, and a second does not. */
export function exitOnSignals(reporter: { erase(): void }): void {
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      reporter.erase()
      if (received || !isInterruptible) dieOf(signal)
      received = signal
      interruption.abort()
    })
  }
}

/** From now on a signal calls `finish`, and ends the process once that has settled, whatever signals follow. */
export function finishOnSignals(finish: () => Promise<unknown>): void {
  for (const signal of SIGNALS) {
    process.removeAllListeners(signal).on(signal, () => void finish().then(() => dieOf(signal)))
  }
}

/** Runs work that takes time to undo, as an upload does. A signal aborts it, and ends the process once it has settled. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  isInterruptible = true
  try {
    return await work(interruption.signal)
  } finally {
    isInterruptible = false
    if (received) dieOf(received)
  }
}
