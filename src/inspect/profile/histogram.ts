import { floatOfKey, integerOfKey, type Key, keyOfFloat, keyOfInteger } from '../../expr/keys.js'
import type { DataType } from '../../schema/field.js'
import { NANOS_PER_SECOND } from '../../time/calendar.js'
import { Extremes } from '../extremes.js'
import type { Counted } from './sample.js'

const BINS = 16

export const hasHistogram = ({ kind }: DataType): boolean =>
  ['integer', 'float', 'decimal', 'date', 'time', 'timestamp', 'int96'].includes(kind)

function floatEdges(min: Key, max: Key, bits: number): Key[] {
  const [low, high] = [min, max].map(key => floatOfKey(key as bigint))
  const round = bits === 64 ? (edge: number): number => Number(edge.toPrecision(12)) : Math.fround
  // Weighted, since the distance between two doubles may overflow.
  return Array.from({ length: BINS }, (_, i) => keyOfFloat(round(low * (1 - i / BINS) + high * (i / BINS))))
}

function integerEdges(min: Key, max: Key, type: DataType): Key[] {
  const unitsOf = (key: Key): bigint => {
    const stored = integerOfKey(key, type)
    return type.kind === 'int96' ? (stored >> 64n) * NANOS_PER_SECOND + BigInt.asUintN(64, stored) : stored
  }
  const [low, high] = [min, max].map(unitsOf)
  const step = (high - low) / BigInt(BINS) + 1n
  return Array.from(
    { length: Number((high - low) / step) + 1 },
    (_, i) => keyOfInteger(low + BigInt(i) * step, type) as Key,
  )
}

/** Bins of equal width, each under its least key. Infinities and NaN fall in none. */
export function histogramOf(counted: readonly Counted[], bounds: readonly Key[], type: DataType): Counted[] {
  const isBinned = (key: Key): boolean => type.kind !== 'float' || Number.isFinite(floatOfKey(key as bigint))
  const extremes = new Extremes()
  for (const key of [...bounds, ...counted.map(({ key }) => key)])
    if (isBinned(key)) extremes.merge({ min: key, max: key, nans: 0 })
  const { min, max } = extremes
  if (min === undefined || max === undefined) return []
  const edges = type.kind === 'float' ? floatEdges(min, max, type.bits) : integerEdges(min, max, type)
  const inner = new Set(edges.slice(1).filter(edge => edge > min && edge <= max))
  const bins = [min, ...inner].map(key => ({ key, count: 0 }))
  for (const { key, count } of counted)
    if (isBinned(key)) (bins.findLast(bin => bin.key <= key) as Counted).count += count
  return bins
}
