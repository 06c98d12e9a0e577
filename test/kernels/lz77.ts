// What Snappy and LZ4 share: output that is made of literals, and of matches with earlier output.

import type { Random } from './random.js'

/** Byte by byte, so that a match may overlap what it produces. */
export function appendMatch(output: number[], distance: number, length: number): void {
  for (let i = 0; i < length; i++) output.push(output[output.length - distance])
}

/** Favours distances below one SIMD vector, and the very start of the window. */
export function drawDistance(random: Random, farthest: number): number {
  return random.chance(0.1) ? farthest : 1 + random.size(farthest - 1)
}
