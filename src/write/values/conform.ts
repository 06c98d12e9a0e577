// Makes a batch's vectors those of the file's fields, where that takes no look at each value.

import { InvalidArgumentError } from '../../base/errors.js'
import { countAtOrBelow } from '../../base/search.js'
import { type DataType, describeType, type Field, isSameType, UNITS_PER_SECOND } from '../../schema/field.js'
import { fieldNamed } from '../../schema/lookup.js'
import type { TimeUnit } from '../../schema/parquet-types.js'
import { formatPath } from '../../schema/path.js'
import type { StoredField } from '../../schema/stored-field.js'
import { formatTimestamp } from '../../time/iso.js'
import { Zone } from '../../time/zone.js'
import { encodedVariants } from '../../variant/writer.js'
import { NO_ENTRIES, positionsOf, sparse } from '../../vector/sparse.js'
import { flatten } from '../../vector/take.js'
import { type FixedVector, nullVector, type StructVector, type Vector } from '../../vector/vector.js'
import { asInt64, isWideInteger } from '../../vector/wide-integers.js'
import type { Region } from '../../wasm/arena.js'
import type { EncodeArena } from '../encode/kernels.js'
import { renumbered } from './misfit.js'
import { VariantBuilder } from './variant-builder.js'

const INT64: DataType = { kind: 'integer', bits: 64, signed: true }

/** Memory for kernels, whose contents need not last from one call to the next. */
export interface Scratch {
  readonly arena: EncodeArena
  readonly scratch: readonly Region[]
}

interface FieldVectors {
  readonly fields: readonly Field[]
  readonly vectors: readonly Vector[]
  readonly length: number
}

/** Fits whole vectors to the schema, or gives undefined if they must go value by value. An error's row is an entry of the vector. */
export class Conformer {
  readonly #context: Scratch
  readonly #zone: Zone | undefined

  constructor(context: Scratch, int96Zone: string | undefined) {
    this.#context = context
    this.#zone = int96Zone === undefined ? undefined : Zone.named(int96Zone)
  }

  /** By name. One that is missing is null. */
  columns(given: FieldVectors, targets: readonly StoredField[], parents: readonly string[] = []): Vector[] | undefined {
    if (given.fields.some(({ name }) => !fieldNamed(targets, name))) return undefined
    const positions = new Map(given.fields.map(({ name }, position) => [name, position]))
    const vectors = targets.map(target => {
      const at = positions.get(target.name)
      const [field, vector] =
        at === undefined ? [target, nullVector(given.length)] : [given.fields[at], given.vectors[at]]
      return this.#column(vector, field, target, [...parents, target.name])
    })
    return vectors.includes(undefined) ? undefined : (vectors as Vector[])
  }

  /** A sparse vector stays so, and nothing but nulls becomes one. */
  #column(whole: Vector, field: Field, target: StoredField, path: readonly string[]): Vector | undefined {
    const given = whole.kind === 'constant' && !whole.value && target.nullable ? NO_ENTRIES : whole
    const positions = positionsOf(given)
    try {
      const vector = this.#vector(given, field, target, path)
      return vector && positions ? sparse(vector, positions) : vector
    } catch (error) {
      throw positions ? renumbered(error, entry => positions[entry]) : error
    }
  }

  #vector(given: Vector, field: Field, target: StoredField, path: readonly string[]): Vector | undefined {
    const isAllNull = given.kind === 'constant' && !given.value
    const source = isAllNull ? target : field
    const vector = given.kind === 'constant' ? flatten(given, source) : given
    if (source.type.kind === 'int96' && target.type.kind === 'timestamp' && target.type.utc)
      return this.#instants(vector as FixedVector, target.type.unit, formatPath(path))
    if (isWideInteger(source.type) && isSameType(target.type, INT64))
      return { ...(vector as FixedVector), values: asInt64(vector as FixedVector, formatPath(path)) }
    if (!isSameType(source.type, target.type)) return refuseOtherUnit(source.type, target.type, path)
    if (source.type.kind === 'int96') return { ...(vector as FixedVector), values: this.#inUtc(vector as FixedVector) }
    if (source.type.kind === 'variant') return variantsAs(target, vector as StructVector, path)
    if (!('children' in vector)) return isAllNull || hasLayoutOf(target, vector) ? vector : undefined

    const length = vector.kind === 'list' ? vector.offsets[vector.length] : vector.length
    try {
      const children = this.columns(
        { fields: source.children, vectors: vector.children, length },
        target.children,
        path,
      )
      return children && { ...vector, children }
    } catch (error) {
      throw vector.kind === 'list' ? renumbered(error, entry => countAtOrBelow(vector.offsets, entry) - 1) : error
    }
  }

  /** An INT96 vector's pairs of nanosecond and second. */
  #inUtc({ values }: FixedVector): BigInt64Array {
    const zone = this.#zone
    const stored = values as BigInt64Array
    return zone ? zone.int96Instants(stored) : stored
  }

  #instants(vector: FixedVector, unit: TimeUnit, column: string): Vector {
    const { arena, scratch } = this.#context
    const pairs = this.#inUtc(vector)
    const address = scratch[0].loadArray(pairs)
    const row = arena.kernels.scaleInstants(address, UNITS_PER_SECOND[unit], address, vector.length)
    if (row < 0) return { ...vector, values: arena.copyOut(BigInt64Array, address, vector.length) }

    const [nanos, seconds] = [Number(pairs[2 * row]), Number(pairs[2 * row + 1])]
    const units = unit.toLowerCase()
    const coarser = unit === 'NANOS' ? 'micros' : 'millis'
    const fault =
      nanos % (1e9 / UNITS_PER_SECOND[unit]) === 0
        ? `does not fit 64 bits of ${units}; int96Unit: '${coarser}' or --int96-unit ${coarser} reaches further`
        : `would be rounded in ${units}; give a finer int96Unit or --int96-unit`
    throw new InvalidArgumentError(`${formatTimestamp(seconds, nanos, 9, true)} ${fault}`, { row, column })
  }
}

/** Value by value, a duration is a bare integer, which would pass for a count of any unit. */
function refuseOtherUnit(source: DataType, target: DataType, path: readonly string[]): undefined {
  if (!('duration' in source && source.duration && 'duration' in target && target.duration)) return undefined
  const reason = `the batch has ${describeType(source)}, and the file ${describeType(target)}; mergeSchema reads both in one unit`
  throw new InvalidArgumentError(reason, { column: formatPath(path) })
}

function variantsAs(target: StoredField, vector: StructVector, path: readonly string[]): Vector {
  const isShredded = target.children.length > vector.children.length
  if (!isShredded && vector.nullCount < vector.length) return vector
  const builder = new VariantBuilder({ column: formatPath(path), nullable: true, gauge: { bytes: 0 } }, target)
  const isAllNull = vector.nullCount === vector.length
  const variants = isAllNull ? new Array(vector.length).fill(null) : encodedVariants()(vector, 0, vector.length)
  builder.appendAll(variants, variants.length)
  return builder.take()
}

/** Binary is the one type that has two layouts. */
function hasLayoutOf({ type, column }: StoredField, vector: Vector): boolean {
  if (type.kind !== 'binary') return true
  return vector.kind === 'fixed' ? vector.values.length === vector.length * (column?.width ?? 0) : column?.width === 0
}
