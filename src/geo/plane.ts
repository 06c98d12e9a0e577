// Straight edges. Each answer is exact for the doubles given.

import type { Box } from './box.js'

const float = new DataView(new ArrayBuffer(8))

/** A double as an exact integer multiple of the smallest positive double. */
function exactly(number: number): bigint {
  float.setFloat64(0, Math.abs(number))
  const bits = float.getBigUint64(0)
  const exponent = bits >> 52n
  const magnitude = exponent === 0n ? bits : (BigInt.asUintN(52, bits) | (1n << 52n)) << (exponent - 1n)
  return number < 0 ? -magnitude : magnitude
}

/** Bounds on the rounding error of the five operations below: relative, and absolute for underflow. */
const ROUNDING = 1e-15
const UNDERFLOW = 1e-300

/** 1 if the point lies left of the line from the first vertex to the second, -1 if right, and 0 if on it. */
function sideOf(x1: number, y1: number, x2: number, y2: number, x: number, y: number): number {
  const left = (x2 - x1) * (y - y1)
  const right = (y2 - y1) * (x - x1)
  if (Math.abs(left - right) > ROUNDING * (Math.abs(left) + Math.abs(right)) + UNDERFLOW) return Math.sign(left - right)
  const [a, b, c, d, e, f] = [x1, y1, x2, y2, x, y].map(exactly)
  return Math.sign(Number((c - a) * (f - b) - (d - b) * (e - a)))
}

export function segmentMeets(x1: number, y1: number, x2: number, y2: number, box: Box): boolean {
  const west = Math.max(box[0], Math.min(x1, x2))
  const east = Math.min(box[2], Math.max(x1, x2))
  if (west > east) return false
  const south = Math.max(box[1], Math.min(y1, y2))
  const north = Math.min(box[3], Math.max(y1, y2))
  if (south > north) return false
  if (x1 === x2 || y1 === y2) return true
  // It misses what is left of the box only if both corners of the diagonal that it would cross lie on one side.
  const rises = x1 < x2 === y1 < y2
  return sideOf(x1, y1, x2, y2, west, rises ? north : south) * sideOf(x1, y1, x2, y2, east, rises ? south : north) <= 0
}

/** Whether the segment crosses the ray that goes up from a point which is not on it. */
export function segmentPassesAbove(x1: number, y1: number, x2: number, y2: number, x: number, y: number): boolean {
  if (x1 <= x === x2 <= x) return false
  return sideOf(x1, y1, x2, y2, x, y) === (x1 < x2 ? -1 : 1)
}
