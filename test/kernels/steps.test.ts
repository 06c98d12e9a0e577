// Decompression a part at a time.

import { expect, test } from 'vitest'
import { STEP_STATE_BYTES } from '../../src/codec/steps.js'
import type { Address } from '../../src/wasm/kernels.js'
import { concat, littleEndian, varint } from '../support/writer/index.js'
import { windowedFrame } from '../support/zstd-frames.js'
import { KINDS } from './compressible.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { type Random, times } from './random.js'
import { drawBlock, drawShortPairs } from './snappy-blocks.js'

const ZSTD_BLOCK_BYTES = 128 << 10
const MAGIC = [0x28, 0xb5, 0x2f, 0xfd]

function streamOf(memory: GuardedMemory, packed: Uint8Array | number[], capacity: number) {
  const [source, target] = [memory.input(packed), memory.output(capacity)]
  const state = memory.mutable(Uint32Array.of(source, target), STEP_STATE_BYTES)
  const position = (): Address[] => memory.read(Uint32Array, state, 2)
  return { state, source, target, sourceEnd: source + packed.length, targetEnd: target + capacity, position }
}

/** Gives a stream a little more input and room each time. Returns whether the input is used up. */
function stepper(
  stream: ReturnType<typeof streamOf>,
  step: typeof kernels.snappyStep,
  random: Random,
  most: number,
): () => boolean {
  let [sourceEnd, outputEnd] = stream.position()
  return () => {
    sourceEnd = Math.min(stream.sourceEnd, sourceEnd + random.size(most))
    outputEnd = Math.min(stream.targetEnd, outputEnd + random.size(2 * most))
    expect(step(stream.state, sourceEnd, stream.target, outputEnd)).toBe(1)
    const [source, output] = stream.position()
    expect(source <= sourceEnd && output <= outputEnd, 'stays within both ranges').toBe(true)
    const hasAll = sourceEnd === stream.sourceEnd && outputEnd === stream.targetEnd
    if (hasAll) expect(source).toBe(sourceEnd)
    return source === stream.sourceEnd
  }
}

function interleave(steppers: readonly (() => boolean)[]): void {
  for (let left = steppers; left.length > 0; ) left = left.filter(step => !step())
}

test('two Snappy blocks take turns, with input and room that end anywhere', () => {
  forGuardedSeeds(60, (memory, random) => {
    const blocks = times(2, () => random.pick([drawBlock, drawShortPairs])(random))
    const streams = blocks.map(({ block, plain }) => streamOf(memory, block, plain.length))
    expect(streams.map(({ state, sourceEnd }) => kernels.snappyOpen(state, sourceEnd))).toEqual(
      blocks.map(({ plain }) => plain.length),
    )
    interleave(streams.map(stream => stepper(stream, kernels.snappyStep, random, 3000)))
    for (const [i, { target, targetEnd, position }] of streams.entries()) {
      expect(position()[1]).toBe(targetEnd)
      memory.expectBytes(target, blocks[i].plain)
    }
  })
})

test.each([
  [[], -1],
  [[0x80], -1],
  [[0x80, 0x80, 0x80, 0x80, 0x80, 0], -1],
  [varint(2 ** 32 - 1), 2 ** 32 - 1],
])('the Snappy header %j declares %i', (header, size) => {
  guarded(memory => {
    const { state, sourceEnd } = streamOf(memory, header, 0)
    expect(kernels.snappyOpen(state, sourceEnd)).toBe(size)
  })
})

test.each([0, 100])('a Snappy copy may start at the window but not before, with %i more tokens', more => {
  const tokens = [59 << 2, ...times(60, i => i), (7 << 2) | 2, 60, 0, ...times(more, () => [0, 9]).flat()]
  guarded(memory => {
    const outcomes = [0, 1].map(lost => {
      const { state, sourceEnd, target, targetEnd } = streamOf(memory, tokens, 2000)
      return kernels.snappyStep(state, sourceEnd, target + lost, targetEnd)
    })
    expect(outcomes).toEqual([1, 0])
  })
})

test('two Zstandard frames take turns, each with its own tables and distances', () => {
  forGuardedSeeds(10, (memory, random) => {
    const plains = times(2, () => concat(times(2, () => random.pick(KINDS)(random, random.between(150_000, 300_000)))))
    const streams = plains.map(plain =>
      streamOf(memory, windowedFrame(plain, random.pick([1, 3, 7])), plain.length + ZSTD_BLOCK_BYTES),
    )
    for (const [i, { state, sourceEnd }] of streams.entries()) {
      expect(kernels.zstdOpen(state, sourceEnd, plains[i].length)).toBeGreaterThanOrEqual(ZSTD_BLOCK_BYTES)
    }
    interleave(streams.map(stream => stepper(stream, kernels.zstdStep, random, 100_000)))
    for (const [i, { target, position }] of streams.entries()) {
      expect(position()[1] - target).toBe(plains[i].length)
      memory.expectBytes(target, plains[i])
    }
  })
})

test('steps through a damaged Zstandard frame stay within their ranges', () => {
  let refused = 0
  forGuardedSeeds(200, (memory, random) => {
    const frame = windowedFrame(random.pick(KINDS)(random, 3000), 3)
    const damaged = concat([frame.subarray(0, 6), random.damage(frame.subarray(6))])
    const { state, sourceEnd, target, targetEnd, position } = streamOf(memory, damaged, ZSTD_BLOCK_BYTES)
    expect(kernels.zstdOpen(state, sourceEnd, 3000)).toBe(128 << 10)
    if (kernels.zstdStep(state, sourceEnd, target, targetEnd)) expect(position()[1]).toBeLessThanOrEqual(targetEnd)
    else refused++
  })
  expect(refused).toBeGreaterThan(20)
})

test.each([
  ['the smallest window', [MAGIC, [0, 0]], 1024],
  ['a window with a mantissa', [MAGIC, [0, (10 << 3) | 3]], (1 << 20) + 3 * (1 << 17)],
  ['the right size', [MAGIC, [0x80, 0], littleEndian(5000, 4)], 1024],
  ['another size', [MAGIC, [0x80, 0], littleEndian(5001, 4)], -1],
  ['a single segment', [MAGIC, [0xa0], littleEndian(5000, 4)], -1],
  ['a checksum', [MAGIC, [0x04, 0]], -1],
  ['a dictionary', [MAGIC, [0x01, 0, 7]], -1],
  ['a cut header', [MAGIC, [0x80, 0, 0x88]], -1],
  ['a skippable magic', [littleEndian(0x184d2a50, 4), littleEndian(0, 4)], -1],
])('opening a Zstandard frame with %s', (_, parts, window) => {
  guarded(memory => {
    const { state, sourceEnd } = streamOf(memory, concat(parts), 0)
    expect(kernels.zstdOpen(state, sourceEnd, 5000)).toBe(window)
  })
})
