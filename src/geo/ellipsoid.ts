// Edges that are geodesics of the WGS 84 ellipsoid, by Vincenty's formulae, as pieces so short that great circles follow them.

import { UnsupportedError } from '../base/errors.js'

const RADIANS = Math.PI / 180
const FLATTENING = 1 / 298.257223563
/** In degrees, about 10 km. Over that, a great circle stays within a centimetre of the geodesic. */
const PIECE = 0.09
const MAX_ITERATIONS = 200
const CONVERGED = 1e-12

const wrapped = (longitude: number): number => longitude - 360 * Math.round(longitude / 360)

/** The sine and cosine of the reduced latitude, that on the auxiliary sphere where a geodesic is a great circle. */
function reduced(latitude: number): [sin: number, cos: number] {
  const angle = Math.atan((1 - FLATTENING) * Math.tan(latitude * RADIANS))
  return [Math.sin(angle), Math.cos(angle)]
}

/** How far the ellipsoid's longitude falls behind the auxiliary sphere's, along an arc from a start and an azimuth. */
function lagAlong(arc: number, sinStart: number, cosStart: number, azimuth: number): number {
  const sinAtEquator = cosStart * Math.sin(azimuth)
  const cosSquared = 1 - sinAtEquator ** 2
  const c = (FLATTENING / 16) * cosSquared * (4 + FLATTENING * (4 - 3 * cosSquared))
  const middle = Math.cos(2 * Math.atan2(sinStart, cosStart * Math.cos(azimuth)) + arc)
  const periodic = c * Math.sin(arc) * (middle + c * Math.cos(arc) * (2 * middle ** 2 - 1))
  return (1 - c) * FLATTENING * sinAtEquator * (arc + periodic)
}

/** The geodesic's length on the auxiliary sphere, and its azimuth at the start. */
function solve(y1: number, y2: number, span: number): [arc: number, azimuth: number] | undefined {
  const [[sin1, cos1], [sin2, cos2]] = [reduced(y1), reduced(y2)]
  let turn = span
  for (let i = 0; i < MAX_ITERATIONS && Math.abs(turn) <= Math.PI; i++) {
    const [east, north] = [cos2 * Math.sin(turn), cos1 * sin2 - sin1 * cos2 * Math.cos(turn)]
    const arc = Math.atan2(Math.hypot(east, north), sin1 * sin2 + cos1 * cos2 * Math.cos(turn))
    const azimuth = Math.atan2(east, north)
    const next = span + lagAlong(arc, sin1, cos1, azimuth)
    if (Math.abs(next - turn) < CONVERGED) return [arc, azimuth]
    turn = next
  }
  return undefined
}

export type Visit = (x1: number, y1: number, x2: number, y2: number) => boolean

/** Turns a test of great-circle arcs into one of geodesics, which is true if any piece of the geodesic passes. */
export function alongGeodesics(visit: Visit): Visit {
  return (x1, y1, x2, y2) => {
    const span = wrapped(x2 - x1)
    const isMeridian = span % 180 === 0 || Math.abs(y1) >= 90 || Math.abs(y2) >= 90
    if (isMeridian || Math.hypot(span, y2 - y1) <= PIECE) return visit(x1, y1, x2, y2)
    const solved = solve(y1, y2, span * RADIANS)
    if (!solved)
      throw new UnsupportedError(
        `the edge from ${x1} ${y1} to ${x2} ${y2} joins nearly opposite points of the ellipsoid`,
      )
    const [arc, azimuth] = solved
    const [sin1, cos1] = reduced(y1)
    const pieces = Math.ceil(arc / (PIECE * RADIANS))
    let [fromX, fromY] = [x1, y1]
    for (let i = 1; i < pieces; i++) {
      const along = (arc * i) / pieces
      const [east, north] = [Math.sin(along) * Math.sin(azimuth), Math.sin(along) * Math.cos(azimuth)]
      const outward = cos1 * Math.cos(along) - sin1 * north
      const x = wrapped(x1 + (Math.atan2(east, outward) - lagAlong(along, sin1, cos1, azimuth)) / RADIANS)
      const y =
        Math.atan2(sin1 * Math.cos(along) + cos1 * north, (1 - FLATTENING) * Math.hypot(east, outward)) / RADIANS
      if (visit(fromX, fromY, x, y)) return true
      fromX = x
      fromY = y
    }
    return visit(fromX, fromY, x2, y2)
  }
}
