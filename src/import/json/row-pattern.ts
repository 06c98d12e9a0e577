// Most files repeat one flat object on each line. A pattern made for its keys reads it sooner than the parser does.

import type { JsonParser } from './parser.js'
import { JsonNumber, JsonObject, type JsonValue } from './value.js'

/** A pattern is compiled only after this many consecutive rows with the same keys, since compiling is slow. */
const ROWS_ALIKE = 200
const MAX_KEYS = 200
/** A string without escapes, a number or a word, each in a group of its own. */
const VALUE = String.raw`(?:"([^"\\\r\n]*)"|(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)|(true|false)|null)`
const GROUPS = 3

const isScalar = (value: JsonValue): boolean => !(value instanceof JsonObject || Array.isArray(value))

function patternOf(keys: readonly string[]): RegExp {
  const members = keys.map(key => ` *${JSON.stringify(key).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')} *: *${VALUE} *`)
  return new RegExp(`\\{${members.join(',')}\\}`, 'y')
}

export class RowPattern {
  #known: { readonly keys: string[]; readonly pattern: RegExp } | undefined
  #lastKeys: readonly string[] = []
  #alike = 0

  /** Reads the object that the parser is at. */
  read(parser: JsonParser, text: string): JsonObject {
    return this.#match(parser, text) ?? this.#learn(parser.object(0))
  }

  #match(parser: JsonParser, text: string): JsonObject | undefined {
    if (!this.#known) return undefined
    const { keys, pattern } = this.#known
    pattern.lastIndex = parser.at
    const match = pattern.exec(text)
    if (!match) return undefined
    parser.at = pattern.lastIndex
    this.#alike = 0
    const values = new Array<JsonValue>(keys.length)
    for (let i = 0, group = 1; i < values.length; i++, group += GROUPS) {
      const number = match[group + 1]
      const word = match[group + 2]
      values[i] = match[group] ?? (number ? new JsonNumber(number) : word ? word === 'true' : null)
    }
    return new JsonObject(parser.line, keys, values)
  }

  #learn(object: JsonObject): JsonObject {
    const { keys, values } = object
    const last = this.#lastKeys
    const isAlike = keys.length === last.length && values.every(isScalar) && keys.every((key, i) => key === last[i])
    this.#lastKeys = keys
    this.#alike = isAlike ? this.#alike + 1 : 0
    if (this.#alike === ROWS_ALIKE && keys.length <= MAX_KEYS) this.#known = { keys, pattern: patternOf(keys) }
    return object
  }
}
