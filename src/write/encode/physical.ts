// Appends a vector's values in the form that Parquet stores.

import { bytesOf } from '../../base/bytes.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { describeType } from '../../schema/field.js'
import { SECONDS_PER_DAY, UNIX_EPOCH_JULIAN_DAY } from '../../time/calendar.js'
import type { BytesVector, FixedVector } from '../../vector/vector.js'
import type { Address } from '../../wasm/kernels.js'
import type { Leaf } from '../schema/leaves.js'
import { storeWord } from '../values/store.js'
import type { EncodeContext } from './context.js'
import type { LeafRows } from './leaf-rows.js'
import type { PageValues } from './page-values.js'
import type { Shredded } from './shred.js'

const isWhole = ({ span, count }: Shredded): boolean => count === span.end - span.start

/** From a vector's nanosecond and second to the nanosecond of a Julian day. */
function toInt96(view: DataView, source: Address, target: Address, count: number): void {
  for (let i = 0; i < count; i++, source += 16, target += 12) {
    const seconds = Number(view.getBigInt64(source + 8, true))
    const days = Math.floor(seconds / SECONDS_PER_DAY)
    storeWord(view, target, (seconds - days * SECONDS_PER_DAY) * 1e9 + view.getInt32(source, true))
    view.setInt32(target + 8, days + UNIX_EPOCH_JULIAN_DAY, true)
  }
}

export class PhysicalAppender {
  readonly #context: EncodeContext
  readonly #leaf: Leaf
  readonly #values: PageValues

  constructor(context: EncodeContext, leaf: Leaf, values: PageValues) {
    this.#context = context
    this.#leaf = leaf
    this.#values = values
  }

  append(rows: LeafRows, shredded: Shredded): void {
    if (shredded.count === 0) return
    const vector = rows.leaf
    if (vector.kind === 'dictionary')
      this.#values.appendIndexed(vector.dictionary, this.#dense(bytesOf(vector.indices), 4, shredded), shredded.count)
    else if (vector.kind === 'bytes') this.#appendByteArrays(vector, shredded)
    else {
      const misfit = this.#appendFixed(vector as FixedVector, shredded)
      if (misfit < 0) return
      const picked = isWhole(shredded) ? misfit : this.#context.arena.view.getInt32(shredded.picks + 4 * misfit, true)
      const reason = `the value has too many digits for ${describeType(this.#leaf.type)}`
      throw new InvalidArgumentError(reason, { row: rows.rowOf(shredded.span.start + picked) })
    }
  }

  #appendByteArrays({ offsets, values }: BytesVector, shredded: Shredded): void {
    const { kernels, arena, scratch } = this.#context
    const { span, count, picks } = shredded
    const target = this.#values.flatten()
    const bytes = values.subarray(offsets[span.start], offsets[span.end])
    const spanOffsets = scratch[0].loadArray(offsets.subarray(span.start, span.end + 1))
    if (!isWhole(shredded)) {
      kernels.shiftIndices(spanOffsets, span.end - span.start + 1, -offsets[span.start])
      target.appendPicked({ bytes: scratch[1].loadArray(bytes), offsets: spanOffsets }, picks, count)
      return
    }
    kernels.shiftIndices(spanOffsets, count + 1, target.byteLength - offsets[span.start])
    const [bytesEnd, lastOffset] = [target.reserveBytes(bytes.length), target.reserveOffsets(count)]
    arena.bytes.set(bytes, bytesEnd)
    arena.copy(lastOffset, spanOffsets, 4 * count + 4)
    target.grow(count, bytes.length)
  }

  /** Copies in the entries that are values, of `size` bytes each. */
  #dense(entries: Uint8Array, size: number, shredded: Shredded): Address {
    const { span, count, picks } = shredded
    const address = this.#context.scratch[0].loadArray(entries.subarray(span.start * size, span.end * size))
    if (!isWhole(shredded)) this.#context.kernels.gather(address, size, picks, address, count)
    return address
  }

  /** Gives the first value that does not fit, or -1. */
  #appendFixed(vector: FixedVector, shredded: Shredded): number {
    const { kernels, arena, scratch } = this.#context
    const { type, column } = this.#leaf
    const { count } = shredded
    const values = this.#values.flatten()
    const size = vector.values.byteLength / vector.length
    const source = this.#dense(bytesOf(vector.values), size, shredded)
    if (column.physicalType === 'BYTE_ARRAY') {
      kernels.toBigEndian(source, size, scratch[1].reserve(count * size), size, count)
      values.reserveBytes(count * size)
      const end = kernels.trimSigns(scratch[1].address, size, values.bytes, values.reserveOffsets(count), count)
      values.grow(count, end - values.byteLength)
      return -1
    }

    const target = values.reserveBytes(count * column.width)
    values.grow(count)
    if (type.kind === 'decimal' && column.physicalType === 'INT32') return kernels.narrowInt64(source, target, count)
    if (type.kind === 'decimal' && column.physicalType !== 'INT64')
      return kernels.toBigEndian(source, size, target, column.width, count)
    if (type.kind === 'int96') toInt96(arena.view, source, target, count)
    else if (type.kind === 'float' && type.bits === 16) kernels.narrowFloat32(source, target, count)
    else if (type.kind === 'integer' && type.bits < 32) kernels.widenIntegers(source, size, type.signed, target, count)
    else arena.copy(target, source, count * size)
    return -1
  }
}
