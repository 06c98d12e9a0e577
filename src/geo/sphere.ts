// Edges that are the shorter arcs of great circles, in degrees of longitude and latitude.

import type { Box } from './box.js'

const RADIANS = Math.PI / 180
/** An arc's longitudes rise past 180 rather than wrap, so a longitude is also compared 360 degrees to either side. */
const TURNS = [0, 360, -360]

/** From west to east. Along it, the tangent of the latitude is a sine wave of the longitude. */
class Arc {
  readonly west: number
  readonly east: number
  readonly #first: number
  readonly #last: number

  constructor(x1: number, y1: number, x2: number, y2: number) {
    const wraps = Math.abs(x2 - x1) > 180
    const isEastward = x1 <= x2 !== wraps
    this.west = isEastward ? x1 : x2
    this.east = (isEastward ? x2 : x1) + (wraps ? 360 : 0)
    this.#first = isEastward ? y1 : y2
    this.#last = isEastward ? y2 : y1
  }

  /** The sign of the pole. */
  touches(pole: number): boolean {
    const passesOver = this.east - this.west === 180 && pole * (this.#first + this.#last) > 0
    return passesOver || pole * this.#first >= 90 || pole * this.#last >= 90
  }

  latitudeAt(x: number): number {
    const { west, east } = this
    if (x === west || x === east) return x === west ? this.#first : this.#last
    const weighted =
      Math.tan(this.#first * RADIANS) * Math.sin((east - x) * RADIANS) +
      Math.tan(this.#last * RADIANS) * Math.sin((x - west) * RADIANS)
    return Math.atan(weighted / Math.sin((east - west) * RADIANS)) / RADIANS
  }

  /** Whether between two of its longitudes it has a latitude from `south` to `north`. */
  reaches(from: number, to: number, south: number, north: number): boolean {
    const latitudes = this.west === this.east ? [this.#first, this.#last] : [this.latitudeAt(from), this.latitudeAt(to)]
    const turn = this.#turningPoint()
    if (turn > from && turn < to) latitudes.push(this.latitudeAt(turn))
    return Math.min(...latitudes) <= north && Math.max(...latitudes) >= south
  }

  /** The next longitude at which its circle is nearest to a pole. */
  #turningPoint(): number {
    const span = (this.east - this.west) * RADIANS
    const first = Math.tan(this.#first * RADIANS)
    const slope = (Math.tan(this.#last * RADIANS) - first * Math.cos(span)) / Math.sin(span)
    return this.west + ((Math.atan2(slope, first) / RADIANS + 180) % 180)
  }
}

export function arcMeets(x1: number, y1: number, x2: number, y2: number, box: Box): boolean {
  const arc = new Arc(x1, y1, x2, y2)
  if ((box[3] === 90 && arc.touches(1)) || (box[1] === -90 && arc.touches(-1))) return true
  for (const turn of TURNS) {
    const from = Math.max(arc.west, box[0] + turn)
    const to = Math.min(arc.east, box[2] + turn)
    if (from <= to && arc.reaches(from, to, box[1], box[3])) return true
  }
  return false
}

/** Whether the arc crosses the meridian between a point and the north pole. */
export function arcPassesAbove(x1: number, y1: number, x2: number, y2: number, x: number, y: number): boolean {
  const arc = new Arc(x1, y1, x2, y2)
  return TURNS.some(turn => x + turn >= arc.west && x + turn < arc.east && arc.latitudeAt(x + turn) > y)
}

/** Between the arc and the south pole, on a sphere of radius 1. It is negative for an arc that goes west. */
export function areaBelow(x1: number, y1: number, x2: number, y2: number): number {
  const product = Math.tan(((90 + y1) * RADIANS) / 2) * Math.tan(((90 + y2) * RADIANS) / 2)
  const span = (x2 - x1) * RADIANS
  return 2 * Math.atan2(product * Math.sin(span), 1 + product * Math.cos(span))
}
