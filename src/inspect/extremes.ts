import type { Key } from '../expr/keys.js'
import type { Entries } from './entries.js'

/** The least and greatest of some values. NaN is counted apart, as it is in statistics. */
export class Extremes {
  min: Key | undefined
  max: Key | undefined
  nans = 0

  add({ space, keys, offsets, weights, count, nan, keyAt }: Entries): void {
    const found = space.results.reserve(16)
    if (offsets === 0) space.kernels.findExtremeWords(keys, weights, count, nan, found)
    else space.kernels.findExtremeBytes(keys, offsets, weights, count, found)
    const [least, greatest, nans] = space.integers(found, 3)
    this.nans += nans
    if (least >= 0) this.merge({ min: keyAt(least), max: keyAt(greatest), nans: 0 })
  }

  merge({ min, max, nans }: Pick<Extremes, 'min' | 'max' | 'nans'>): void {
    if (min !== undefined && (this.min === undefined || min < this.min)) this.min = min
    if (max !== undefined && (this.max === undefined || max > this.max)) this.max = max
    this.nans += nans
  }
}
