import { expect, test } from 'vitest'
import { blockMask, utf8, xxHash64 } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { Random } from './random.js'

const hashOf = (memory: GuardedMemory, bytes: Uint8Array): bigint =>
  BigInt.asUintN(64, kernels.xxHash64(memory.input(bytes), bytes.length))

test.each([
  ['', 0xef46db3751d8e999n],
  ['abc', 0x44bc2cf5ad770999n],
  ['Nobody inspects the spammish repetition', 0xfbcea83c8a378bf1n],
])('xxHash64 of %j is the published value', (text, hash) => {
  guarded(memory => expect(hashOf(memory, utf8(text))).toBe(hash))
})

test('xxHash64 agrees with the reference at each length', () => {
  const random = new Random(1)
  for (let length = 0; length <= 130; length++) {
    const bytes = random.bytes(length)
    guarded(memory => expect(hashOf(memory, bytes), `${length} bytes`).toBe(xxHash64(bytes)), random)
  }
})

test('bloomBlockHas needs all eight bits of a hash, and no other', () => {
  forGuardedSeeds(50, (memory, random) => {
    const hashLow = random.uint32() | 0
    const mask = blockMask(hashLow)
    const has = (words: number[]): number => kernels.bloomBlockHas(memory.input(Uint32Array.from(words)), hashLow)
    expect(has(mask)).toBe(1)
    for (const lacking of mask.keys()) expect(has(mask.map((bit, i) => (i === lacking ? ~bit : -1)))).toBe(0)
  })
})
