// Splits SQL text into tokens, and points at the one that a parser cannot take.

import { InvalidArgumentError } from '../base/errors.js'
import { formatPath } from '../schema/path.js'

export interface Token {
  readonly kind: 'number' | 'word' | 'quoted' | 'text' | 'symbol' | 'end'
  /** Without its quotes. */
  readonly text: string
  /** A word in capitals, or a symbol. Empty for any other. */
  readonly keyword: string
  readonly start: number
  readonly end: number
}

/** Comments count as space. */
const SPACE = /(?:\s+|--.*|\/\*[\s\S]*?\*\/)*/y
const UNQUOTED =
  /((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?(?![\p{L}\p{N}_]))|([\p{L}_$][\p{L}\p{M}\p{N}_$]*)|([<>!=]=|<>|\|\||::|[=<>(),.*/%+[\];?-])/iuy
const CONTEXT_CHARACTERS = 40

/** By code points, so that no surrogate pair is split. */
export const firstCharacters = (text: string, count: number): string =>
  [...text.slice(0, 2 * count)].slice(0, count).join('')

/** What people bring from other languages, and what to write instead. A line feed marks the place of the fault. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/=\n>|> \n=|\n≥/, 'write >='],
  [/=\n<|< \n=|\n≤/, 'write <='],
  [/!=\n=|=\n!|\n(≠|! =)/, 'write !='],
  [/==\n=/, 'write ='],
  [/\n&/, 'write AND'],
  [/\n\|(?!\|)/, 'write OR'],
  [/\n[!~][\w(]/, 'write NOT'],
  [/\n(and|or)\(/i, 'AND and OR stand between conditions'],
  [/\bin ?\n/i, 'a list takes parentheses'],
  [/\n[‘’“”]/, 'quotes must be straight: \' for text, " for a name'],
  [/(like|LIKE) (\n%|\w+% ?\n)|= ?[A-Z][a-z]+ \n[A-Z][a-z]/, "text takes 'single quotes'"],
  [/'\n\w/, "a quote inside text is doubled, as in 'it''s'"],
  [
    /\n[`[]|(^|\(|\b(and|or|not|where) )\w+ \n[\w ]+([=<>!]| (is|in|like|between) )/i,
    'such a name takes "double quotes"',
  ],
  [/\$\d+\n[.,]\d|\n[€£¥]|\d% ?\n|\d\n,\d|\n\d+_\d/, 'write a plain number, such as 1000.5'],
  [/\n#\d|\d\n:\d|\n\d{4}-\d\d-/, "a date or a time takes 'single quotes'"],
  [/\.\w+\n\(/, "a function comes first, as in contains(name, 'x')"],
]

export class Tokens {
  /** The next token. */
  current: Token
  /** Where the token before it ends. */
  consumed = 0
  readonly source: string
  readonly #subject: string
  readonly #masked: (text: string) => string

  /**
   * @param subject What the text is, for messages.
   * @param masked Hides what a message must not show, and keeps the length.
   */
  constructor(source: string, subject: string, masked = (text: string) => text) {
    this.source = source
    this.#masked = masked
    this.#subject = subject
    this.current = this.#scan(0)
  }

  advance(): Token {
    const token = this.current
    this.consumed = token.end
    this.current = this.#scan(token.end)
    return token
  }

  /** The token after the next. */
  peek(): Token {
    return this.#scan(this.current.end)
  }

  /** Whether the next token is this keyword, in any case, or this symbol. */
  isAt(expected: string): boolean {
    return this.current.keyword === expected
  }

  accept(expected: string): boolean {
    return this.isAt(expected) && Boolean(this.advance())
  }

  expect(expected: string): void {
    if (!this.accept(expected)) throw this.unexpected(expected)
  }

  expectEnd(alternatives: string): void {
    if (this.current.kind !== 'end') throw this.unexpected(`${alternatives} or the end`)
  }

  /** A dotted name, as the text of a path. */
  path(): string {
    const names: string[] = []
    do {
      if (this.current.kind !== 'word' && this.current.kind !== 'quoted') throw this.unexpected('a column')
      names.push(this.advance().text)
    } while (this.accept('.'))
    return formatPath(names)
  }

  unexpected(expected: string): InvalidArgumentError {
    const { kind, start, end } = this.current
    const token = this.#masked(this.source).slice(start, end)
    const found = kind === 'end' ? 'the end' : firstCharacters(token, CONTEXT_CHARACTERS)
    return this.#syntaxError(start, `expected ${expected}, but found ${found}`)
  }

  #syntaxError(position: number, reason: string): InvalidArgumentError {
    const part = (start: number, end: number): string => this.source.slice(start, end).replace(/\s+/g, ' ')
    const marked = `${part(Math.max(position - CONTEXT_CHARACTERS, 0), position)}\n${part(position, position + CONTEXT_CHARACTERS)}`
    const advice = ADVICE.find(([pattern]) => pattern.test(marked))
    return this.errorAt(position, advice ? `${reason} (${advice[1]})` : reason)
  }

  errorAt(position: number, reason: string): InvalidArgumentError {
    const line = this.#masked(this.source).replace(/\s/g, ' ')
    const passed = [...line.slice(0, position)]
    const before = passed.length > CONTEXT_CHARACTERS ? ['…', ...passed.slice(-CONTEXT_CHARACTERS)] : passed
    const after = firstCharacters(line.slice(position), CONTEXT_CHARACTERS)
    const excerpt = `  ${before.join('')}${after}\n  ${' '.repeat(before.length)}^`
    return new InvalidArgumentError(
      `cannot read ${this.#subject} at character ${passed.length + 1}: ${this.#masked(reason)}\n${excerpt}`,
    )
  }

  #scan(from: number): Token {
    const source = this.source
    SPACE.lastIndex = from
    SPACE.test(source)
    const start = SPACE.lastIndex
    if (start === source.length) return { kind: 'end', text: '', keyword: '', start, end: start }
    if (source[start] === "'" || source[start] === '"') return this.#scanQuoted(start)
    UNQUOTED.lastIndex = start
    const match = UNQUOTED.exec(source)
    if (!match)
      throw this.#syntaxError(
        start,
        `${/^\S{1,20}/u.exec(this.#masked(source).slice(start))} is not a name, number or operator`,
      )
    const [text, number, word] = match
    const kind = number ? 'number' : word ? 'word' : 'symbol'
    return { kind, text, keyword: number ? '' : text.toUpperCase(), start, end: UNQUOTED.lastIndex }
  }

  #scanQuoted(start: number): Token {
    const source = this.source
    const quote = source[start]
    let close = source.indexOf(quote, start + 1)
    while (close >= 0 && source[close + 1] === quote) close = source.indexOf(quote, close + 2)
    if (close < 0) throw this.errorAt(start, 'this quote is never closed')
    const text = source.slice(start + 1, close).replaceAll(quote + quote, quote)
    return { kind: quote === '"' ? 'quoted' : 'text', text, keyword: '', start, end: close + 1 }
  }
}

/** Where something stands in a text. */
export interface Place {
  readonly tokens: Tokens
  readonly start: number
}

/** A symbol, so that a term is still plain data when it is stored. A WeakMap would crawl with a list of millions. */
const PLACE = Symbol('place')

export const placeOf = (part: object): Place | undefined => (part as { [PLACE]?: Place })[PLACE]
export const placedAt = <Part extends object>(part: Part, place: Place | undefined): Part =>
  Object.assign(part, { [PLACE]: place })

/** Gives a predicate the place of the column that it tests. It stays equal to one that a builder makes. */
export const placedLike = <Test extends object | undefined>(column: object, test: Test): Test =>
  test && Object.defineProperty(test, PLACE, { value: placeOf(column) })

const placedErrors = new WeakSet<object>()

/** The error, pointing at a term or a predicate in its text, unless it points at a part of that already. */
export function pointedAt(part: object, error: unknown): unknown {
  const place = placeOf(part)
  if (!place || !(error instanceof InvalidArgumentError) || placedErrors.has(error)) return error
  const placed = place.tokens.errorAt(place.start, error.message)
  placedErrors.add(placed)
  return placed
}

/** Runs `job`, and points any error of it at `part`. */
export function pointing<Result>(part: object, job: () => Result): Result {
  try {
    return job()
  } catch (error) {
    throw pointedAt(part, error)
  }
}
