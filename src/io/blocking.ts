// A file call that the system's cache serves takes far less time than a trip through Node's thread pool. So calls block,
// until one is slow. They then go through the pool for a while, which keeps the share of time spent blocked small.

const QUICK_MS = 0.5
const QUICK_BYTES_PER_MS = 200_000
const PATIENCE = 50

let patientUntil = 0

export const mayBlock = (): boolean => performance.now() >= patientUntil

/** Makes a blocking call that moves about `bytes`, and notes whether it was slow. */
export function block<T>(bytes: number, call: () => T): T {
  const start = performance.now()
  const result = call()
  const spent = performance.now() - start
  if (spent > QUICK_MS + bytes / QUICK_BYTES_PER_MS) patientUntil = start + PATIENCE * spent
  return result
}
