// Parses JSON values from a window of text. Comments and trailing commas, which people leave in, are let through.

import { CorruptFileError } from '../../base/errors.js'
import type { TextWindow } from '../text-window.js'
import { showText } from '../values/located-value.js'
import { JsonNumber, JsonObject, type JsonValue } from './value.js'

/** Thrown where the window ends within a value. */
export const NEEDS_MORE = Symbol('needs more text')
export const END = -1

const LF = 0x0a
const CR = 0x0d
const SPACE = 0x20
const QUOTE = 0x22
export const COMMA = 0x2c
const MINUS = 0x2d
const POINT = 0x2e
const SLASH = 0x2f
const ZERO = 0x30
const NINE = 0x39
const COLON = 0x3a
export const OPEN_LIST = 0x5b
const BACKSLASH = 0x5c
export const CLOSE_LIST = 0x5d
const BACKTICK = 0x60
const LOWER_F = 0x66
const LOWER_N = 0x6e
const LOWER_T = 0x74
export const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d
const BYTE_ORDER_MARK = 0xfeff

const MAX_DEPTH = 1000
const WORD = /[-+.\w]*/y
const NUMBER = /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|NaN|-?Infinity)$/
/** A Markdown fence counts as one. */
const COMMENT = /(?:\/\/|```)[^\r\n]*|\/\*.*?(?:\*\/|$)/sy

/** A key, and where the window has it, from after its opening quote to after its closing one. */
interface Spelling {
  readonly text: string
  readonly start: number
  readonly length: number
}

const isDigit = (code: number): boolean => code >= ZERO && code <= NINE
const endsWord = (code: number): boolean =>
  code === COMMA || code === CLOSE_OBJECT || code === CLOSE_LIST || code === SPACE || code === LF || code === CR

function endOfDigits(codes: Uint16Array, start: number): number {
  let end = start
  while (isDigit(codes[end])) end++
  return end
}

function recursAt(codes: Uint16Array, at: number, { start, length }: Spelling): boolean {
  for (let i = 0; i < length; i++) if (codes[at + i] !== codes[start + i]) return false
  return true
}

export class JsonParser {
  at: number
  line: number
  readonly #text: string
  readonly #codes: Uint16Array
  readonly #window: TextWindow
  /** The keys of the last object at each depth, by position. */
  readonly #lastKeys: Spelling[][] = []

  constructor(window: TextWindow) {
    this.at = window.position
    this.line = window.line
    this.#text = window.text
    this.#codes = window.codes
    this.#window = window
  }

  /** Moves past space, and gives the next character's code. */
  peek(): number {
    const code = this.#codes[this.at]
    return code > SPACE && code !== SLASH && code !== BACKTICK && code !== BYTE_ORDER_MARK ? code : this.#skipSpace()
  }

  value(depth: number): JsonValue {
    const code = this.peek()
    if (code === QUOTE) return this.#string()
    if (depth > MAX_DEPTH) throw this.#fault(`the JSON is nested more than ${MAX_DEPTH} deep`)
    if (code === OPEN_OBJECT) return this.object(depth)
    if (code === OPEN_LIST) return this.#list(depth)
    if (code === LOWER_N && this.#skips('null')) return null
    if (code === LOWER_T && this.#skips('true')) return true
    if (code === LOWER_F && this.#skips('false')) return false
    return this.#plainNumber() ?? this.#word()
  }

  object(depth: number): JsonObject {
    const object = new JsonObject(this.line)
    for (this.at++; this.peek() !== CLOSE_OBJECT; this.#endItem(CLOSE_OBJECT)) {
      if (this.peek() !== QUOTE) throw this.unexpected('a key in double quotes')
      object.keys.push(this.#key(depth, object.keys.length))
      if (this.peek() !== COLON) throw this.unexpected('a colon')
      this.at++
      object.values.push(this.value(depth + 1))
    }
    this.at++
    return object
  }

  unexpected(expected: string): CorruptFileError {
    const [found] = this.#text.slice(this.at, this.at + 20).split(/[\r\n]/)
    return this.#fault(`expected ${expected}, but ${found ? `found ${showText(found)}` : 'the text ends'}`)
  }

  #skipSpace(): number {
    const codes = this.#codes
    for (; this.at < this.#text.length; this.at++) {
      const code = codes[this.at]
      if (code === LF || (code === CR && codes[this.at + 1] !== LF)) this.line++
      else if (code === SLASH || code === BACKTICK) this.#skipComment()
      else if (code > SPACE && code !== BYTE_ORDER_MARK) return code
    }
    this.#need(this.at)
    return END
  }

  #list(depth: number): JsonValue[] {
    const items: JsonValue[] = []
    for (this.at++; this.peek() !== CLOSE_LIST; this.#endItem(CLOSE_LIST)) items.push(this.value(depth + 1))
    this.at++
    return items
  }

  #endItem(closing: number): void {
    const code = this.peek()
    if (code === COMMA) this.at++
    else if (code !== closing) throw this.unexpected(`a comma or ${String.fromCharCode(closing)}`)
  }

  /** Objects at one depth mostly have the same keys. The very same string is quicker to read, and then to look up. */
  #key(depth: number, position: number): string {
    this.#lastKeys[depth] ??= []
    const lastKeys = this.#lastKeys[depth]
    const start = this.at + 1
    const last = lastKeys[position]
    if (last && recursAt(this.#codes, start, last)) {
      this.at = start + last.length
      return last.text
    }
    const text = this.#string()
    lastKeys[position] = { text, start, length: this.at - start }
    return text
  }

  #string(): string {
    const text = this.#text
    const codes = this.#codes
    const start = this.at + 1
    let hasEscapes = false
    for (let at = start; at < text.length; at++) {
      const code = codes[at]
      if (code === QUOTE) {
        this.at = at + 1
        return hasEscapes ? this.#unescaped(text.slice(start, at)) : text.slice(start, at)
      }
      if (code === LF || code === CR) throw this.#fault('a string is not closed on its line')
      if (code === BACKSLASH) {
        hasEscapes = true
        at++
      }
    }
    this.#need(text.length)
    throw this.#fault('the text ends within a string')
  }

  #unescaped(inner: string): string {
    let text: string
    try {
      text = JSON.parse(`"${inner.includes('\t') ? inner.replaceAll('\t', '\\t') : inner}"`)
    } catch {
      throw this.#fault(`${showText(inner)} has an escape or a control character that JSON does not allow`)
    }
    if (inner.includes('\\u') && /\p{Surrogate}/u.test(text))
      throw this.#fault(`${showText(text)} has half of a surrogate pair`)
    return text
  }

  #skips(word: string): boolean {
    const end = this.at + word.length
    if (!this.#text.startsWith(word, this.at) || !endsWord(this.#codes[end])) return false
    this.at = end
    return true
  }

  /** Reads a number that has no exponent, if the character after it shows that it has ended. */
  #plainNumber(): JsonNumber | undefined {
    const codes = this.#codes
    const start = this.at
    const first = codes[start] === MINUS ? start + 1 : start
    let end = codes[first] === ZERO ? first + 1 : endOfDigits(codes, first)
    if (end === first) return undefined
    if (codes[end] === POINT && isDigit(codes[end + 1])) end = endOfDigits(codes, end + 1)
    if (!endsWord(codes[end])) return undefined
    this.at = end
    return new JsonNumber(this.#text.slice(start, end))
  }

  #word(): JsonValue {
    WORD.lastIndex = this.at
    WORD.test(this.#text)
    this.#need(WORD.lastIndex)
    const word = this.#text.slice(this.at, WORD.lastIndex)
    const isNumber = NUMBER.test(word)
    if (!isNumber && word !== 'null' && word !== 'true' && word !== 'false') throw this.unexpected('a JSON value')
    this.at += word.length
    return isNumber ? new JsonNumber(word) : word === 'null' ? null : word === 'true'
  }

  /** Stops on the comment's last character. */
  #skipComment(): void {
    this.#need(this.at + 2)
    COMMENT.lastIndex = this.at
    const [comment] = COMMENT.exec(this.#text) ?? []
    if (!comment) throw this.unexpected('JSON')
    this.#need(this.at + comment.length)
    if (comment.startsWith('/*') && !comment.endsWith('*/')) throw this.#fault('a comment is not closed')
    this.line += comment.split('\n').length - 1
    this.at += comment.length - 1
  }

  #need(position: number): void {
    if (position >= this.#text.length && !this.#window.isLast) throw NEEDS_MORE
  }

  #fault(reason: string): CorruptFileError {
    return new CorruptFileError(reason, { file: this.#window.file, line: this.line })
  }
}
