// Jest runs the CommonJS build in a sandbox: a realm of its own, with its own Error, Date and typed arrays, while Node's
// modules and our workers give those of the main realm. That build alone uses this file; see scripts/build-commonjs.mjs.

import { runInThisContext } from 'node:vm'

type Globals = Record<string, unknown>
type Class = abstract new (...args: never) => unknown

const own = globalThis as Globals
const main: Globals = runInThisContext('globalThis')

// Some versions of jsdom lack these, and our dependencies use them as they load.
own.TextDecoder ??= main.TextDecoder
own.TextEncoder ??= main.TextEncoder

/** Node's web APIs. jsdom lacks most, and Node's `fetch` refuses its signals. A test's own `fetch` comes first. */
export const web: Globals =
  own === main ? own : new Proxy({}, { get: (_, name: string) => (name === 'fetch' && own.fetch) || main[name] })

const matchers = new Map<Class, object>()

/** Gives a right side for `instanceof` that also matches the main realm's class of this name. */
export function inEitherRealm(Kind: Class, name: string): object {
  if (own === main) return Kind
  let matcher = matchers.get(Kind)
  if (!matcher) {
    const MainKind = main[name] as Class
    matcher = { [Symbol.hasInstance]: (value: unknown) => value instanceof Kind || value instanceof MainKind }
    matchers.set(Kind, matcher)
  }
  return matcher
}
