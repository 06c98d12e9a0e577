// Checks of the shape of parsed JSON, from which those of tasks and partials are built.

import { integerFrom, invalidArgument, isObject, type OptionCheck, optionsOf } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'

export const ofType =
  (expected: string, fits: (value: unknown) => boolean): OptionCheck =>
  (name, value) => {
    if (!fits(value)) throw invalidArgument(name, expected, value)
  }

export const aText: OptionCheck = ofType('text', value => typeof value === 'string')
export const anInteger: OptionCheck = ofType('a whole number', Number.isSafeInteger)
export const anObject: OptionCheck = ofType('an object', isObject)
export const anArray: OptionCheck = ofType('an array', Array.isArray)
export const aCount: OptionCheck = integerFrom(0)

export const listOf =
  (check: OptionCheck): OptionCheck =>
  (name, items) => {
    anArray(name, items)
    for (const [i, item] of (items as unknown[]).entries()) check(`${name}[${i}]`, item)
  }

export const nullOr =
  (check: OptionCheck): OptionCheck =>
  (name, value) =>
    value === null || check(name, value)

/** A member that is not known is refused, since it may change what the rows are. */
export function objectOf<T>(
  required: readonly (keyof T & string)[],
  checks: Record<keyof T & string, OptionCheck>,
): OptionCheck {
  const checkMembers = optionsOf<Record<string, unknown>>(checks)
  return (name, value) => {
    checkMembers(name, value)
    const missing = required.find(key => (value as T)[key] === undefined)
    if (missing) throw new InvalidArgumentError(`${name} lacks ${missing}`)
  }
}

export const aNonEmpty =
  (check: OptionCheck): OptionCheck =>
  (name, items) => {
    check(name, items)
    if ((items as unknown[]).length === 0) throw new InvalidArgumentError(`${name} is empty`)
  }

export const isText = (value: unknown): boolean => typeof value === 'string'
