// Bins of equal width, counted exactly. Their edges follow from the range of all the values, so those are met twice.

import { floatOfKey, integerOfKey, type Key, keyOfFloat, keyOfInteger, packKeys } from '../../expr/keys.js'
import type { DataType } from '../../schema/field.js'
import { NANOS_PER_SECOND } from '../../time/calendar.js'
import type { Address } from '../../wasm/kernels.js'
import type { Entries, EntrySpace } from '../entries.js'
import { Extremes } from '../values.js'
import type { Counted } from './sample.js'

const BINS = 16
/** Wider bins of integers divide the range evenly. Narrower ones get a whole width, since one unit more would show as a spike. */
const LEAST_UNEVEN_STEP = 100n

export const hasHistogram = ({ kind }: DataType): boolean =>
  ['integer', 'float', 'decimal', 'date', 'time', 'timestamp', 'int96'].includes(kind)

const [LEAST_FINITE, GREATEST_FINITE] = [-Number.MAX_VALUE, Number.MAX_VALUE].map(keyOfFloat)

/** The range and the number of the values that fall in a bin, which are all but NaN and the infinities. */
export class BinnedRange {
  readonly extremes: Extremes = new Extremes()
  values = 0

  /** `found` are the extremes of all the entries. */
  add(entries: Entries, found: Extremes): void {
    const { space, keys, weights, count, nan } = entries
    const { min = 0n, max = 0n, nans } = found
    if (nan === 0n || ((min as bigint) >= LEAST_FINITE && (max as bigint) <= GREATEST_FINITE)) {
      this.extremes.merge(found)
      this.values += entries.values - nans
      return
    }
    const finite = space.hashes.reserve(4 * count)
    this.values += space.kernels.weighWithin(keys, weights, count, LEAST_FINITE, GREATEST_FINITE, finite)
    this.extremes.add({ ...entries, weights: finite })
  }
}

function floatEdges(min: Key, max: Key, bits: number): Key[] {
  const [low, high] = [min, max].map(key => floatOfKey(key as bigint))
  // Twelve digits hide the noise of the arithmetic, unless the values differ only further on.
  const digits = high - low > 1e-7 * Math.abs(high) ? 12 : 17
  const round = bits === 64 ? (edge: number): number => Number(edge.toPrecision(digits)) : Math.fround
  // Weighted, since the distance between two doubles may overflow.
  return Array.from({ length: BINS }, (_, i) => keyOfFloat(round(low * (1 - i / BINS) + high * (i / BINS))))
}

function integerEdges(min: Key, max: Key, type: DataType): Key[] {
  const unitsOf = (key: Key): bigint => {
    const stored = integerOfKey(key, type)
    return type.kind === 'int96' ? (stored >> 64n) * NANOS_PER_SECOND + BigInt.asUintN(64, stored) : stored
  }
  const [low, high] = [min, max].map(unitsOf)
  const [span, bins] = [high - low, BigInt(BINS)]
  const step = span / bins + 1n
  const starts =
    step > LEAST_UNEVEN_STEP
      ? Array.from({ length: BINS }, (_, i) => (BigInt(i) * span + bins - 1n) / bins)
      : Array.from({ length: Number(span / step) + 1 }, (_, i) => BigInt(i) * step)
  return starts.map(start => keyOfInteger(low + start, type) as Key)
}

export class Histogram {
  /** The least key of each bin, and then the greatest of the last. */
  readonly edges: readonly Key[]
  readonly #space: EntrySpace
  readonly #bins: number
  readonly #counts: Address

  constructor(min: Key, max: Key, type: DataType, space: EntrySpace) {
    const edges = type.kind === 'float' ? floatEdges(min, max, type.bits) : integerEdges(min, max, type)
    const inner = new Set(edges.slice(1).filter(edge => edge > min && edge <= max))
    this.edges = [min, ...[...inner].sort((a, b) => (a < b ? -1 : 1)), max]
    this.#space = space
    this.#bins = inner.size + 1
    this.#counts = space.allocate(8 * this.#bins)
  }

  get counts(): number[] {
    return Array.from({ length: this.#bins }, (_, i) => this.#space.view.getFloat64(this.#counts + 8 * i, true))
  }

  add({ space, keys, offsets, weights, count }: Entries): void {
    const { values } = packKeys(this.edges, offsets === 0 ? 'word' : 'bytes')
    const edges = space.results.loadArray(values)
    const width = values.byteLength / this.edges.length
    if (offsets === 0) space.kernels.binWords(keys, weights, count, edges, this.#bins, this.#counts)
    else space.kernels.binBytes(keys, offsets, weights, count, edges, width, this.#bins, this.#counts)
  }

  /** For values that have already been counted one by one. */
  addCounted(counted: readonly Counted[]): void {
    const { view } = this.#space
    for (const { key, count } of counted) {
      const bin = this.edges.findLastIndex((edge, i) => i < this.#bins && edge <= key)
      if (bin < 0 || key > this.edges[this.#bins]) continue
      const at = this.#counts + 8 * bin
      view.setFloat64(at, view.getFloat64(at, true) + count, true)
    }
  }
}
