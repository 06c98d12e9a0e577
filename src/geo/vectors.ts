// What a scan loads for a vector of geometries: their conversion to GeoJSON (RFC 7946), and the test against boxes.

import { locate } from '../base/errors.js'
import { formatPath } from '../schema/path.js'
import { mapEntries } from '../vector/scalars.js'
import type { Reading } from '../vector/value-options.js'
import { bitmapBytes, type Converter, entriesOf, isValid, type Vector } from '../vector/vector.js'
import { type BoxQuery, unwrapped } from './box.js'
import { boxTester } from './intersects.js'
import { type Geometry, TYPE, type Vertices, WkbReader } from './wkb.js'

const NAMES = ['', ...Object.keys(TYPE)]

/** GeoJSON has no place for m, which in third place would pass for a height. */
function positionOf(path: Vertices, vertex: number, hasZ: boolean): number[] {
  return hasZ ? [path.at(vertex, 0), path.at(vertex, 1), path.at(vertex, 2)] : [path.at(vertex, 0), path.at(vertex, 1)]
}

function positionsOf(path: Vertices, hasZ: boolean): number[][] {
  const positions = new Array<number[]>(path.count)
  for (let i = 0; i < path.count; i++) positions[i] = positionOf(path, i, hasZ)
  return positions
}

/** WKB has no other way to say that a point is empty. */
const isEmptyPoint = ({ type, paths }: Geometry): boolean =>
  type === TYPE.Point && Number.isNaN(paths[0].at(0, 0)) && Number.isNaN(paths[0].at(0, 1))

function coordinatesOf(geometry: Geometry): unknown[] {
  const { type, hasZ, paths, members } = geometry
  if (type === TYPE.Point) return isEmptyPoint(geometry) ? [] : positionOf(paths[0], 0, hasZ)
  if (type === TYPE.LineString) return positionsOf(paths[0], hasZ)
  if (type === TYPE.Polygon) return paths.map(ring => positionsOf(ring, hasZ))
  // A position cannot be empty.
  return members.filter(member => !isEmptyPoint(member)).map(coordinatesOf)
}

export function toGeoJson(geometry: Geometry): object {
  const type = NAMES[geometry.type]
  if (geometry.type === TYPE.GeometryCollection) return { type, geometries: geometry.members.map(toGeoJson) }
  return { type, coordinates: coordinatesOf(geometry) }
}

export function geoJsonConverter({ limits }: Reading): Converter {
  return (vector, start, end) => {
    const { offsets, values, indices } = entriesOf(vector)
    const reader = new WkbReader(values, limits)
    return mapEntries(vector, start, end, index => {
      const entry = indices ? indices[index] : index
      return toGeoJson(reader.read(offsets[entry], offsets[entry + 1]))
    })
  }
}

interface BoxTest extends BoxQuery {
  readonly column: { readonly names: readonly string[] }
  readonly limits: ConstructorParameters<typeof WkbReader>[1]
}

const [UNTESTED, MISSES, MEETS] = [0, 1, 2]

/** Makes a function that sets a bit for each geometry of a vector that intersects one of the boxes. */
export function boxMatcher(
  { column, box, edges, limits }: BoxTest,
  isOriented: boolean,
): (vector: Vector) => Uint8Array {
  const surface = { edges, isOriented }
  const testers = unwrapped(box, edges).map(part => boxTester(part, surface))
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
