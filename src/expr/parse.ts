// The SQL text form of predicates.

import {
  type Comparison,
  type Depth,
  deeper,
  intersects,
  junction,
  not,
  type Operand,
  type Predicate,
} from './predicate.js'
import { Tokens } from './tokens.js'

/** Each operator, and what it is with its sides swapped. */
const COMPARISONS = new Map<string, readonly [Comparison, Comparison]>([
  ['=', ['eq', 'eq']],
  ['==', ['eq', 'eq']],
  ['!=', ['notEq', 'notEq']],
  ['<>', ['notEq', 'notEq']],
  ['<', ['lt', 'gt']],
  ['<=', ['ltEq', 'gtEq']],
  ['>', ['gt', 'lt']],
  ['>=', ['gtEq', 'ltEq']],
])

const CONSTANTS = new Map([
  ['TRUE', true],
  ['FALSE', false],
  ['NULL', null],
])

export const RESERVED_WORDS: ReadonlySet<string> = new Set([
  'AND',
  'OR',
  'NOT',
  'IN',
  'IS',
  'LIKE',
  'BETWEEN',
  ...CONSTANTS.keys(),
])

const negatedIf = (isNegated: boolean, predicate: Predicate): Predicate => (isNegated ? not(predicate) : predicate)

class Parser {
  readonly #tokens: Tokens

  constructor(tokens: Tokens) {
    this.#tokens = tokens
  }

  disjunction(depth: Depth): Predicate {
    return this.#joined('or', () => this.#joined('and', () => this.#factor(deeper(depth))))
  }

  #joined(op: 'and' | 'or', parseOperand: () => Predicate): Predicate {
    const operands = [parseOperand()]
    while (this.#tokens.accept(op.toUpperCase())) operands.push(parseOperand())
    return operands.length === 1 ? operands[0] : junction(op, operands)
  }

  #factor(depth: Depth): Predicate {
    const tokens = this.#tokens
    if (tokens.accept('NOT')) return not(this.#factor(deeper(depth)))
    if (tokens.accept('(')) {
      const inner = this.disjunction(depth)
      tokens.expect(')')
      return inner
    }
    if (tokens.isAt('INTERSECTS') && this.#isCall()) return this.#intersects()
    const value = this.#tryLiteral()
    return value === undefined ? this.#afterColumn(this.#column('a column or a literal')) : this.#afterLiteral(value)
  }

  /** Without a parenthesis after it, the name of a function is that of a column. */
  #isCall(): boolean {
    const { kind, text } = this.#tokens.peek()
    return kind === 'symbol' && text === '('
  }

  #intersects(): Predicate {
    const tokens = this.#tokens
    tokens.advance()
    tokens.expect('(')
    const column = this.#column('a column')
    const [xmin, ymin, xmax, ymax] = ['xmin', 'ymin', 'xmax', 'ymax'].map(bound => {
      if (!tokens.accept(',')) throw tokens.unexpected(`a comma and the box's ${bound}`)
      return Number(this.#number())
    })
    tokens.expect(')')
    return intersects(column, [xmin, ymin, xmax, ymax])
  }

  #afterLiteral(value: Operand): Predicate {
    const tokens = this.#tokens
    const swapped = this.#tryComparison()?.[1]
    if (swapped) return { op: swapped, column: this.#column('a column, since the other side is a literal'), value }
    if (tokens.accept('IS')) {
      const isNegated = tokens.accept('NOT')
      this.#distinctFrom('DISTINCT FROM')
      return negatedIf(isNegated, { op: 'isDistinctFrom', column: this.#column('a column'), value })
    }
    if (value === null || typeof value === 'boolean') return { op: 'constant', value }
    throw tokens.unexpected('a comparison')
  }

  #afterColumn(column: string): Predicate {
    const tokens = this.#tokens
    const op = this.#tryComparison()?.[0]
    if (op) return { op, column, value: this.#literal() }
    if (tokens.accept('IS')) return negatedIf(tokens.accept('NOT'), this.#afterIs(column))

    const isNegated = tokens.accept('NOT')
    if (tokens.accept('IN')) return negatedIf(isNegated, { op: 'isIn', column, values: this.#list() })
    if (tokens.accept('LIKE')) {
      if (tokens.current.kind !== 'text' && !tokens.isAt('NULL'))
        throw tokens.unexpected("a pattern in 'single quotes'")
      return negatedIf(isNegated, { op: 'like', column, text: this.#literal() as string | null })
    }
    if (tokens.accept('BETWEEN')) {
      const low = this.#literal()
      tokens.expect('AND')
      return negatedIf(isNegated, { op: 'between', column, low, high: this.#literal() })
    }
    const standsAlone = tokens.current.kind === 'end' || ['AND', 'OR', ')'].some(next => tokens.isAt(next))
    if (standsAlone && !isNegated) return { op: 'eq', column, value: true }
    throw tokens.unexpected(isNegated ? 'IN, LIKE or BETWEEN' : 'a comparison, IS, IN, LIKE or BETWEEN')
  }

  #afterIs(column: string): Predicate {
    const tokens = this.#tokens
    if (tokens.accept('NULL')) return { op: 'isNull', column }
    if (tokens.isAt('TRUE') || tokens.isAt('FALSE'))
      return not({ op: 'isDistinctFrom', column, value: this.#literal() })
    this.#distinctFrom('NULL, TRUE, FALSE or DISTINCT FROM')
    return { op: 'isDistinctFrom', column, value: this.#literal() }
  }

  #distinctFrom(expected: string): void {
    if (!this.#tokens.accept('DISTINCT')) throw this.#tokens.unexpected(expected)
    this.#tokens.expect('FROM')
  }

  #list(): Operand[] {
    this.#tokens.expect('(')
    const values = [this.#literal()]
    while (this.#tokens.accept(',')) values.push(this.#literal())
    this.#tokens.expect(')')
    return values
  }

  #column(expected: string): string {
    const { kind, text } = this.#tokens.current
    if (kind === 'quoted' || (kind === 'word' && !RESERVED_WORDS.has(text.toUpperCase()))) return this.#tokens.path()
    throw this.#tokens.unexpected(expected)
  }

  #tryComparison(): readonly [Comparison, Comparison] | undefined {
    const { kind, text } = this.#tokens.current
    return kind === 'symbol' && COMPARISONS.has(text) ? COMPARISONS.get(this.#tokens.advance().text) : undefined
  }

  #literal(): Operand {
    const value = this.#tryLiteral()
    if (value === undefined) throw this.#tokens.unexpected("a literal (text takes 'single quotes')")
    return value
  }

  #number(): string {
    const tokens = this.#tokens
    const sign = tokens.isAt('-') || tokens.isAt('+') ? tokens.advance().text : ''
    if (tokens.current.kind !== 'number') throw tokens.unexpected('a number')
    return sign + tokens.advance().text
  }

  #tryLiteral(): Operand | undefined {
    const tokens = this.#tokens
    const { kind, text } = tokens.current
    if (kind === 'text') return tokens.advance().text
    if (kind === 'number' || tokens.isAt('-') || tokens.isAt('+')) return { spelled: 'number', text: this.#number() }
    if (kind !== 'word') return undefined
    const word = text.toUpperCase()
    if (CONSTANTS.has(word)) return CONSTANTS.get(tokens.advance().text.toUpperCase())
    // Without text after them, these are the names of columns.
    if ((word !== 'DATE' && word !== 'TIMESTAMP') || tokens.peek().kind !== 'text') return undefined
    tokens.advance()
    return { spelled: word === 'DATE' ? 'date' : 'timestamp', text: tokens.advance().text }
  }
}

export function parsePredicate(text: string, limits: Depth): Predicate {
  const tokens = new Tokens(text, 'the filter')
  const predicate = new Parser(tokens).disjunction(limits)
  tokens.expectEnd('AND, OR')
  return predicate
}
