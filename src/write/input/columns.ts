// Columns as input: an object that has an array for each.

import { invalidArgument, refuseSurplus } from '../../base/arguments.js'
import { InvalidArgumentError, locate } from '../../base/errors.js'
import { isNested } from '../../schema/field.js'
import { fieldNamed } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import type { StoredField } from '../../schema/stored-field.js'
import { type NumericArray, noNulls, nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import { BUILT_BYTES, BUILT_ROWS, type Builder, type Gauge, RUN_ROWS } from '../values/builder.js'
import { isBytes, isList, isRecord, misfit, unknownField } from '../values/misfit.js'
import { builderFor } from '../values/nested-builders.js'
import { isArrayFor } from '../values/typed-arrays.js'

/**
 * An object that has an array for each column, all of one length. It is written without making rows.
 *
 * A typed array becomes a column of its own type, such as FLOAT for a `Float32Array` and an unsigned 8-bit integer for
 * a `Uint8Array`. A plain array holds the same values as rows do, nulls included. With a `schema`, the arrays take its
 * types, so an `Int32Array` may fill a DATE and a `BigInt64Array` a TIMESTAMP.
 *
 * {@link write} reads the arrays as it goes, so leave them unchanged until it has settled.
 */
export type ColumnArrays = { readonly [column: string]: NumericArray | Uint8ClampedArray | readonly unknown[] }

/** Arrays that {@link asColumns} has marked as columns. */
export class Columns {
  /** The number of rows. */
  readonly length: number
  readonly #arrays: ReadonlyMap<string, ArrayLike<unknown>>

  /** @internal */
  constructor(arrays: object) {
    const entries = Object.entries(arrays).filter(([, values]) => values !== undefined)
    if (entries.length === 0) throw new InvalidArgumentError('the object of columns is empty')
    const [firstName, { length }] = [entries[0][0], entries[0][1] ?? {}]
    for (const [name, values] of entries) {
      const place = { column: formatPath([name]) }
      if (!isList(values))
        throw locate(misfit(values, 'an array or a typed array; put a single row in an array'), place)
      if (values.length !== length)
        throw new InvalidArgumentError(`its length is ${values.length}, but that of ${firstName} is ${length}`, place)
    }
    this.length = length
    this.#arrays = new Map(entries)
  }

  /** @internal */
  get arrays(): ReadonlyMap<string, ArrayLike<unknown>> {
    return this.#arrays
  }
}

/**
 * Marks an object of arrays as columns. In {@link Writer.write} and as an item of an iterable, such an object is
 * otherwise one row whose fields are lists.
 *
 * You can leave the mark out where the object cannot be a row, because some of its arrays are typed and the file's
 * schema has no list for one of them. A `Uint8Array` alone does not settle that, since it may be one binary value.
 */
export function asColumns(arrays: ColumnArrays): Columns {
  refuseSurplus('asColumns', arguments, 1)
  if (!isRecord(arrays)) throw invalidArgument('the columns', 'an object of arrays', arrays)
  return new Columns(arrays)
}

/** Whether an object holds only arrays, some of them typed. It is asked of rows too, most of which fail at their first key. */
export function holdsTypedArrays(item: unknown): item is Record<string, ArrayLike<unknown>> {
  if (!isRecord(item)) return false
  let isTyped = false
  for (const key in item) {
    const value = item[key]
    if (typeof value !== 'object' || !isList(value)) return false
    isTyped ||= !Array.isArray(value)
  }
  return isTyped
}

/** Whether a schema leaves no way to read such an object as a row, since it gives one of the arrays a column of scalars. Bytes may be one value. */
export function cannotBeRow(arrays: Record<string, ArrayLike<unknown>>, fields: readonly StoredField[]): boolean {
  return Object.keys(arrays).some(name => {
    const type = fieldNamed(fields, name)?.type
    return type !== undefined && !isNested(type) && !isBytes(arrays[name])
  })
}

/** Where nothing has to be built, a batch has this many rows. */
const VIEWED_ROWS = 1 << 16

/** Builds the vectors of a column whose array is not laid out as they are. */
class BuiltColumn {
  readonly #field: StoredField
  readonly #values: ArrayLike<unknown>
  readonly builder: Builder

  constructor(field: StoredField, values: ArrayLike<unknown>, gauge: Gauge) {
    this.#field = field
    this.#values = values
    this.builder = builderFor(field, [], gauge)
  }

  /** An error's row counts from `firstRow` at the array's start. */
  append(start: number, end: number, firstRow: number): void {
    try {
      this.builder.appendAll((this.#values as unknown[]).slice(start, end), end - start)
    } catch (error) {
      // Only one value at a time shows which one is at fault.
      const builder = builderFor(this.#field, [], { bytes: 0 })
      for (let row = start; row < end; row++) {
        try {
          builder.append(this.#values[row])
        } catch (cause) {
          throw locate(cause, { row: firstRow + row })
        }
      }
      throw error
    }
  }
}

/** The columns as vectors of the fields. A typed array of a field's own type is not copied. */
export function* vectorsOfColumns(
  columns: Columns,
  fields: readonly StoredField[],
  firstRow: number,
): Generator<VectorBatch, void, void> {
  const { arrays, length } = columns
  const unknown = [...arrays.keys()].find(name => !fieldNamed(fields, name))
  if (unknown !== undefined) throw unknownField(fields, [], unknown)
  for (let start = 0; start < length; ) {
    const gauge = { bytes: 0 }
    const built = new Map<StoredField, BuiltColumn>()
    for (const field of fields) {
      const values = arrays.get(field.name)
      if (values && !isArrayFor(field.type, values)) built.set(field, new BuiltColumn(field, values, gauge))
    }
    const last = Math.min(length, start + (built.size > 0 ? BUILT_ROWS : VIEWED_ROWS))
    let end = start
    while (end < last && gauge.bytes < BUILT_BYTES) {
      const next = Math.min(last, end + RUN_ROWS)
      for (const column of built.values()) column.append(end, next, firstRow)
      end = next
    }
    const vectors = fields.map((field): Vector => {
      const values = arrays.get(field.name) as NumericArray | undefined
      if (!values) return nullVector(end - start)
      const vector = built.get(field)?.builder.take()
      return vector ?? { kind: 'fixed', ...noNulls(end - start), values: values.subarray(start, end) }
    })
    yield { length: end - start, vectors }
    start = end
  }
}
