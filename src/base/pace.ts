// Shares the calling thread between long pieces of work and the event loop.

import { throwIfAborted } from './abort.js'
import { soon } from './platform.js'

/** How long work may keep the thread. Those that wait for it share this time. */
const MAX_BUSY_MS = 10
/** The same for work that feeds workers, whose messages arrive only between turns. */
export const LISTENING_MS = 0.5

/** For testing: whether even the smallest piece of work leaves the calling thread for a worker. */
export const areThreadsForced = (): boolean => Boolean(globalThis.process?.env?.MARQUET_FORCE_THREADS)

const waiting: (() => void)[] = []
/** Whose turn it is, and since when. */
let holder: WeakRef<AbortSignal> | undefined
let turnStart = 0

function nextTurn(): void {
  waiting.shift()?.()
  if (waiting.length > 0) soon(nextTurn)
}

/**
 * Lets timers and I/O run now and then. A scan of bytes in memory would otherwise never leave the microtask queue. Work
 * is told apart by its signal, and only one goes on in each turn of the event loop, however many there are.
 */
export async function pace(signal: AbortSignal | undefined, mostMs: number = MAX_BUSY_MS): Promise<void> {
  if (holder?.deref() !== signal || performance.now() - turnStart > mostMs / (1 + waiting.length)) {
    await new Promise<void>(resume => waiting.push(resume) === 1 && soon(nextTurn))
    holder = signal && new WeakRef(signal)
    turnStart = performance.now()
  }
  throwIfAborted(signal)
}
