import { availableParallelism } from 'node:os'

/** The build for browsers takes `x.browser.ts` in place of each `x.ts` that has one. */
export const HAS_FILES: boolean = true

/** Whatever the process's quota. */
export const countCores: () => number = availableParallelism
