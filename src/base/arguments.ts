// Checks for what JavaScript callers pass, which no compiler has seen.

import { InvalidArgumentError } from './errors.js'

export function showArgument(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'function') return 'a function'
  if (typeof value !== 'object' || value === null) return String(value)
  return Array.isArray(value) ? 'an array' : 'an object'
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export function invalidArgument(name: string, expected: string, value: unknown): InvalidArgumentError {
  return new InvalidArgumentError(`${name} must be ${expected}, not ${showArgument(value)}`)
}

export function checkInteger(name: string, value: unknown, minimum: number): number {
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= minimum) return value
  throw invalidArgument(name, `a whole number of at least ${minimum}`, value)
}

export function checkChoice<T>(name: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T
  throw invalidArgument(name, `one of ${choices.map(showArgument).join(', ')}`, value)
}

/** Throws if `value` is not fit to be the option called `name`. */
export type OptionCheck = (name: string, value: unknown) => void

export const oneOf =
  (...choices: readonly unknown[]): OptionCheck =>
  (name, value) =>
    checkChoice(name, value, choices)

export const integerFrom =
  (minimum: number): OptionCheck =>
  (name, value) =>
    checkInteger(name, value, minimum)

export const aBoolean: OptionCheck = oneOf(true, false)

export const aFunction: OptionCheck = (name, value) => {
  if (typeof value !== 'function') throw invalidArgument(name, 'a function', value)
}

export const anAbortSignal: OptionCheck = (name, value) => {
  if (typeof (value as AbortSignal | null)?.throwIfAborted !== 'function') {
    throw invalidArgument(name, 'an AbortSignal', value)
  }
}

/** Checks an object of options. One that is misspelt would otherwise be ignored without a word. */
export function optionsOf<Options>(checks: Record<keyof Options, OptionCheck>): OptionCheck {
  return (name, options) => {
    if (!isObject(options)) {
      throw invalidArgument(name, 'an object', options)
    }
    for (const [key, value] of Object.entries(options)) {
      if (value === undefined) continue
      if (!Object.hasOwn(checks, key)) {
        throw new InvalidArgumentError(
          `${name} has no ${showArgument(key)}; it takes ${Object.keys(checks).join(', ')}`,
        )
      }
      checks[key as keyof Options](`${name}.${key}`, value)
    }
  }
}

/**
 * Throws if a public function was given more arguments than it takes, which it would otherwise ignore without a word.
 * An array's `map` and its kin add an index and the array. Those pass, unless the index would be taken for an argument.
 */
export function refuseSurplus(name: string, given: ArrayLike<unknown>, most: number): void {
  const isCallback =
    typeof given[1] === 'number' && given.length === 3 && Object.is((given[2] as unknown[])?.[given[1]], given[0])
  if (isCallback && most > 1) throw new InvalidArgumentError(`${name} was given an index too; pass x => ${name}(x)`)
  for (let i = isCallback ? 3 : most; i < given.length; i++) {
    if (given[i] !== undefined)
      throw new InvalidArgumentError(
        `too many arguments: ${name} takes at most ${most}, and would ignore ${showArgument(given[i])}`,
      )
  }
}

/**
 * Has each method of a public class, static or not, refuse surplus arguments. A method takes as many as its `length`,
 * which stops at a default or a rest parameter, so one that has either needs an entry in `counts`.
 */
export function checkMethods(
  kind: { readonly prototype: object },
  counts: Readonly<Record<string, number>> = {},
): void {
  for (const owner of [kind, kind.prototype] as Record<string, unknown>[]) {
    for (const [name, { value: method }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      // JSON.stringify passes a key to toJSON.
      if (typeof method !== 'function' || name === 'constructor' || name === 'toJSON') continue
      const most = Object.hasOwn(counts, name) ? counts[name] : method.length
      owner[name] = function (this: unknown, ...given: unknown[]) {
        try {
          refuseSurplus(name, given, most)
        } catch (error) {
          if (method.constructor.name === 'AsyncFunction') return Promise.reject(error)
          throw error
        }
        return method.apply(this, given)
      }
    }
  }
}
