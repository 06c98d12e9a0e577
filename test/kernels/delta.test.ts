import { expect, test } from 'vitest'
import { type Address, DECODER_STATE_BYTES } from '../../src/wasm/kernels.js'
import { packBits, varint, zigzag } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { type Random, times } from './random.js'

const LAYOUTS = [
  { blockSize: 128, miniblocks: 4 },
  { blockSize: 128, miniblocks: 1 },
  { blockSize: 256, miniblocks: 8 },
  { blockSize: 384, miniblocks: 1 },
]

interface Sequence {
  bytes: number[]
  /** Not wrapped. */
  values: bigint[]
  /** The bytes at the end that hold no part of a value. */
  padding: number
}

/** Draws the encoded form, with junk wherever readers must accept it, and sums it as the specification says. */
function drawSequence(random: Random, drawWidth: () => number, total = random.size(500)): Sequence {
  const { blockSize, miniblocks } = random.pick(LAYOUTS)
  const drawSigned = (): bigint => BigInt.asIntN(64, random.pick([random.bits(64), random.bits(8) - 128n, 1n << 63n]))
  const values = [drawSigned()]
  const bytes = [...varint(blockSize), ...varint(miniblocks), ...varint(total), ...zigzag(values[0])]
  let padding = 0
  while (values.length < total) {
    const minDelta = drawSigned()
    const used = Math.ceil(((total - values.length) * miniblocks) / blockSize)
    const widths = times(miniblocks, i => (i < used ? drawWidth() : random.between(0, 255)))
    bytes.push(...zigzag(minDelta), ...widths)
    for (const width of widths.slice(0, used)) {
      const deltas = times(blockSize / miniblocks, () => random.bits(width))
      bytes.push(...packBits(deltas, width))
      for (const delta of deltas) values.push(values[values.length - 1] + minDelta + delta)
      padding = Math.floor(((values.length - total) * width) / 8)
    }
  }
  return { bytes, values: values.slice(0, total), padding }
}

function open(memory: GuardedMemory, bytes: Uint8Array | number[]): { state: Address; source: Address; ok: boolean } {
  const [state, source] = [memory.output(DECODER_STATE_BYTES), memory.input(bytes)]
  return { state, source, ok: kernels.deltaOpen(state, source, bytes.length) === 1 }
}

function read(memory: GuardedMemory, state: Address, count: number, bits = 64): bigint[] | undefined {
  const target = memory.output((count * bits) / 8)
  if (!kernels.deltaRead(state, target, bits / 8, count)) return undefined
  return bits === 64 ? memory.read(BigInt64Array, target, count) : memory.read(Int32Array, target, count).map(BigInt)
}

const wrapped = (values: readonly bigint[], bits = 64): bigint[] => values.map(value => BigInt.asIntN(bits, value))

test("reads the specification's examples", () => {
  guarded(memory => {
    expect(read(memory, open(memory, [8, 1, 5, 2, 2, 0]).state, 5)).toEqual([1n, 2n, 3n, 4n, 5n])
    const second = open(memory, [8, 1, 8, 14, 3, 2, 0b11000000, 0b00111111])
    expect(read(memory, second.state, 8, 32)).toEqual([7n, 5n, 3n, 1n, 2n, 3n, 4n, 5n])
  })
})

test('sums deltas of every width from 0 to 64, wrapping around', () => {
  for (let width = 0; width <= 64; width++) {
    forGuardedSeeds(2, (memory, random) => {
      const { bytes, values } = drawSequence(random, () => width, 100)
      for (const bits of [32, 64]) {
        expect(read(memory, open(memory, bytes).state, 100, bits), `width ${width}`).toEqual(wrapped(values, bits))
      }
    })
  }
})

test('resumes after steps of any size, finds its end from each, and then has no more', () => {
  forGuardedSeeds(200, (memory, random) => {
    const bits = random.pick([32, 64])
    const { bytes, values } = drawSequence(random, () => random.between(0, bits))
    const { state, source, ok } = open(memory, [...bytes, ...random.bytes(random.size(20))])
    expect(ok).toBe(true)
    for (const step of [0, ...random.steps(values.length)]) {
      expect(read(memory, state, step, bits)).toEqual(wrapped(values.splice(0, step), bits))
      expect(kernels.deltaEnd(state)).toBe(source + bytes.length)
    }
    expect(read(memory, state, 1, bits)).toBeUndefined()
  })
})

test('the last miniblock may lack its padding, but no part of a value', () => {
  forGuardedSeeds(100, (memory, random) => {
    const { bytes, values, padding } = drawSequence(random, () => random.between(1, 64), 2 + random.size(200))
    const unpadded = bytes.slice(0, bytes.length - padding)
    expect(read(memory, open(memory, unpadded).state, values.length)).toEqual(wrapped(values))
    const { state } = open(memory, unpadded.slice(0, -1))
    expect(kernels.deltaEnd(state)).toBe(0)
    expect(read(memory, state, values.length)).toBeUndefined()
  })
})

test.each([
  ['no bytes', []],
  ['no first value', [128, 1, 4, 1]],
  ['a block size of 0', [0, 4, 1, 0]],
  ['no miniblocks', [128, 1, 0, 1, 0]],
  ['miniblocks that do not divide the block', [128, 1, 3, 1, 0]],
  ['a block size past 31 bits', [...varint(2 ** 32 + 128), 4, 1, 0]],
  ['a count past 31 bits', [128, 1, 4, ...varint(2 ** 32 + 1), 0]],
])('refuses a header with %s', (_, bytes) => {
  guarded(memory => expect(open(memory, bytes).ok).toBe(false))
})

test.each([
  ['is missing', []],
  ['lacks some widths', [0, 0, 0]],
  ['has a width of 65', [0, 65, 0, 0, 0, ...times(260, () => 0)]],
])('refuses a block that %s', (_, block) => {
  guarded(memory => {
    const { state } = open(memory, [128, 1, 4, 2, 0, ...block])
    expect(kernels.deltaEnd(state)).toBe(0)
    expect(read(memory, state, 2)).toBeUndefined()
  })
})

test('a damaged sequence never traps, and never ends outside its bytes', () => {
  forGuardedSeeds(400, (memory, random) => {
    const { bytes, values } = drawSequence(random, () => random.size(64))
    const damaged = random.damage(bytes)
    const { state, source, ok } = open(memory, damaged)
    if (!ok) return
    const end = kernels.deltaEnd(state)
    read(memory, state, values.length)
    expect(end === 0 || (end > source && end <= source + damaged.length)).toBe(true)
  })
})
