import { availableParallelism } from 'node:os'
import { setImmediate } from 'node:timers'

/** The build for browsers takes `x.browser.ts` in place of each `x.ts` that has one. */
export const HAS_FILES: boolean = true

/** Whatever the process's quota. */
export const countCores: () => number = availableParallelism

/**
 * Calls back after the events that are waiting. It is not the global, which a test's fake timers replace: all scans
 * queue behind one call, so a call that was lost would stop them for good.
 */
export const soon: (callback: () => void) => void = setImmediate
