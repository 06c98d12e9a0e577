// Which geometries of a vector intersect a box.

import { locate } from '../base/errors.js'
import { boxTester } from '../geo/intersects.js'
import { WkbReader } from '../geo/wkb.js'
import { spatialOf } from '../schema/field.js'
import { formatPath } from '../schema/path.js'
import { bitmapBytes, entriesOf, isValid, type Vector } from '../vector/vector.js'
import type { BoxTest } from './expression.js'

const [UNTESTED, MISSES, MEETS] = [0, 1, 2]

/** The function gives a bit for each entry, whether or not the test is negated. */
export function boxMatcher({ column, boxes, limits }: BoxTest, isOriented: boolean): (vector: Vector) => Uint8Array {
  const surface = { edges: spatialOf(column.type)?.edges ?? 'PLANAR', isOriented }
  const testers = boxes.map(box => boxTester(box, surface))
  // Batches share a dictionary, whose entries are tested when a row first uses them.
  let known: { offsets: Int32Array; verdicts: Uint8Array } | undefined

  function match(vector: Vector): Uint8Array {
    const { offsets, values, indices } = entriesOf(vector)
    if (known?.offsets !== offsets) known = { offsets, verdicts: new Uint8Array(offsets.length) }
    const { verdicts } = known
    const reader = new WkbReader(values, limits)
    const bits = new Uint8Array(bitmapBytes(vector.length))
    for (let i = 0; i < vector.length; i++) {
      if (!isValid(vector.validity, i)) continue
      const entry = indices ? indices[i] : i
      if (verdicts[entry] === UNTESTED) {
        const geometry = reader.read(offsets[entry], offsets[entry + 1])
        verdicts[entry] = testers.some(test => test(geometry)) ? MEETS : MISSES
      }
      if (verdicts[entry] === MEETS) bits[i >> 3] |= 1 << (i & 7)
    }
    return bits
  }

  return vector => {
    try {
      return match(vector)
    } catch (error) {
      throw locate(error, { column: formatPath(column.names) })
    }
  }
}
