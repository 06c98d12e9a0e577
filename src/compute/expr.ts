// `expr`, the tag that makes an expression of SQL text and JavaScript values.

import { invalidArgument, refuseSurplus } from '../base/arguments.js'
import { MOST_LIMITS } from '../base/limits.js'
import type { Literal, Term } from '../expr/predicate.js'
import { Tokens } from '../expr/tokens.js'
import { checkPath, type Path } from '../schema/path.js'
import { Aliases } from './aliases.js'
import type { Scope } from './bind.js'
import { ParameterParser } from './parser.js'
import { extentOf } from './terms.js'

declare const gives: unique symbol

/**
 * A value that is computed for each row: a column of `select`, a filter, a key, or the argument of an aggregate. Make one with the tag
 * `expr`. `Value` is the type of what it gives, and is not checked.
 */
export class Expr<Value = unknown> {
  /** Lets it serve as a {@link Predicate} too, as in {@link and}, {@link or} and {@link not}. */
  readonly op = 'expression'
  /** @internal */
  readonly term: Term
  /** Carries the type for the compiler. Nothing is there at run time. */
  declare readonly [gives]?: Value

  /** @internal */
  constructor(term: Term) {
    this.term = term
  }

  /** @internal */
  aliasesIn(scope: Scope): Aliases {
    return new Aliases(scope)
  }
}

/** A value that can be put into `expr`, or be a parameter of a query. An array or a set stands for all the items of an `IN (…)`. */
export type Interpolated = Literal | Expr | readonly Literal[] | ReadonlySet<Literal>

class TemplateParser extends ParameterParser {
  /** By where each stands in the text. */
  readonly unused = new Map<number, { name: string; value: unknown }>()

  protected parameter(): { name: string; value: unknown } | undefined {
    const { start } = this.tokens.current
    const parameter = this.unused.get(start)
    if (this.unused.delete(start)) this.tokens.advance()
    return parameter
  }

  /** ANDs and ORs are flat, so that a long chain built with `reduce` does not nest. */
  protected override call(name: string, operands: readonly Term[], start: number): Term {
    const joins = (term: Term): readonly Term[] => (term.op === 'call' && term.name === name ? term.operands : [term])
    return super.call(name, name === 'and' || name === 'or' ? operands.flatMap(joins) : operands, start)
  }
}

function tag<Value = unknown>(parts: TemplateStringsArray, ...values: readonly Interpolated[]): Expr<Value> {
  if (!Array.isArray(parts?.raw)) throw invalidArgument('expr', 'used as a tag, as in expr`a + b`', parts)
  // As typed, so that a backslash means what it does in SQL.
  const [first, ...rest] = parts.raw
  let text = first
  const starts = rest.map(part => {
    const start = text.length
    text += `?${part}`
    return start
  })
  const parser = new TemplateParser(new Tokens(text, 'the expression'), MOST_LIMITS)
  for (const [i, value] of values.entries())
    parser.unused.set(starts[i], { name: `value ${i + 1} of the expression`, value })
  const term = parser.expression()
  parser.tokens.expectEnd('an operator')
  for (const start of parser.unused.keys())
    throw parser.tokens.errorAt(start, 'a value cannot stand inside quotes or a comment; join it to text with ||')
  extentOf(term, MOST_LIMITS)
  return new Expr(term)
}

function column<Value = unknown>(path: Path): Expr<Value> {
  refuseSurplus('expr.column', arguments, 1)
  return new Expr({ op: 'column', column: checkPath(path) })
}

/**
 * A tag that makes an expression of SQL text, such as `` expr`price * (1 - ${discount})` ``. What you interpolate is a value, a list for
 * an `IN (…)`, or another expression. It never becomes text of the query, so it is safe to take from a user.
 */
export const expr: {
  /** Reads the text, and throws for a fault in its syntax. `Value` tells the compiler what it gives, and is not checked. */
  <Value = unknown>(parts: TemplateStringsArray, ...values: readonly Interpolated[]): Expr<Value>
  /** Gives the column at a path that is known only at run time, for you to interpolate. */
  column<Value = unknown>(path: Path): Expr<Value>
} = /* @__PURE__ */ Object.assign(tag, { column })
