import { checkMethods, invalidArgument } from '../base/arguments.js'
import type { BufferPool } from '../base/buffer-pool.js'
import { type ErrorPlace, InvalidArgumentError, locate } from '../base/errors.js'
import { type Field, isNested, vectorChildren } from '../schema/field.js'
import { converterFor } from './convert.js'
import { checkRowFootprint } from './footprint.js'
import { flatten } from './take.js'
import type { Reading } from './value-options.js'
import type { ValuesOf } from './value-types.js'
import {
  type BytesVector,
  buffersOf,
  type Converter,
  type DictionaryVector,
  type FixedVector,
  type NumericArray,
  type Vector,
} from './vector.js'

/** How a field's vectors become values. A scan's batches share one, and with it decoded dictionaries. */
export class FieldView {
  readonly field: Field
  readonly options: Reading
  readonly path: readonly string[]
  /** So that batches which share a dictionary give the same column for it. */
  readonly dictionaries: WeakMap<BytesVector, Column> = new WeakMap()
  #converter: Converter | undefined
  #children: readonly FieldView[] | undefined

  constructor(field: Field, options: Reading, parentPath: readonly string[] = []) {
    this.field = field
    this.options = 'becomes' in field.type ? { ...options, ...field.type.becomes } : options
    this.path = [...parentPath, field.name]
  }

  get convert(): Converter {
    this.#converter ??= converterFor(this.field, this.options, this.path.slice(0, -1))
    return this.#converter
  }

  get children(): readonly FieldView[] {
    const { field, options } = this
    // A variant's parts are bytes, whatever the options make of others.
    const own = field.type.kind === 'variant' ? {} : options
    this.#children ??= vectorChildren(field).map(child => new FieldView(child, own, this.path))
    return this.#children
  }
}

/** What a scan gives its batches, beside their vectors. */
export interface BatchSupply {
  /** Present if they are lent. */
  readonly buffers?: BufferPool
  readonly expand?: (vector: DictionaryVector, buffers: BufferPool | undefined) => BytesVector | undefined
}

/** What a batch shares with its columns. */
export class BatchMemory {
  readonly origin: ErrorPlace
  readonly #supply: BatchSupply
  /** The batch's own, and those that its columns have written out. Undefined once they have been released. */
  #vectors: Vector[] | undefined

  constructor(origin: ErrorPlace, vectors: readonly Vector[] = [], supply: BatchSupply = {}) {
    this.origin = origin
    this.#supply = supply
    this.#vectors = [...vectors]
  }

  check(): void {
    if (this.#vectors) return
    throw new InvalidArgumentError(
      'with reuse: true, a batch lasts only until the next is asked for; slice() makes a copy to keep',
    )
  }

  flatten(vector: Vector, field: Field): Vector {
    const { buffers, expand } = this.#supply
    const flat = (vector.kind === 'dictionary' && expand?.(vector, buffers)) || flatten(vector, field)
    if (buffers) this.#vectors?.push(flat)
    return flat
  }

  release(): void {
    const { buffers } = this.#supply
    if (!buffers) return
    buffers.put(buffersOf(this.#vectors ?? []))
    this.#vectors = undefined
  }
}

/** A column of lists, whose one child holds their elements. */
interface ListColumn<Value, Elements extends Column> extends Column<Value> {
  /** The column of the elements, alone. */
  readonly children: Elements[]
}

/** The column of a `Row` that has such values. Bytes and a map's entries are no lists. */
export type ColumnOf<Value, Row> = [NonNullable<Value>] extends [Uint8Array | readonly (readonly [unknown, unknown])[]]
  ? Column<Value, ValuesOf<Value, Row>>
  : [NonNullable<Value>] extends [infer List extends NumericArray]
    ? ListColumn<Value, Column<List[number], List>>
    : [NonNullable<Value>] extends [readonly (infer Element)[]]
      ? ListColumn<Value, ColumnOf<Element, Row>>
      : Column<Value, ValuesOf<Value, Row>>

/**
 * One column of a {@link Batch}, or a child of a nested column, in Arrow's layout. `Value` is the type of an entry as a JavaScript
 * value, and `Values` is the typed array that stores the entries.
 */
export class Column<Value = unknown, Values = NumericArray> {
  /** The column's own name, without its parents' names. */
  readonly name: string
  /** The number of entries, nulls included. */
  readonly length: number
  /** How many entries are null. */
  readonly nullCount: number
  /** A bit for each entry, least significant first, set where it is not null. Undefined where none is null. */
  readonly validity: Uint8Array | undefined
  readonly #view: FieldView
  readonly #vector: Vector
  readonly #memory: BatchMemory
  #flat: Vector | undefined

  static {
    checkMethods(Column)
  }

  /** @internal */
  constructor(view: FieldView, vector: Vector, memory: BatchMemory) {
    this.name = view.field.name
    this.length = vector.length
    this.nullCount = vector.nullCount
    this.validity = vector.validity
    this.#view = view
    this.#vector = vector
    this.#memory = memory
  }

  /**
   * The stored values, whatever the {@link ValueOptions} say, with zeros under nulls. A nested column has `children` instead, and
   * throws. In a typed scan, the compiler narrows the array by the row's type, and {@link Stored} makes it exact.
   *
   * | Column | Array |
   * | --- | --- |
   * | boolean | `Uint8Array`, a byte each |
   * | integer | The typed array of its width and sign |
   * | FLOAT16, FLOAT | `Float32Array` |
   * | DOUBLE | `Float64Array` |
   * | DATE, TIME in milliseconds | `Int32Array` |
   * | TIMESTAMP, any other TIME | `BigInt64Array`, in the column's unit |
   * | DECIMAL | `BigInt64Array`, unscaled: one word each up to 18 digits, two up to 38 and so on, the lowest first |
   * | INT96 | `BigInt64Array`, two each: the nanosecond, then the seconds since 1970 |
   * | INTERVAL | `Uint32Array`, three each: months, days and milliseconds |
   * | UUID, fixed-length binary | `Uint8Array`, the same number of bytes each |
   * | text, any other binary | `Uint8Array`, divided by `offsets` |
   */
  get values(): Values {
    const { field } = this.#view
    if (isNested(field.type)) {
      throw new InvalidArgumentError(`a ${field.type.kind} has no values of its own: see its children`, {
        column: this.name,
      })
    }
    return (this.#flattened() as FixedVector | BytesVector).values as Values
  }

  /**
   * Where each entry lies, if entries vary in length. Entry `i` spans `offsets[i]` to `offsets[i + 1]` of `values` for text and
   * binary, and of `children` for a list or map.
   */
  get offsets(): Int32Array | undefined {
    const flat = this.#flattened()
    return 'offsets' in flat ? flat.offsets : undefined
  }

  /** A struct's fields, a list's elements, a map's keys and values, or a variant's `metadata` and `value`. */
  get children(): Column[] {
    const vector = isNested(this.#view.field.type) ? this.#flattened() : this.#vector
    if (!('children' in vector)) return []
    return this.#view.children.map((view, i) => new Column(view, vector.children[i], this.#memory))
  }

  /**
   * The entries that `indices` pick, for text and binary that is dictionary-encoded. None is null, and some may be unused.
   * Reading it costs nothing, whereas `values` and `offsets` write every row's entry out.
   *
   * Batches that share a dictionary give the same column, so you can keep what you work out for its entries. Check for it in each
   * batch, since writers stop using a dictionary when it grows large.
   */
  get dictionary(): Column<NonNullable<Value>, Uint8Array> | undefined {
    const vector = this.#vector
    if (vector.kind !== 'dictionary') return undefined
    const { dictionaries } = this.#view
    const entries =
      dictionaries.get(vector.dictionary) ??
      new Column(this.#view, vector.dictionary, new BatchMemory(this.#memory.origin))
    dictionaries.set(vector.dictionary, entries)
    return entries as Column<NonNullable<Value>, Uint8Array>
  }

  /** Where there is a `dictionary`, each entry's position in it. Under a null it means nothing. */
  get indices(): Int32Array | undefined {
    this.#memory.check()
    return this.#vector.kind === 'dictionary' ? this.#vector.indices : undefined
  }

  /** One entry as a JavaScript value. As for an array, a negative index counts from the end. */
  at(index: number): Value | undefined {
    if (!Number.isInteger(index)) throw invalidArgument('the index', 'a whole number', index)
    const position = index < 0 ? index + this.length : index
    return position >= 0 && position < this.length ? this.#convert(position, position + 1)[0] : undefined
  }

  /** Every entry as a JavaScript value. */
  toArray(): Value[] {
    return this.#convert(0, this.length)
  }

  #convert(start: number, end: number): Value[] {
    this.#memory.check()
    try {
      if (this.length === 1) checkRowFootprint([this.#view.field], [this.#vector], this.#view.options)
      return this.#view.convert(this.#vector, start, end) as Value[]
    } catch (error) {
      throw locate(error, this.#memory.origin)
    }
  }

  #flattened(): Vector {
    this.#memory.check()
    this.#flat ??= this.#memory.flatten(this.#vector, this.#view.field)
    return this.#flat
  }
}
