// Bitmaps and byte strings, as the kernels of filters and aggregates take and give them.

import type { Address } from '../../src/wasm/kernels.js'
import { concat, packBits } from '../support/writer/index.js'
import type { GuardedMemory } from './guarded-memory.js'
import { offsetsOf } from './offsets.js'
import { type Random, times } from './random.js'

export function drawBits(random: Random, length: number): boolean[] {
  const probability = random.pick([0, 0.05, 0.5, 0.5, 0.95, 1])
  return times(length, () => random.chance(probability))
}

/** The bitmap has junk after its last bit. */
export function loadBits(memory: GuardedMemory, random: Random, bits: readonly boolean[]): Address {
  return memory.input(packBits([...bits, ...drawBits(random, 7)].map(Number), 1))
}

/** Now and then no bitmap, which says that nothing is null. */
export function drawValidity(memory: GuardedMemory, random: Random, length: number): [boolean[], Address] {
  if (random.chance(0.3)) return [times(length, () => true), 0]
  const bits = drawBits(random, length)
  return [bits, loadBits(memory, random, bits)]
}

export function readBits(memory: GuardedMemory, address: Address, length: number): boolean[] {
  const bytes = memory.read(Uint8Array, address, Math.ceil(length / 8))
  return times(length, i => ((bytes[i >> 3] >> (i & 7)) & 1) === 1)
}

/** A character for each byte, so that `<` orders them as unsigned bytes. Many share a prefix of about a SIMD step. */
export function drawByteString(random: Random): string {
  const ending = times(random.between(0, 3), () => random.pick(['\0', 'a', '\x7f', '\x80', '\xff']))
  return 'p'.repeat(random.pick([0, 0, 6, 15, 16, 31])) + ending.join('')
}

export function loadStrings(
  memory: GuardedMemory,
  strings: readonly string[],
  encoding: 'latin1' | 'utf8' = 'latin1',
): [bytes: Address, offsets: Address] {
  const parts = strings.map(string => Buffer.from(string, encoding))
  return [memory.input(concat(parts)), memory.input(Int32Array.from(offsetsOf(parts.map(part => part.length))))]
}
