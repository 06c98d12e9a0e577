import { countAtOrBelow } from '../../base/search.js'
import { positionsOf } from '../../vector/sparse.js'
import type { ListVector, StructVector, Vector } from '../../vector/vector.js'
import { entriesOf, longestEntryOf, pickedBytes } from '../../vector/vector.js'
import type { Leaf } from '../schema/leaves.js'

/** Entries from `start` up to `end`. */
export interface Span {
  readonly start: number
  readonly end: number
}

/** A vector's own entries in a span of its parent's. */
export function spanIn(vector: Vector, span: Span): Span {
  const positions = positionsOf(vector)
  if (!positions) return span
  return { start: countAtOrBelow(positions, span.start - 1), end: countAtOrBelow(positions, span.end - 1) }
}

/** One leaf's part of a batch, which has no constant vectors. */
export class LeafRows {
  /** One for each field of the leaf's chain. */
  readonly vectors: readonly Vector[]
  readonly #width: number

  constructor({ positions, column }: Leaf, columns: readonly Vector[]) {
    let siblings = columns
    this.vectors = positions.map(position => {
      const vector = siblings[position]
      siblings = (vector as ListVector | StructVector).children
      return vector
    })
    this.#width = column.width || 4
  }

  get leaf(): Vector {
    return this.vectors[this.vectors.length - 1]
  }

  /** The leaf's entries in some rows. */
  entriesOf(rows: Span): Span {
    return this.vectors.reduce((outer, vector) => {
      const span = spanIn(vector, outer)
      return vector.kind === 'list' ? { start: vector.offsets[span.start], end: vector.offsets[span.end] } : span
    }, rows)
  }

  /** The row that holds an entry of the vector at `level`. */
  rowOf(entry: number, level: number = this.vectors.length - 1): number {
    return this.vectors.slice(0, level + 1).reduceRight((inner, vector, i) => {
      const at = i < level && vector.kind === 'list' ? countAtOrBelow(vector.offsets, inner) - 1 : inner
      return positionsOf(vector)?.[at] ?? at
    }, entry)
  }

  /** The bytes of a row's only entry, if it has just one and that is a byte array. */
  soleByteArrayOf(row: number): Uint8Array | undefined {
    const { leaf } = this
    const { start, end } = this.entriesOf({ start: row, end: row + 1 })
    if (end - start !== 1 || (leaf.kind !== 'bytes' && leaf.kind !== 'dictionary')) return undefined
    const { offsets, values, indices } = entriesOf(leaf)
    const entry = indices ? indices[start] : start
    return values.subarray(offsets[entry], offsets[entry + 1])
  }

  /** Where to end some rows so that their values take about `budget` bytes at most. One row is always kept. */
  endWithin(rows: Span, budget: number): number {
    let { start, end } = rows
    for (let bytes = this.bytesIn(rows, budget); bytes > budget && end - start > 1; ) {
      end = start + Math.max(1, Math.floor((end - start) * Math.min(budget / bytes, 0.95)))
      bytes = this.bytesIn({ start, end }, budget)
    }
    return end
  }

  /** The size of the values in some rows. A size that is within `budget` may be an overestimate. */
  bytesIn(rows: Span, budget: number): number {
    const { leaf } = this
    const entries = this.entriesOf(rows)
    const count = entries.end - entries.start
    const fixed = count * this.#width
    if (leaf.kind === 'bytes') return fixed + leaf.offsets[entries.end] - leaf.offsets[entries.start]
    if (leaf.kind !== 'dictionary') return fixed
    const most = fixed + count * longestEntryOf(leaf.dictionary)
    return most <= budget ? most : fixed + pickedBytes(leaf, entries.start, entries.end)
  }
}
