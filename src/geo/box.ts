/** In the order of GeoJSON's `bbox`. With `xmin` above `xmax` it wraps: it holds each x from the first up, and up to the second. */
export type Box = readonly [xmin: number, ymin: number, xmax: number, ymax: number]

/** Splits a box that wraps into two that do not, which end at `edge` and `-edge`. */
export function unwrapped(box: Box, edge: number): Box[] {
  const [xmin, ymin, xmax, ymax] = box
  if (xmin <= xmax) return [box]
  return [
    [xmin, ymin, edge, ymax],
    [-edge, ymin, xmax, ymax],
  ]
}

/** Whether two boxes intersect. Neither may wrap. */
export const boxesMeet = (a: Box, b: Box): boolean => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3]

/** The box that a file's metadata states, or undefined if its four bounds are not valid. */
export function statedBox(bounds: readonly unknown[]): Box | undefined {
  const box = bounds as Box
  return bounds.length === 4 && bounds.every(Number.isFinite) && box[1] <= box[3] ? box : undefined
}
