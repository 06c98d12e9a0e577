// Whether a geometry and a box have a point in common.

import type { Box } from './box.js'
import { segmentMeets, segmentPassesAbove } from './plane.js'
import { arcMeets, arcPassesAbove, areaBelow } from './sphere.js'
import { type Geometry, TYPE, type Vertices } from './wkb.js'

type Visit = (x1: number, y1: number, x2: number, y2: number) => boolean

/** The first edge has no length, and stands for a lone point too. A vertex that is not finite is passed over. */
function someEdge(path: Vertices, isRing: boolean, visit: Visit): boolean {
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

function sumOverEdges(ring: Vertices, term: (...edge: Parameters<Visit>) => number): number {
  let sum = 0
  someEdge(ring, true, (x1, y1, x2, y2) => {
    sum += term(x1, y1, x2, y2)
    return false
  })
  return sum
}

/** On a sphere, a ring encloses the smaller of its two sides. */
function encloses(ring: Vertices, x: number, y: number, isOnSphere: boolean): boolean {
  const passesAbove = isOnSphere ? arcPassesAbove : segmentPassesAbove
  const crossings = sumOverEdges(ring, (x1, y1, x2, y2) => (passesAbove(x1, y1, x2, y2, x, y) ? 1 : 0))
  const enclosesNorthPole = isOnSphere && Math.abs(sumOverEdges(ring, areaBelow)) > 2 * Math.PI
  return (crossings % 2 === 1) !== enclosesNorthPole
}

/** The box must be finite, and must not wrap. */
export function boxTester(box: Box, isOnSphere: boolean): (geometry: Geometry) => boolean {
  const meets = isOnSphere ? arcMeets : segmentMeets
  const meetsBox: Visit = (x1, y1, x2, y2) => meets(x1, y1, x2, y2, box)
  // A box that meets no ring lies wholly inside or outside each, so any of its points will do.
  const [x, y] = [0, 1].map(axis => Math.min(Math.max(0, box[axis]), box[axis + 2]))

  return function test({ type, paths, members }: Geometry): boolean {
    if (type > TYPE.Polygon) return members.some(test)
    if (type !== TYPE.Polygon) return someEdge(paths[0], false, meetsBox)
    if (paths.some(ring => someEdge(ring, true, meetsBox))) return true
    return paths.findLastIndex(ring => encloses(ring, x, y, isOnSphere)) === 0
  }
}
