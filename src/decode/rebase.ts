import { isJulian, type Quirks } from '../format/quirks.js'
import { type DataType, UNITS_PER_SECOND } from '../schema/field.js'
import { GREGORIAN_REFORM_DAY, gregorianFromHybrid } from '../time/calendar.js'
import { REBASE_BEFORE_SECONDS, sparkRebase } from '../time/spark-rebase.js'
import { wordAt } from '../vector/numbers.js'
import { type FixedVector, halvesOf } from '../vector/vector.js'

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
export function rebaseJulian(vector: FixedVector, type: DataType, quirks: Quirks): void {
  if (!isJulian(type, quirks)) return
  const { values } = vector
  if (values instanceof Int32Array) {
    for (let i = 0; i < values.length; i++)
      if (values[i] < GREGORIAN_REFORM_DAY) values[i] = gregorianFromHybrid(values[i])
  } else if (type.kind === 'timestamp') {
    rebaseInstants(values as BigInt64Array, 1, UNITS_PER_SECOND[type.unit], quirks.julianZone)
  } else rebaseInstants(values as BigInt64Array, 2, 1, quirks.julianZone)
}
