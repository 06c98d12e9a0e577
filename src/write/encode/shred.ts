// From nested vectors to one leaf's repetition and definition levels.

import { InvalidArgumentError } from '../../base/errors.js'
import { namesOf } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { positionsOf, ROWS_PER_SPARSE_ENTRY } from '../../vector/sparse.js'
import { bitmapBytes, type Vector } from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { Leaf } from '../schema/leaves.js'
import { REQUIRED_BUT_NULL } from '../values/misfit.js'
import type { EncodeContext } from './context.js'
import { type LeafRows, type Span, spanIn } from './leaf-rows.js'

/** Says that only some rows have been given slots. Each of the others stands for one at the same definition level. */
export interface Gaps {
  readonly rows: Span
  /** The rows that have slots. */
  readonly positions: Int32Array
  readonly level: number
}

/** Valid until the next rows are shredded. */
export interface Shredded {
  readonly slots: number
  /** Both are 0 where the leaf is in no list and has no null: each slot then has the greatest level, and needs no pick. */
  readonly repetition: Address
  readonly definition: Address
  /** The leaf's entries in those rows. */
  readonly span: Span
  /** How many of those are values. */
  readonly count: number
  /** Their positions in the span. */
  readonly picks: Address
  readonly gaps?: Gaps
}

type Slots = readonly [entries: Address, repetition: Address, definition: Address]

/** Whether its entries all have the same levels. */
const isUniform = (vector: Vector): boolean => vector.kind !== 'list' && !vector.validity && !positionsOf(vector)

/** `depth` is that of the leaf's first vector that is not uniform. Undefined unless few of the rows reach it. */
function gapsAt(depth: number, { chain }: Leaf, vector: Vector, rows: Span): Gaps | undefined {
  const { start, end } = spanIn(vector, rows)
  if ((end - start) * ROWS_PER_SPARSE_ENTRY > rows.end - rows.start) return undefined
  const positions = (positionsOf(vector) as Int32Array).subarray(start, end)
  return { rows, positions, level: chain.slice(0, depth).filter(({ nullable }) => nullable).length }
}

export class Shredder {
  readonly #context: EncodeContext
  /** A list is entered from one set into the other. */
  readonly #sets: Region[][]

  constructor(context: EncodeContext) {
    this.#context = context
    this.#sets = [0, 1].map(() => [0, 1, 2].map(() => context.arena.region()))
  }

  /** An error's row is one of the batch. */
  shred(leaf: Leaf, rows: LeafRows, span: Span): Shredded {
    const { kernels, scratch } = this.#context
    const { chain } = leaf
    const depth = rows.vectors.findIndex(vector => !isUniform(vector))
    const gaps = depth < 0 ? undefined : gapsAt(depth, leaf, rows.vectors[depth], span)
    let count = gaps?.positions.length ?? span.end - span.start
    if (depth < 0) return { slots: count, repetition: 0, definition: 0, span, count, picks: 0 }
    let slots = this.#nextSlots(count)
    kernels.openSlots(...slots, count)
    for (const [level, field] of chain.entries()) {
      const vector = rows.vectors[level]
      const outer = span
      span = spanIn(vector, outer)
      const positions = gaps && level === depth ? undefined : positionsOf(vector)?.subarray(span.start, span.end)
      if (positions)
        kernels.enterSparse(slots[0], count, scratch[0].loadArray(positions), positions.length, outer.start)
      const { start, end } = span
      const validity = vector.validity
        ? scratch[0].loadArray(vector.validity.subarray(start >> 3, bitmapBytes(end)))
        : 0
      if (field.nullable) kernels.leaveNulls(slots[0], slots[2], count, validity, start & 7)
      else if (validity) {
        const entry = kernels.findNull(slots[0], count, validity, start & 7)
        const column = formatPath(namesOf(chain.slice(0, level + 1)))
        if (entry >= 0)
          throw new InvalidArgumentError(REQUIRED_BUT_NULL, { row: rows.rowOf(start + entry, level), column })
      }
      if (vector.kind !== 'list') continue
      const offsets = scratch[0].loadArray(vector.offsets.subarray(start, end + 1))
      span = { start: vector.offsets[start], end: vector.offsets[end] }
      const inner = this.#nextSlots(count + span.end - span.start)
      count = kernels.enterList(...slots, count, offsets, field.depth + 1, ...inner)
      slots = inner
    }
    const [picks, repetition, definition] = slots
    return { slots: count, repetition, definition, span, count: kernels.keepEntries(picks, count), picks, gaps }
  }

  #nextSlots(count: number): Slots {
    const [entries, repetition, definition] = this.#sets.reverse()[0].map(region => region.reserve(4 * count))
    return [entries, repetition, definition]
  }
}
