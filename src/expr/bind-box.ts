// Binds `intersects`.

import { InvalidArgumentError } from '../base/errors.js'
import { type Box, unwrapped } from '../geo/box.js'
import type { Edges } from '../schema/field.js'
import type { BoxTest } from './expression.js'

/** Tasks are JSON, which has no infinity. */
const FAR = Number.MAX_VALUE
/** In degrees: far above what a writer's trigonometry and ours can differ by, and about 0.1 mm. */
const MARGIN = 1e-9

export function checkBox(box: unknown): Box {
  const isFourNumbers =
    Array.isArray(box) && box.length === 4 && [...box].every(n => typeof n === 'number' && !Number.isNaN(n))
  if (!isFourNumbers) throw new InvalidArgumentError('a box must be four numbers: [xmin, ymin, xmax, ymax]')
  if (box[1] > box[3])
    throw new InvalidArgumentError(`a box cannot have its ymin, ${box[1]}, above its ymax, ${box[3]}`)
  return box.map(bound => Math.min(Math.max(bound, -FAR), FAR)) as unknown as Box
}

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

export function boxesOf(given: unknown, edges: Edges): Pick<BoxTest, 'boxes' | 'reach' | 'edge'> {
  const box = checkBox(given)
  const edge = edges === 'PLANAR' ? FAR : 180
  const boxes = unwrapped(box, edge)
  if (edges === 'PLANAR') return { boxes, reach: boxes, edge }
  if (box.some((bound, i) => Math.abs(bound) > (i % 2 === 0 ? 180 : 90))) {
    throw new InvalidArgumentError(
      `a geography's box must lie within longitude ±180 and latitude ±90, and [${box.join(', ')}] does not; ` +
        'one that crosses the antimeridian has xmin above xmax',
    )
  }
  return { boxes, reach: boxes.flatMap(part => reachOnSphere(part, edges)), edge }
}
