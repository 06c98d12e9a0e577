import { CorruptFileError, LimitExceededError } from '../../base/errors.js'
import type { ImportOptions } from '../options.js'
import { keyOf, labelOf } from '../values/column-type.js'
import { type Cursor, type LocatedValue, locatedValue } from '../values/located-value.js'
import { Survey } from '../values/survey.js'
import { JsonNumber, JsonObject, type JsonValue } from './value.js'

/** Objects with more keys than this use them as data, and a column for each would be all but empty. */
const MAX_FIELDS = 1000
const MAX_COLUMNS = 20_000
/** Deeper schemas are more than some readers take. */
const MAX_DEPTH = 30

/** All that has been seen at one path of the records. */
export class Shape {
  readonly path: readonly string[]
  readonly scalars: Survey
  fields: Map<string, Shape> | undefined
  element: Shape | undefined
  /** Set once its values can only be kept as JSON text. It has no reason if that was asked for. */
  opaque: { readonly reason?: string; readonly place: LocatedValue } | undefined
  readonly #options: ImportOptions
  readonly #isTyped: boolean
  #lastParent: JsonObject | undefined
  /** Rows that a pattern has read share their keys. */
  #lastKeys: readonly string[] = []
  readonly #lastFields: Shape[] = []

  constructor(path: readonly string[], options: ImportOptions) {
    this.path = path
    this.scalars = new Survey(path, options)
    this.#options = options
    this.#isTyped = path.length > 0 && (options.types?.has(keyOf(path)) ?? false)
  }

  /** Itself and all below it. */
  get all(): Shape[] {
    const children = this.element ? [this.element] : [...(this.fields?.values() ?? [])]
    return [this, ...children.flatMap(child => child.all)]
  }

  add(value: JsonValue, cursor: { file: string; line: number }): void {
    if (value === null || this.opaque) return
    if (value instanceof JsonObject || Array.isArray(value)) {
      const isMixed = this.scalars.count > 0 || (value instanceof JsonObject ? this.element : this.fields)
      if (this.#isTyped) this.#giveUp(undefined, cursor)
      else if (isMixed) this.#giveUp('its values are not all of one shape', cursor)
      else if (this.path.length >= MAX_DEPTH) this.#giveUp(`it is nested more than ${MAX_DEPTH} deep`, cursor)
      else if (value instanceof JsonObject) this.#addObject(value, cursor)
      else {
        this.element ??= new Shape([...this.path, 'element'], this.#options)
        for (const item of value) this.element.add(item, cursor)
      }
    } else if (typeof value === 'string' && this.#options.nulls?.includes(value)) return
    else if (this.fields || this.element) this.#giveUp('its values are not all of one shape', cursor)
    else if (typeof value === 'string') this.scalars.addString(value, cursor)
    else if (value instanceof JsonNumber) this.scalars.addLiteral('number', value.text, cursor)
    else this.scalars.addLiteral('boolean', String(value), cursor)
  }

  #addObject(object: JsonObject, cursor: { file: string; line: number }): void {
    const { keys, values, line } = object
    this.fields ??= new Map()
    for (let i = 0; i < keys.length; i++) {
      cursor.line = line
      let field = keys === this.#lastKeys ? this.#lastFields[i] : this.fields.get(keys[i])
      if (!field) {
        field = new Shape([...this.path, keys[i]], this.#options)
        this.fields.set(keys[i], field)
      }
      if (field.#lastParent === object)
        throw new CorruptFileError('an object has this key twice', { ...cursor, column: labelOf(field.path) })
      field.#lastParent = object
      this.#lastFields[i] = field
      field.add(values[i], cursor)
    }
    this.#lastKeys = keys
    if (this.path.length > 0 && this.fields.size > MAX_FIELDS)
      this.#giveUp(`its objects have more than ${MAX_FIELDS} different keys`, cursor)
    else if (this.fields.size > MAX_COLUMNS)
      throw new LimitExceededError(`the rows have more than ${MAX_COLUMNS} different keys`, { ...cursor })
  }

  #giveUp(reason: string | undefined, cursor: Cursor): void {
    this.opaque = { reason, place: locatedValue('', cursor) }
    this.fields = undefined
    this.element = undefined
  }
}
