// The fixed-width values that Arrow lays out in another way than a vector does, or allows less of.

import { CorruptFileError, InvalidArgumentError, UnsupportedError } from '../base/errors.js'
import { decimalWords, UNITS_PER_SECOND } from '../schema/field.js'
import type { TimeUnit } from '../schema/parquet-types.js'
import { SECONDS_PER_DAY } from '../time/calendar.js'
import { formatTimestamp } from '../time/iso.js'
import type { Zone } from '../time/zone.js'
import { wordAt } from '../vector/numbers.js'
import { notTimeOfDay } from '../vector/times.js'
import {
  bitmapBytes,
  checkVectorBytes,
  type FixedVector,
  halvesOf,
  isValid,
  type NumericArray,
} from '../vector/vector.js'

export type Rewrite = (vector: FixedVector) => NumericArray

export const packBooleans: Rewrite = ({ values, length }) => {
  const bits = new Uint8Array(bitmapBytes(length))
  for (let i = 0; i < length; i++) if (values[i] !== 0) bits[i >> 3] |= 1 << (i & 7)
  return bits
}

/** Exact, since each value was widened from 16 bits. */
export const narrowFloats: Rewrite = ({ values, length }) => {
  const singles = halvesOf(values)
  const out = new Uint16Array(length)
  for (let i = 0; i < length; i++) {
    const size = Math.abs(values[i] as number)
    const top = (singles[i] & 0x7fffffff) >>> 13
    const magnitude = size < 2 ** -14 ? size * 2 ** 24 : Number.isFinite(size) ? top - ((127 - 15) << 10) : top & 0x7fff
    out[i] = ((singles[i] >>> 16) & 0x8000) | magnitude
  }
  return out
}

/** Extends the sign to `bits`, and checks the precision, which Arrow's kernels rely on not to overflow. */
export function widenDecimals(precision: number, bits: number): Rewrite {
  const [from, to] = [2 * decimalWords(precision), bits / 32]
  const limbsOf = (value: bigint): Uint32Array =>
    Uint32Array.from({ length: from }, (_, i) => Number(BigInt.asUintN(32, value >> BigInt(32 * i))))
  const greatest = 10n ** BigInt(precision) - 1n
  // A negative value is compared with its bits flipped, which is one less than its size.
  const [positive, negative] = [limbsOf(greatest), limbsOf(greatest - 1n)]
  return ({ values, length }) => {
    const source = halvesOf(values)
    const out = new Int32Array(checkVectorBytes(4 * to * length) / 4)
    for (let i = 0; i < length; i++) {
      const sign = source[(i + 1) * from - 1] >> 31
      const limit = sign === 0 ? positive : negative
      let isTooLarge = false
      for (let limb = 0; limb < from; limb++) {
        const value = source[i * from + limb]
        const size = (value ^ sign) >>> 0
        if (size !== limit[limb]) isTooLarge = size > limit[limb]
        out[i * to + limb] = value
      }
      if (isTooLarge) throw new CorruptFileError(`a value has more digits than the decimal's precision of ${precision}`)
      for (let limb = from; limb < to; limb++) out[i * to + limb] = sign
    }
    return new BigUint64Array(out.buffer)
  }
}

export function checkTimes(unit: TimeUnit): Rewrite {
  const day = SECONDS_PER_DAY * UNITS_PER_SECOND[unit]
  return ({ values, length }) => {
    const halves = halvesOf(values)
    for (let i = 0; i < length; i++) {
      const units = unit === 'MILLIS' ? halves[i] : wordAt(halves, i)
      if (units === day)
        throw new UnsupportedError(
          "Arrow's times end before 24:00:00; values: { time: 'bigint' } or --time-as-integer gives integers",
        )
      if (units < 0 || units > day) throw notTimeOfDay(values[i], unit)
    }
    return values
  }
}

/** Counts units since 1970 in two parts, above and below the 16th bit, which doubles hold exactly. */
export function countInstants(unit: TimeUnit, zone: Zone | undefined): Rewrite {
  const perSecond = UNITS_PER_SECOND[unit]
  return ({ values, length, validity }) => {
    const source = halvesOf(values)
    const out = new Int32Array(2 * length)
    for (let i = 0; i < length; i++) {
      if (!isValid(validity, i)) continue
      const stored = wordAt(source, 2 * i + 1)
      const seconds = zone ? zone.instantOf(stored) : stored
      const nanos = source[4 * i]
      const low = (seconds & 0xffff) * perSecond + Math.floor(nanos / (1e9 / perSecond))
      const high = Math.floor(seconds / 0x10000) * perSecond + Math.floor(low / 0x10000)
      if (high < -(2 ** 47) || high >= 2 ** 47) {
        const coarser = unit === 'NANOS' ? 'micros' : 'millis'
        throw new InvalidArgumentError(
          `${formatTimestamp(seconds, nanos, 9, true)} does not fit 64 bits of ${unit.toLowerCase()}; ` +
            `int96Unit: '${coarser}' or --int96-unit ${coarser} reaches further`,
        )
      }
      out[2 * i] = (high << 16) | (low & 0xffff)
      out[2 * i + 1] = Math.floor(high / 0x10000)
    }
    return new BigInt64Array(out.buffer)
  }
}

/** Parquet's three unsigned counts as Arrow's signed months, days and 64-bit nanoseconds. */
export const widenIntervals: Rewrite = ({ values, length }) => {
  const source = halvesOf(values)
  const out = new Int32Array(4 * length)
  for (let i = 0; i < length; i++) {
    if ((source[3 * i] | source[3 * i + 1]) < 0) {
      throw new UnsupportedError("Arrow's intervals hold fewer than 2^31 months and days")
    }
    const nanos = (source[3 * i + 2] >>> 0) * 1e6
    out[4 * i] = source[3 * i]
    out[4 * i + 1] = source[3 * i + 1]
    out[4 * i + 2] = nanos | 0
    out[4 * i + 3] = Math.floor(nanos / 2 ** 32)
  }
  return new Uint8Array(out.buffer)
}
