// Geometries as GeoJSON, RFC 7946.

import { mapEntries } from '../vector/scalars.js'
import type { Reading } from '../vector/value-options.js'
import { type Converter, entriesOf } from '../vector/vector.js'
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
