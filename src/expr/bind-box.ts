// Binds `intersects`.

import { InvalidArgumentError } from '../base/errors.js'
import type { Box, BoxQuery } from '../geo/box.js'
import type { Edges } from '../schema/field.js'

/** Tasks are JSON, which has no infinity. */
const FAR = Number.MAX_VALUE

export function checkBox(box: unknown): Box {
  const isFourNumbers =
    Array.isArray(box) && box.length === 4 && [...box].every(n => typeof n === 'number' && !Number.isNaN(n))
  if (!isFourNumbers) throw new InvalidArgumentError('a box must be four numbers: [xmin, ymin, xmax, ymax]')
  if (box[1] > box[3])
    throw new InvalidArgumentError(`a box cannot have its ymin, ${box[1]}, above its ymax, ${box[3]}`)
  return box.map(bound => Math.min(Math.max(bound, -FAR), FAR)) as unknown as Box
}

export function boxQueryOf(given: unknown, edges: Edges): BoxQuery {
  const box = checkBox(given)
  if (edges !== 'PLANAR' && box.some((bound, i) => Math.abs(bound) > (i % 2 === 0 ? 180 : 90))) {
    throw new InvalidArgumentError(
      `a geography's box must lie within longitude ±180 and latitude ±90, and [${box.join(', ')}] does not; ` +
        'one that crosses the antimeridian has xmin above xmax',
    )
  }
  return { box, edges }
}
