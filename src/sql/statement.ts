// The text of a SELECT, as its clauses.

import { LimitExceededError } from '../base/errors.js'
import { AGGREGATE_NAMES } from '../compute/bind.js'
import { ParameterParser } from '../compute/parser.js'
import { RESERVED_WORDS } from '../expr/parse.js'
import type { Depth, SpelledLiteral, Term } from '../expr/predicate.js'
import { Tokens } from '../expr/tokens.js'
import type { OrderKey } from '../scan/order-keys.js'
import { suggestion } from '../schema/nearest-name.js'
import { parsePath } from '../schema/path.js'

export interface SelectItem {
  /** Undefined for `*`. */
  readonly term?: Term
  readonly alias?: string
  /** As it was typed. */
  readonly text: string
}

export interface From {
  /** One for a table's name. */
  readonly locations: readonly string[]
  readonly alias?: string
  readonly start: number
}

/** An aggregate is a call, whose argument may be a call of `distinct`, and whose last operand may be one of `filter`. */
export interface Clauses {
  readonly isDistinct?: boolean
  readonly items: readonly SelectItem[]
  readonly where?: Term
  readonly groupBy?: readonly Term[] | 'all'
  readonly having?: Term
  readonly orderBy?: readonly OrderKey[]
  readonly limit?: number
  readonly offset?: number
}

export interface Statement extends Clauses {
  readonly isExplain: boolean
  readonly from: From
  readonly tokens: Tokens
}

export type Parameters = Readonly<Record<string, unknown>> | readonly unknown[]

/** Long lists belong in parameters, which have no limit. */
const MOST_CHARACTERS = 1_000_000
const MOST_ITEMS = 10_000

export function checkItemCount(count: number): void {
  if (count > MOST_ITEMS) throw new LimitExceededError(`a clause has more than ${MOST_ITEMS} items`)
}

const JOINS = 'joins (JOIN)'
/** By the word that they start with. */
const REFUSED = new Map([
  ...'JOIN INNER LEFT RIGHT FULL CROSS NATURAL ASOF SEMI ANTI POSITIONAL ,'
    .split(' ')
    .map(word => [word, JOINS] as const),
  ...['UNION', 'INTERSECT', 'EXCEPT'].map(word => [word, `set operations (${word})`] as const),
  ['WINDOW', 'window functions (WINDOW)'],
  ['QUALIFY', 'window functions (QUALIFY)'],
])

/** A column of such a name needs "quotes". Any other keyword can be told from a name by its place. */
const KEYWORDS = new Set([
  ...RESERVED_WORDS,
  ...'SELECT DISTINCT AS FROM WHERE GROUP HAVING ORDER LIMIT OFFSET UNION INTERSECT EXCEPT WINDOW QUALIFY'.split(' '),
])

/** Those that can follow an alias, beside the refused ones. */
const AFTER_ALIAS = new Set('FROM WHERE GROUP HAVING ORDER LIMIT OFFSET ;'.split(' '))

/** The start of a path or a URL that lacks its quotes. A comment may follow a name at once. */
const BARE_PATH = /^[\p{L}\p{M}\p{N}_.]*(?:[:\\*]|\/(?!\*.*?\*\/)|-(?!-))/su

/** To its closing quote, or without one to the end. */
const URL_TAIL = /(?<=:\/\/).*?(?=['"](?![^\s,;)\]])|$)/gs

/** With `*` for each character of a URL's login and query string, which may be a signature. */
export const withUrlsMasked = (text: string): string =>
  text.replace(URL_TAIL, url => {
    const [login, query] = [url.lastIndexOf('@'), url.search(/[?#]|$/)]
    const shown = url.slice(Math.max(login, 0), query + 1)
    return ('*'.repeat(Math.max(login, 0)) + shown).padEnd(url.length, '*')
  })

export class StatementParser extends ParameterParser {
  protected override reserved = KEYWORDS
  readonly #parameters: Parameters
  #unnamed = 0

  /** `subject` is what the text is, for messages. */
  constructor(text: string, subject: string, depth: Depth, parameters: Parameters = {}) {
    if (text.length > MOST_CHARACTERS)
      throw new LimitExceededError(
        `${subject} has more than ${MOST_CHARACTERS} characters; pass a long list as a parameter`,
      )
    super(new Tokens(text, subject, withUrlsMasked), depth)
    this.#parameters = parameters
  }

  statement(): Statement {
    const { tokens } = this
    const isExplain = tokens.accept('EXPLAIN')
    if (tokens.isAt('WITH')) this.refuse('subqueries (WITH)')
    tokens.expect('SELECT')
    const isDistinct = tokens.accept('DISTINCT')
    if (isDistinct && tokens.isAt('ON')) this.refuse('groups by DISTINCT ON')
    const items = this.selectItems()
    if (!tokens.accept('FROM')) throw tokens.unexpected('an operator, a comma or FROM')
    const from = this.#from()
    this.#refuseWhatFollows()
    const where = tokens.accept('WHERE') ? this.expression() : undefined
    const groupBy = this.#acceptBy('GROUP')
      ? tokens.accept('ALL')
        ? 'all'
        : this.separated(() => this.expression())
      : undefined
    const having = tokens.accept('HAVING') ? this.expression() : undefined
    const orderBy = this.#acceptBy('ORDER') ? this.orderKeys() : undefined
    const [early, limit] = [this.#count('OFFSET'), this.#count('LIMIT')]
    const offset = early ?? this.#count('OFFSET')
    if (!tokens.isAt(',')) this.#refuseWhatFollows()
    if (tokens.accept(';') && tokens.current.kind !== 'end') this.refuse('further statements')
    tokens.expectEnd('an operator, a later clause')
    return { isExplain, isDistinct, items, from, where, groupBy, having, orderBy, limit, offset, tokens }
  }

  selectItems(): SelectItem[] {
    const { tokens } = this
    return this.separated(() => {
      const { start } = tokens.current
      const term = tokens.accept('*') ? undefined : this.expression()
      const text = tokens.source.slice(start, tokens.consumed)
      return term ? { term, text, alias: this.#alias() } : { text }
    })
  }

  orderKeys(): OrderKey[] {
    const { tokens } = this
    return this.separated(() => {
      const { start } = tokens.current
      const term = this.expression()
      if (term.op === 'literal' && typeof term.value === 'string')
        throw tokens.errorAt(start, 'a constant text orders nothing; a name is bare, or in "double quotes"')
      const descending = !tokens.accept('ASC') && tokens.accept('DESC')
      const placesNulls = tokens.accept('NULLS')
      const nullsFirst = placesNulls && tokens.accept('FIRST')
      if (placesNulls && !nullsFirst && !tokens.accept('LAST')) throw tokens.unexpected('FIRST or LAST')
      return { term, descending, nullsFirst }
    })
  }

  separated<Item>(item: () => Item): Item[] {
    const items = [item()]
    while (this.tokens.accept(',')) checkItemCount(items.push(item()))
    return items
  }

  /** `$name` is a member of an object. `$1` and `?` are items of an array. */
  protected parameter(): { name: string; value: unknown } | undefined {
    const { kind, text, start } = this.tokens.current
    if (!(kind === 'word' && text.startsWith('$')) && !this.tokens.isAt('?')) return undefined
    const name = text === '?' ? String(++this.#unnamed) : text.slice(1)
    const parameters = this.#parameters as Record<string, unknown>
    const key = Array.isArray(parameters) ? String(Number(name) - 1) : name
    if (!Object.hasOwn(parameters, key)) {
      const given = Object.keys(parameters)
      const isAmount = text !== '?' && Number(name) > given.length + 1
      const advice = isAmount
        ? ' (for an amount, write a plain number)'
        : /^\d+$/.test(name)
          ? ''
          : suggestion(given, name)
      throw this.tokens.errorAt(start, `no value was given for the parameter $${name}${advice}`)
    }
    this.tokens.advance()
    return { name: `the parameter $${name}`, value: parameters[key] }
  }

  protected override function(name: string, start: number): Term {
    if (!AGGREGATE_NAMES.has(name)) return super.function(name, start)
    const { tokens } = this
    const operands: Term[] = []
    if (tokens.isAt('DISTINCT') && name !== 'count')
      throw tokens.errorAt(tokens.current.start, 'only count takes DISTINCT')
    if (tokens.accept('DISTINCT')) operands.push(this.call('distinct', [this.expression()], start))
    else if (name !== 'count' || !(tokens.accept('*') || tokens.isAt(')'))) operands.push(this.expression())
    tokens.expect(')')
    if (tokens.peek().keyword === '(' && tokens.accept('FILTER')) {
      tokens.advance()
      tokens.accept('WHERE')
      operands.push(this.call('filter', [this.expression()], start))
      tokens.expect(')')
    }
    this.refuseWindow()
    return this.call(name, operands, start)
  }

  #acceptBy(keyword: string): boolean {
    if (!this.tokens.accept(keyword)) return false
    this.tokens.expect('BY')
    return true
  }

  #refuseWhatFollows(): void {
    const refused = REFUSED.get(this.tokens.current.keyword)
    if (refused) this.refuse(refused)
  }

  #alias(): string | undefined {
    const { tokens } = this
    const hasAs = tokens.accept('AS')
    const { kind, keyword } = tokens.current
    if (kind === 'quoted' || (kind === 'word' && hasAs)) return tokens.advance().text
    if (hasAs) throw tokens.unexpected('a name')
    if (kind !== 'word' || KEYWORDS.has(keyword) || REFUSED.has(keyword)) return undefined
    // Before anything else, the word is a misspelt keyword, and the message should point at it.
    const next = tokens.peek()
    const isAlias = next.kind === 'end' || AFTER_ALIAS.has(next.keyword) || REFUSED.has(next.keyword)
    return isAlias ? tokens.advance().text : undefined
  }

  #from(): From {
    const { tokens } = this
    const { kind, keyword, start } = tokens.current
    const location = (): string => {
      if (tokens.current.kind !== 'text')
        throw tokens.unexpected("a table's name, or a file, folder or glob in 'single quotes'")
      return tokens.advance().text
    }
    if (keyword === '(') this.refuse('subqueries')
    if (BARE_PATH.test(tokens.source.slice(start))) throw tokens.errorAt(start, "a path or a URL takes 'single quotes'")
    if (kind === 'word' && tokens.peek().keyword === '(')
      throw tokens.errorAt(start, "FROM takes no function; write FROM 'file.parquet'")
    const isList = tokens.accept('[')
    const isName = kind === 'quoted' || (kind === 'word' && !KEYWORDS.has(keyword) && !keyword.startsWith('$'))
    const locations = isList ? this.separated(location) : [isName ? parsePath(tokens.path()).join('.') : location()]
    if (isList) tokens.expect(']')
    return { locations, alias: this.#alias(), start }
  }

  #count(keyword: string): number | undefined {
    const { tokens } = this
    if (!tokens.accept(keyword)) return undefined
    const { start } = tokens.current
    const count = wholeNumberOf(this.operand())
    if (count === undefined || count < 0)
      throw tokens.errorAt(start, `${keyword} takes a whole number that is not negative`)
    return Math.min(count, Number.MAX_SAFE_INTEGER)
  }
}

export function wholeNumberOf(term: Term): number | undefined {
  if (term.op !== 'literal' || typeof term.value === 'string' || term.value instanceof Uint8Array) return undefined
  const text = String((term.value as SpelledLiteral | null)?.text ?? term.value)
  return /^[+-]?\d+$/.test(text) ? Number(text) : undefined
}
