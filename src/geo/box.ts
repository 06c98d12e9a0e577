// Bounding boxes. Only a scan that has `intersects`, or whose metadata states boxes, loads this.

import type { Edges } from '../schema/field.js'

/** In the order of GeoJSON's `bbox`. With `xmin` above `xmax` it wraps: it holds each x from the first up, and up to the second. */
export type Box = readonly [xmin: number, ymin: number, xmax: number, ymax: number]

/** The box that geometries must intersect, and how their edges run. */
export interface BoxQuery {
  readonly box: Box
  readonly edges: Edges
}

const FAR = Number.MAX_VALUE
/** In degrees: far above what a writer's trigonometry and ours can differ by, and about 0.1 mm. */
const MARGIN = 1e-9

/** Splits a box that wraps into two that do not. */
export function unwrapped(box: Box, edges: Edges): Box[] {
  const edge = edges === 'PLANAR' ? FAR : 180
  const [xmin, ymin, xmax, ymax] = box
  if (xmin <= xmax) return [box]
  return [
    [xmin, ymin, edge, ymax],
    [-edge, ymin, xmax, ymax],
  ]
}

/** Whether two boxes intersect. Neither may wrap. */
const boxesMeet = (a: Box, b: Box): boolean => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3]

/** Longitude 180 is also -180, and a pole has every longitude. */
function reachOnSphere([xmin, ymin, xmax, ymax]: Box, edges: Edges): Box[] {
  // Formulae for an ellipsoid differ in how far an edge bulges, so a writer's bounds and our edges share only longitudes.
  const [south, north] = edges === 'SPHERICAL' ? [ymin - MARGIN, ymax + MARGIN] : [-FAR, FAR]
  const copies = [-360, 0, 360].map((turn): Box => [xmin + turn - MARGIN, south, xmax + turn + MARGIN, north])
  // A vertex past a pole counts as at it.
  if (ymax === 90) copies.push([-FAR, 90 - MARGIN, FAR, FAR])
  if (ymin === -90) copies.push([-FAR, -FAR, FAR, MARGIN - 90])
  return copies
}

/** Gives a test that is false if no geometry within the bounds can intersect a query's box. Without bounds, any may. */
export const mayIntersectWithin =
  (bounds: Box | undefined) =>
  ({ box, edges }: BoxQuery): boolean => {
    if (!bounds) return true
    const reach = unwrapped(box, edges).flatMap(part => (edges === 'PLANAR' ? [part] : reachOnSphere(part, edges)))
    return unwrapped(bounds, edges).some(part => reach.some(near => boxesMeet(near, part)))
  }

/** The box that a file's metadata states, or undefined if its four bounds are not valid. */
export function statedBox(bounds: readonly unknown[]): Box | undefined {
  const box = bounds as Box
  return bounds.length === 4 && bounds.every(Number.isFinite) && box[1] <= box[3] ? box : undefined
}
