// A table may read a column as another type than one of its files stores.

import { type DataType, type DurationUnit, UNITS_PER_SECOND } from './field.js'

const SECONDS_PER_DAY = 86_400n

export function unitOf(type: DataType): DurationUnit | undefined {
  if (type.kind === 'time' || type.kind === 'timestamp') return type.unit
  return type.kind === 'int96' ? 'NANOS' : type.kind === 'integer' ? type.duration : undefined
}

/** Undefined for a type that does not count time. */
export function ticksPerDay(type: DataType): bigint | undefined {
  const unit = unitOf(type)
  if (unit) return SECONDS_PER_DAY * (unit === 'SECONDS' ? 1n : BigInt(UNITS_PER_SECOND[unit]))
  return type.kind === 'date' ? 1n : undefined
}

export const scaleOf = (type: DataType): number => (type.kind === 'decimal' ? type.scale : 0)

/** From one type's integers to another's, or undefined where they stay as they are. A coarser unit rounds down. */
export function rescaler(from: DataType, to: DataType): ((value: bigint) => bigint) | undefined {
  const digits = scaleOf(to) - scaleOf(from)
  const [before, after] =
    digits === 0
      ? [ticksPerDay(from), ticksPerDay(to)]
      : [10n ** BigInt(Math.max(-digits, 0)), 10n ** BigInt(Math.max(digits, 0))]
  if (!before || !after || before === after) return undefined
  const factor = before < after ? after / before : before / after
  return before < after ? value => value * factor : value => (value < 0n ? value - factor + 1n : value) / factor
}
