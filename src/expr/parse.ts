// The SQL text form of expressions.

import { type Depth, deeper, type Operand, type Term } from './predicate.js'
import { placedAt, Tokens } from './tokens.js'

/** How tightly each operator binds, from the loosest. A NOT after an operand goes on to BETWEEN, IN or a LIKE. */
const PRECEDENCE = new Map(
  ['OR', 'AND', 'IS', '= == != <> < <= > >=', 'NOT BETWEEN IN LIKE ILIKE', '||', '+ -', '* / %', '[ . ::'].flatMap(
    (operators, level) => operators.split(' ').map(operator => [operator, level + 1]),
  ),
)
/** Those of the operand of a NOT, of a comparison and of a sign. */
const [AND, COMPARISON, SIGN] = [2, 4, 8]
/** That of IN, LIKE and BETWEEN. All from IS up to these are tests. */
const LAST_TEST = 5

/** A date without its quotes would pass for arithmetic. It has a year of four digits, or a part with a leading zero. */
const BARE_DATE =
  /(\d{4}(-\d\d-\d\d|-0\d)|(19|20)\d\d([-/.])[01]?\d\4[0-3]?\d|[0-3]?\d([-/.])[0-3]?\d\5(19|20)\d\d|(0\d[-/]\d\d|\d\d[-/]0\d)[-/]\d\d)(?!\d)([T ]\d\d?:[\d:.Z+-]+)?/y
/** Programs write this after a whole test, as in `a > 1 = TRUE`. */
const TRUTH_TEST = /(=|<>|!=|IS(\s+NOT)?)\s*(TRUE|FALSE)\b/iy

const isJoined = (term: Term | undefined): boolean => term?.op === 'call' && term.name === '||'

const SYNONYMS: Record<string, string> = { '==': '=', '<>': '!=' }

const CONSTANTS = new Map([
  ['TRUE', true],
  ['FALSE', false],
  ['NULL', null],
])

/** Any other word may be a column's name, `case` and `end` included. */
export const RESERVED_WORDS: ReadonlySet<string> = new Set([
  ...'AND OR NOT IN IS LIKE BETWEEN'.split(' '),
  ...CONSTANTS.keys(),
])

export class Parser {
  readonly tokens: Tokens
  protected reserved: ReadonlySet<string> = RESERVED_WORDS
  #depth: Depth

  constructor(tokens: Tokens, depth: Depth) {
    this.tokens = tokens
    this.#depth = depth
  }

  /** Takes the operators that bind more tightly than `level`. */
  expression(level = 0): Term {
    const { tokens } = this
    const depth = this.#depth
    if (level === 0 || level > COMPARISON) this.#depth = deeper(depth)
    let left = this.operand()
    for (let last = 0; ; ) {
      const { keyword, start } = tokens.current
      const own = PRECEDENCE.get(keyword) ?? 0
      if (own <= level) break
      // Two tests with no parentheses and only `||` between them are meant as alternatives.
      const between = last === COMPARISON && left.op === 'call' ? left.operands[1] : undefined
      TRUTH_TEST.lastIndex = start
      const isSuspect = last > 0 && own > AND && own <= LAST_TEST && !TRUTH_TEST.test(tokens.source)
      if (isSuspect && isJoined(level === COMPARISON ? left : between))
        throw tokens.errorAt(tokens.source.lastIndexOf('||', start), '|| joins text; between conditions, write OR')
      if (isSuspect && own === COMPARISON && between)
        throw tokens.errorAt(start, 'comparisons cannot be chained; join them with AND')
      last = own
      tokens.advance()
      left = this.#operation(left, keyword, own, start)
    }
    this.#depth = depth
    return left
  }

  /** Expressions with commas between, and a closing parenthesis. */
  protected list(): Term[] {
    const terms: Term[] = []
    do terms.push(this.expression())
    while (this.tokens.accept(','))
    this.tokens.expect(')')
    return terms
  }

  /** Those of an IN list, after its opening parenthesis. */
  protected items(): Term[] {
    return this.list()
  }

  /** Notes where a term is in the text. The literals of a list go without, since there may be millions. */
  protected placed(term: Term, start: number): Term {
    return term.op === 'literal' && this.tokens.isAt(',') ? term : placedAt(term, { tokens: this.tokens, start })
  }

  protected call(name: string, operands: readonly Term[], start: number): Term {
    return this.placed({ op: 'call', name, operands }, start)
  }

  protected literal(value: Operand, start = this.tokens.current.start): Term {
    return this.placed({ op: 'literal', value }, start)
  }

  protected operand(): Term {
    const { tokens } = this
    const { kind, text, keyword, start } = tokens.current
    const next = tokens.peek()
    const isCall = kind === 'word' && next.keyword === '('
    // Without an operand after them, CASE and INTERVAL are the names of columns. An interval's count is no bare name.
    const takesCount = /text|number/.test(next.kind) || /^[(?$]/.test(next.keyword)
    const takesOperand =
      takesCount || CONSTANTS.has(next.keyword) || !(/symbol|end/.test(next.kind) || this.reserved.has(next.keyword))
    if (kind === 'text') return this.literal(tokens.advance().text, start)
    if (kind === 'number') return this.#number('', start)
    if (CONSTANTS.has(keyword)) return this.literal(CONSTANTS.get(tokens.advance().keyword) as Operand, start)
    if (tokens.accept('NOT')) {
      this.#depth = deeper(this.#depth)
      return this.call('not', [this.expression(AND)], start)
    }
    if (tokens.accept('-') || tokens.accept('+')) {
      if (next.kind !== 'number') return this.call(text, [this.expression(SIGN)], start)
      return this.#number(text, start)
    }
    if (tokens.accept('(')) {
      const inner = this.expression()
      tokens.expect(')')
      return inner
    }
    if (next.kind === 'text' && (tokens.accept('DATE') || tokens.accept('TIMESTAMP')))
      return this.literal({ spelled: text.toLowerCase() as 'date', text: tokens.advance().text }, start)
    if (takesOperand && tokens.accept('CASE')) return this.#case(start)
    if (takesCount && tokens.accept('INTERVAL')) return this.call('interval', this.#interval(), start)
    if (kind !== 'quoted' && (kind !== 'word' || this.reserved.has(keyword)))
      throw tokens.unexpected('a column, a literal or a function')
    if (!isCall) return this.placed({ op: 'column', column: tokens.path() }, start)
    tokens.advance()
    tokens.advance()
    return this.function(text.toLowerCase(), start)
  }

  /** After its opening parenthesis. */
  protected function(name: string, start: number): Term {
    const { tokens } = this
    if (name !== 'cast' && name !== 'extract') return this.call(name, tokens.accept(')') ? [] : this.list(), start)
    const first = name === 'cast' ? this.expression() : this.#word('a part, such as year')
    tokens.expect(name === 'cast' ? 'AS' : 'FROM')
    const operands = [first, ...(name === 'cast' ? this.#type() : [this.expression()])]
    tokens.expect(')')
    return this.call(name, operands, start)
  }

  #number(sign: string, start: number): Term {
    const { tokens } = this
    BARE_DATE.lastIndex = tokens.current.start
    const [date] = BARE_DATE.exec(tokens.source) ?? []
    if (date) {
      const example = /^\d{4}-\d\d-\d\d(.\d\d|$)/.test(date) ? date : '2024-01-31'
      throw tokens.errorAt(start, `a date takes single quotes, as in '${example}' (for arithmetic, add spaces)`)
    }
    return this.literal({ spelled: 'number', text: sign + tokens.advance().text }, start)
  }

  #word(expected: string): Term {
    const { kind, start } = this.tokens.current
    if (kind !== 'word' && kind !== 'quoted' && kind !== 'text') throw this.tokens.unexpected(expected)
    return this.literal(this.tokens.advance().text, start)
  }

  /** Its name, and any digits. */
  #type(): Term[] {
    const isDouble = this.tokens.isAt('DOUBLE')
    const name = this.#word('a type')
    if (isDouble) this.tokens.accept('PRECISION')
    return [name, ...(this.tokens.accept('(') ? this.list() : [])]
  }

  /** A count and its unit, which may both be in one text. */
  #interval(): Term[] {
    this.#depth = deeper(this.#depth)
    const count = this.operand()
    const hasUnit = count.op === 'literal' && typeof count.value === 'string' && /[a-z]/i.test(count.value)
    return hasUnit ? [count] : [count, this.#word('a unit, such as DAY')]
  }

  /** Its operands are pairs of a condition and a result, and then any ELSE. */
  #case(start: number): Term {
    const { tokens } = this
    const subject = tokens.isAt('WHEN') ? undefined : this.expression()
    const operands: Term[] = []
    do {
      tokens.expect('WHEN')
      const at = tokens.current.start
      const condition = this.expression()
      tokens.expect('THEN')
      operands.push(subject ? this.call('=', [subject, condition], at) : condition, this.expression())
    } while (tokens.isAt('WHEN'))
    if (tokens.accept('ELSE')) operands.push(this.expression())
    tokens.expect('END')
    return this.call('case', operands, start)
  }

  /** After its operator. */
  #operation(left: Term, operator: string, level: number, start: number): Term {
    const { tokens } = this
    const call = (name: string, ...more: Term[]): Term => this.call(name, [left, ...more], start)
    const negatedIf = (isNegated: boolean, term: Term): Term => (isNegated ? this.call('not', [term], start) : term)
    const right = (): Term => this.expression(level)
    const name = SYNONYMS[operator] ?? operator.toLowerCase()
    switch (operator) {
      case 'AND':
      case 'OR': {
        const operands = [left]
        do operands.push(right())
        while (tokens.accept(operator))
        return this.call(name, operands, start)
      }
      case 'NOT':
        if (!/^(IN|I?LIKE|BETWEEN)$/.test(tokens.current.keyword)) throw tokens.unexpected('IN, LIKE or BETWEEN')
        return negatedIf(true, this.#operation(left, tokens.advance().keyword, level, start))
      case 'IS': {
        const isNegated = tokens.accept('NOT')
        if (tokens.accept('NULL')) return negatedIf(isNegated, call('is null'))
        if (CONSTANTS.has(tokens.current.keyword))
          return negatedIf(!isNegated, call('is distinct from', this.operand()))
        if (!tokens.accept('DISTINCT')) throw tokens.unexpected('NULL, TRUE, FALSE or DISTINCT FROM')
        tokens.expect('FROM')
        return negatedIf(isNegated, call('is distinct from', right()))
      }
      case 'IN':
        tokens.expect('(')
        return this.call(name, [left].concat(this.items()), start)
      case 'BETWEEN': {
        const low = right()
        tokens.expect('AND')
        return call(name, low, right())
      }
      case 'LIKE':
      case 'ILIKE':
        return call(name, right(), ...(tokens.accept('ESCAPE') ? [right()] : []))
      case '[': {
        const subscript = call('[]', this.expression())
        tokens.expect(']')
        return subscript
      }
      case '.':
        return call(name, this.#word('a field'))
      case '::':
        return call('cast', ...this.#type())
      default:
        return call(name, right())
    }
  }
}

export function parseFilter(text: string, limits: Depth): Term {
  const tokens = new Tokens(text, 'the filter')
  const term = new Parser(tokens, limits).expression()
  tokens.expectEnd('an operator')
  return term
}
