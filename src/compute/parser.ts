// Parses an expression that may have parameters, and remembers where each part is, for messages.

import { invalidArgument, isObject } from '../base/arguments.js'
import { Parser, RESERVED_WORDS } from '../expr/parse.js'
import { type Literal, snapshot, type Term } from '../expr/predicate.js'
import { placedAt } from '../expr/tokens.js'
import { isTimestamp } from '../time/timestamp.js'

const isLiteral = (value: unknown): value is Literal =>
  value === null ||
  /^(string|number|bigint|boolean)$/.test(typeof value) ||
  value instanceof Uint8Array ||
  value instanceof Date ||
  isTimestamp(value)

export abstract class ParameterParser extends Parser {
  /** If a parameter comes next, takes it and gives its name and value. */
  protected abstract parameter(): { name: string; value: unknown } | undefined

  /** `subject` is plural. */
  refuse(subject: string, start: number = this.tokens.current.start): never {
    throw this.tokens.errorAt(start, `${subject} are not supported`)
  }

  protected override placed(term: Term, start: number): Term {
    return placedAt(term, { tokens: this.tokens, start })
  }

  protected override operand(): Term {
    const { start, keyword } = this.tokens.current
    const next = this.tokens.peek()
    const startsValue = next.keyword === '*' || !(/symbol|end/.test(next.kind) || RESERVED_WORDS.has(next.keyword))
    const isSelect = keyword === 'SELECT' && (startsValue || this.reserved.has(keyword))
    if (isSelect || (keyword === 'EXISTS' && next.keyword === '(')) this.refuse('subqueries')
    const parameter = this.parameter()
    return parameter ? this.#termOf(parameter.name, parameter.value, start) : super.operand()
  }

  /** An array or a set may stand for all of them. */
  protected override items(): Term[] {
    const { start } = this.tokens.current
    const parameter = this.tokens.peek().keyword === ')' ? this.parameter() : undefined
    if (!parameter) return this.list()
    this.tokens.advance()
    const { name, value } = parameter
    if (!Array.isArray(value) && !(value instanceof Set)) return [this.#termOf(name, value, start)]
    return Array.from(value, item => this.#termOf(`each item of ${name}`, item, start))
  }

  protected override function(name: string, start: number): Term {
    const term = super.function(name, start)
    this.refuseWindow()
    return term
  }

  protected refuseWindow(): void {
    if (this.tokens.isAt('OVER')) this.refuse('window functions (OVER)')
  }

  #termOf(name: string, value: unknown, start: number): Term {
    // Only an expression has this method, so no parsed JSON can pass for one.
    if (isObject(value) && typeof value.aliasesIn === 'function') return value.term as Term
    if (isLiteral(value)) return this.literal(snapshot(value), start)
    throw invalidArgument(name, 'null, a boolean, a number, a bigint, text, bytes, a Date or a Timestamp', value)
  }
}
