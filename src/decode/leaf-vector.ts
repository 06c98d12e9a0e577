// From a leaf's dense physical values to the vector of its logical type.

import { CorruptFileError } from '../base/errors.js'
import { type Lazy, lazy } from '../base/lazy.js'
import { isJulian, type Quirks } from '../format/quirks.js'
import { type DataType, decimalWords, UNITS_PER_SECOND } from '../schema/field.js'
import type { StoredColumn, StoredField } from '../schema/stored-field.js'
import { GREGORIAN_REFORM_DAY, gregorianFromHybrid } from '../time/calendar.js'
import { REBASE_BEFORE_SECONDS, sparkRebase } from '../time/spark-rebase.js'
import { arrayTypeOf } from '../vector/layout.js'
import { wordAt } from '../vector/numbers.js'
import { movedOut, ResidentBytes, ResidentIndices, ResidentValues } from '../vector/resident.js'
import { type FixedVector, halvesOf, type Nulls, nullVector, type Vector } from '../vector/vector.js'
import type { Region } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import type { DecodeContext } from './context.js'
import { BytesBuffer, type ValueBuffer } from './value-buffers.js'

/** Only tables and merged schemas read a column as another type. */
export const promotions: Lazy<typeof import('./promote.js')> = lazy(() => import('./promote.js'))

/** Rebases every `stride`th word, counting from the last of an entry. Values that old are rare, so `BigInt` will do. */
function rebaseInstants(values: BigInt64Array, stride: number, unitsPerSecond: number, zone: string): void {
  const halves = halvesOf(values)
  const perSecond = BigInt(unitsPerSecond)
  for (let i = stride - 1; i < values.length; i += stride) {
    if (wordAt(halves, i) >= REBASE_BEFORE_SECONDS * unitsPerSecond) continue
    const seconds = Number((values[i] + 1n) / perSecond - 1n)
    values[i] += BigInt(sparkRebase(seconds, zone) - seconds) * perSecond
  }
}

/** Moves values from the file's calendar to the proleptic Gregorian one, in place. */
function rebaseJulian(vector: FixedVector, type: DataType, quirks: Quirks): void {
  if (!isJulian(type, quirks)) return
  const { values } = vector
  if (values instanceof Int32Array) {
    for (let i = 0; i < values.length; i++)
      if (values[i] < GREGORIAN_REFORM_DAY) values[i] = gregorianFromHybrid(values[i])
  } else if (type.kind === 'timestamp') {
    rebaseInstants(values as BigInt64Array, 1, UNITS_PER_SECOND[type.unit], quirks.julianZone)
  } else rebaseInstants(values as BigInt64Array, 2, 1, quirks.julianZone)
}

interface Dense {
  readonly region: Region
  readonly width: number
}

/** Rewrites values whose vector differs from what Parquet stores. */
function reinterpret(type: DataType, column: StoredColumn, buffer: ValueBuffer, context: DecodeContext): Dense {
  const { kernels } = context
  const { count, regions } = buffer
  buffer.expandIndices()
  const source = regions.values.reserve(0)
  const into = (width: number, write: (target: Address) => void): Dense => {
    write(regions.converted.reserve(context.checkRoom(count * width)))
    return { region: regions.converted, width }
  }

  if (type.kind === 'int96') return into(16, target => kernels.int96ToInstants(source, target, count))
  if (type.kind === 'float' && type.bits === 16) return into(4, target => kernels.widenFloat16(source, target, count))
  if (type.kind === 'integer' && type.bits < 32) {
    // Some writers extend the top bit of an unsigned value as if it were a sign.
    const lowest = -(2 ** (type.bits - 1))
    const highest = 2 ** (type.signed ? type.bits - 1 : type.bits) - 1
    return into(type.bits / 8, target => {
      if (kernels.narrowIntegers(source, lowest, highest, target, type.bits / 8, count)) return
      throw new CorruptFileError(`a value does not fit the column's ${type.bits}-bit integer type`)
    })
  }
  if (type.kind === 'decimal') {
    const words = decimalWords(type.precision)
    if (column.physicalType === 'INT32') return into(8, target => kernels.integerKeys(source, 4, true, target, count))
    if (column.physicalType !== 'INT64') {
      const offsets = column.width > 0 ? 0 : regions.offsets.address
      return into(8 * words, target => {
        if (kernels.widenBigEndian(source, column.width, offsets, target, words, count)) return
        throw new CorruptFileError(`a value has more digits than the decimal's precision of ${type.precision}`)
      })
    }
  }
  return { region: regions.values, width: column.width }
}

/** Gives each null a slot, by the bitmap in the first scratch region. */
function spread({ region, width }: Dense, count: number, { length }: Nulls, context: DecodeContext): Address {
  const values = region.reserve(context.checkRoom(length * width), count * width)
  if (count < length) context.kernels.spread(values, width, count, context.scratch[0].address, length)
  return values
}

function byteArrayVector(buffer: BytesBuffer, nulls: Nulls, context: DecodeContext): Vector {
  const { workspace, kernels } = context
  const { count, dictionary, regions } = buffer
  const { length } = nulls
  if (dictionary) {
    const indices = spread({ region: regions.indices, width: 4 }, count, nulls, context)
    return new ResidentIndices(nulls, workspace, indices, dictionary.vector)
  }
  const offsets = regions.offsets.reserve(4 * length + 4, 4 * count + 4)
  if (count < length) kernels.spreadOffsets(offsets, count, context.scratch[0].address, length)
  return new ResidentBytes(nulls, workspace, regions.values.address, buffer.byteLength, offsets)
}

/**
 * The vector stays in the buffer's regions, if it can. `nulls` must come straight from `Levels.nullsOf`, whose bitmap
 * is still in the first scratch region.
 */
export function leafVector(field: StoredField, buffer: ValueBuffer, nulls: Nulls, context: DecodeContext): Vector {
  const { type, storedType } = field
  if (storedType) {
    const stored = leafVector({ ...field, type: storedType, storedType: undefined }, buffer, nulls, context)
    return promotions.loaded.promote(movedOut(stored), storedType, type)
  }
  if (type.kind === 'null') return nullVector(nulls.length)
  if (buffer instanceof BytesBuffer && type.kind !== 'decimal') return byteArrayVector(buffer, nulls, context)

  const dense = reinterpret(type, field.column as StoredColumn, buffer, context)
  const address = spread(dense, buffer.count, nulls, context)
  const Type = arrayTypeOf(type)
  const count = (nulls.length * dense.width) / Type.BYTES_PER_ELEMENT
  const vector = new ResidentValues(nulls, context.workspace, Type, address, count)
  rebaseJulian(vector, type, context.options.quirks)
  return vector
}
