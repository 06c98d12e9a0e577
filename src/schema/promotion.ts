// A table may read a column as another type than an older or imported file stores.

import { type DataType, UNITS_PER_SECOND } from './field.js'

const SECONDS_PER_DAY = 86_400n

/** Undefined for a type that does not count time. */
export function ticksPerDay(type: DataType): bigint | undefined {
  if (type.kind === 'time' || type.kind === 'timestamp') return SECONDS_PER_DAY * BigInt(UNITS_PER_SECOND[type.unit])
  return type.kind === 'date' ? 1n : type.kind === 'int96' ? SECONDS_PER_DAY * 10n ** 9n : undefined
}

/** From one type's integers to another's. It keeps their order; a coarser unit rounds down. */
export function rescaler(from: DataType, to: DataType): (value: bigint) => bigint {
  const [before, after] = [ticksPerDay(from), ticksPerDay(to)]
  if (!before || !after) return value => value
  const factor = before < after ? after / before : before / after
  return before < after ? value => value * factor : value => (value < 0n ? value - factor + 1n : value) / factor
}
