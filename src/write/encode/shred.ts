// From nested vectors to one leaf's repetition and definition levels.

import { InvalidArgumentError } from '../../base/errors.js'
import { namesOf } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { bitmapBytes } from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { Leaf } from '../schema/leaves.js'
import { REQUIRED_BUT_NULL } from '../values/misfit.js'
import type { EncodeContext } from './context.js'
import type { LeafRows, Span } from './leaf-rows.js'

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
}

type Slots = readonly [entries: Address, repetition: Address, definition: Address]

export class Shredder {
  readonly #context: EncodeContext
  /** A list is entered from one set into the other. */
  readonly #sets: Region[][]

  constructor(context: EncodeContext) {
    this.#context = context
    this.#sets = [0, 1].map(() => [0, 1, 2].map(() => context.arena.region()))
  }

  /** An error's row is one of the batch. */
  shred({ chain }: Leaf, rows: LeafRows, span: Span): Shredded {
    const { kernels, scratch } = this.#context
    let count = span.end - span.start
    if (rows.vectors.every(({ kind, validity }) => kind !== 'list' && !validity))
      return { slots: count, repetition: 0, definition: 0, span, count, picks: 0 }
    let slots = this.#nextSlots(count)
    kernels.openSlots(...slots, count)
    for (const [level, field] of chain.entries()) {
      const vector = rows.vectors[level]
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
    return { slots: count, repetition, definition, span, count: kernels.keepEntries(picks, count), picks }
  }

  #nextSlots(count: number): Slots {
    const [entries, repetition, definition] = this.#sets.reverse()[0].map(region => region.reserve(4 * count))
    return [entries, repetition, definition]
  }
}
