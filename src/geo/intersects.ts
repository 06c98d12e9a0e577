// Whether a geometry and a box have a point in common.

import type { Edges } from '../schema/field.js'
import type { Box } from './box.js'
import { alongGeodesics, type Visit } from './ellipsoid.js'
import { segmentMeets, segmentPassesAbove } from './plane.js'
import { arcMeets, arcPassesAbove, areaBelow } from './sphere.js'
import { type Geometry, TYPE, type Vertices } from './wkb.js'

/** What a column's edges are, and whether on a globe its polygons lie to the left of their rings. */
export interface Surface {
  readonly edges: Edges
  readonly isOriented: boolean
}

/** The first edge has no length, and stands for a lone point too. A vertex that is not finite is passed over. */
function someEdge(path: Vertices, isRing: boolean, { edges }: Surface, test: Visit): boolean {
  const visit = edges === 'PLANAR' || edges === 'SPHERICAL' ? test : alongGeodesics(test)
  let first = -1
  let x1 = 0
  let y1 = 0
  for (let i = 0; i < path.count; i++) {
    const x2 = path.at(i, 0)
    const y2 = path.at(i, 1)
    if (!Number.isFinite(x2) || !Number.isFinite(y2)) continue
    if (first < 0 ? visit(x2, y2, x2, y2) : visit(x1, y1, x2, y2)) return true
    if (first < 0) first = i
    x1 = x2
    y1 = y2
  }
  return isRing && first >= 0 && visit(x1, y1, path.at(first, 0), path.at(first, 1))
}

function sumOverEdges(ring: Vertices, surface: Surface, term: (...edge: Parameters<Visit>) => number): number {
  let sum = 0
  someEdge(ring, true, surface, (x1, y1, x2, y2) => {
    sum += term(x1, y1, x2, y2)
    return false
  })
  return sum
}

/** On a sphere of radius 1; about 4 m² of the Earth. The sign of a smaller area may be rounding, as that of a flat ring is. */
const LEAST_AREA = 1e-13

/** The sum is the area of the side without the north pole, and is positive if that side is on the right. */
function enclosesNorthPole(ring: Vertices, isHole: boolean, surface: Surface): boolean {
  if (surface.edges === 'PLANAR') return false
  const area = sumOverEdges(ring, surface, areaBelow)
  // Without an orientation, a ring encloses the smaller of its sides.
  if (!surface.isOriented) return Math.abs(area) > 2 * Math.PI
  // The polygon lies to the left of each of its rings, and so a hole to the right.
  return (isHole ? -area : area) > LEAST_AREA
}

function encloses(ring: Vertices, isHole: boolean, x: number, y: number, surface: Surface): boolean {
  const passesAbove = surface.edges === 'PLANAR' ? segmentPassesAbove : arcPassesAbove
  const crossings = sumOverEdges(ring, surface, (x1, y1, x2, y2) => (passesAbove(x1, y1, x2, y2, x, y) ? 1 : 0))
  return (crossings % 2 === 1) !== enclosesNorthPole(ring, isHole, surface)
}

/** The box must be finite, and must not wrap. */
export function boxTester(box: Box, surface: Surface): (geometry: Geometry) => boolean {
  const meets = surface.edges === 'PLANAR' ? segmentMeets : arcMeets
  const meetsBox: Visit = (x1, y1, x2, y2) => meets(x1, y1, x2, y2, box)
  // A box that meets no ring lies wholly inside or outside each, so any of its points will do.
  const [x, y] = [0, 1].map(axis => Math.min(Math.max(0, box[axis]), box[axis + 2]))

  return function test({ type, paths, members }: Geometry): boolean {
    if (type > TYPE.Polygon) return members.some(test)
    if (type !== TYPE.Polygon) return someEdge(paths[0], false, surface, meetsBox)
    if (paths.some(ring => someEdge(ring, true, surface, meetsBox))) return true
    return paths.findLastIndex((ring, i) => encloses(ring, i > 0, x, y, surface)) === 0
  }
}
