// What the engine calls, once a query has a function.

import { isObject } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { Value } from '../expr/expression.js'
import { keyKindOf } from '../expr/keys.js'
import { parseFilter } from '../expr/parse.js'
import type { Predicate, Term } from '../expr/predicate.js'
import { pointedAt } from '../expr/tokens.js'
import { checkPath } from '../schema/path.js'
import { coreKernels } from '../wasm/workspace.js'
import type { Aliases } from './aliases.js'
import { Binder, type Scope } from './bind.js'
import { caseOf } from './functions/choices.js'
import { isNull, negation } from './functions/conditions.js'
import { loadKernels } from './kernels.js'
import { termOf } from './terms.js'
import { describeValue } from './types.js'

export { bindConjunct } from './bind.js'
export { boundsOf, judgeCall, passesBounds } from './bounds.js'
export { Computer, prepare } from './computer.js'
export { Expr } from './expr.js'
export { asFigure, fieldOfType } from './fields.js'

/** Statistics are judged without waiting, and that takes both modules. */
export const start = (): Promise<unknown> => Promise.all([coreKernels(), loadKernels()])

const resolved = (term: Term, aliases: Aliases | undefined): Term => aliases?.resolve(term) ?? term

/** Takes a path or an expression. */
export function bindValue(given: unknown, scope: Scope, aliases?: Aliases): Value {
  const term =
    isObject(given) && given.op === 'expression'
      ? (given.term as Term)
      : ({ op: 'column', column: checkPath(given) } as const)
  return new Binder(scope).value(resolved(term, aliases))
}

/** The argument of a filtered aggregate, which is null in the rows that do not pass. */
export function onlyWhere(argument: Value, filter: Predicate | string, scope: Scope, aliases?: Aliases): Value {
  const term = typeof filter === 'string' ? parseFilter(filter, scope.limits) : termOf(filter, scope.limits)
  const passes = new Binder(scope).condition(resolved(term, aliases), "an aggregate's filter")
  if (keyKindOf(argument.type)) return caseOf([passes, argument])
  // Only a count takes a nested value, and needs no more than its nulls.
  const isPresent = negation(isNull(argument, scope))
  return caseOf([passes, caseOf([isPresent, isPresent])])
}

export function bindSortKey<Key extends { readonly term: Term }>(
  { term, ...direction }: Key,
  scope: Scope,
): Omit<Key, 'term'> & { value: Value } {
  const value = new Binder(scope).value(term)
  if (keyKindOf(value.type)) return { ...direction, value }
  throw pointedAt(term, new InvalidArgumentError(`rows cannot be ordered by ${describeValue(value)}`))
}
