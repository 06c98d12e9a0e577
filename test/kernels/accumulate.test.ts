import { expect, test } from 'vitest'
import type { Address } from '../../src/wasm/kernels.js'
import { concat, littleEndian } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, kernels } from './guarded-memory.js'
import { offsetsOf } from './offsets.js'
import { drawByteString, drawValidity, loadStrings } from './operands.js'
import { type Random, times } from './random.js'

interface Rows {
  readonly count: number
  readonly groups: Address
  /** The rows of each group. */
  readonly members: number[][]
}

function drawRows(memory: GuardedMemory, random: Random): Rows {
  const [count, groupCount] = [random.size(300), random.pick([1, 1, 2, 7])]
  const groupOf = times(count, () => random.between(0, groupCount - 1))
  const members = times(groupCount, group => times(count, row => row).filter(row => groupOf[row] === group))
  return { count, members, groups: groupCount === 1 ? 0 : memory.input(Int32Array.from(groupOf)) }
}

test('countGroups adds the rows, and countNulls those that are null', () => {
  forGuardedSeeds(120, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    const [isValid, validity] = drawValidity(memory, random, count)
    if (groups === 0 || validity === 0) return
    const [all, nulls] = times(2, () => memory.mutable(BigUint64Array.from(members, () => 2n ** 32n - 1n)))
    kernels.countGroups(groups, members.length, count, all)
    kernels.countNulls(validity, groups, count, nulls)
    const added = (states: Address) =>
      memory.read(BigUint64Array, states, members.length).map(n => Number(n) - 2 ** 32 + 1)
    expect(added(all)).toEqual(members.map(rows => rows.length))
    expect(added(nulls)).toEqual(members.map(rows => rows.filter(row => !isValid[row]).length))
  })
})

test('addCounts and readCounts make a count of rows less nulls', () => {
  forGuardedSeeds(60, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    const given = random.chance(0.2) ? undefined : times(count, () => random.pick([0, 1, 7, 2 ** 40]))
    const rows = memory.input(BigInt64Array.from(members, ({ length }) => BigInt(length)))
    const [nulls, counts] = [memory.mutable(new BigInt64Array(members.length)), memory.output(8 * members.length)]
    kernels.addCounts(given ? memory.input(Float64Array.from(given)) : 0, groups, count, nulls)
    kernels.readCounts(rows, nulls, members.length, counts)
    expect(memory.read(Float64Array, counts, members.length)).toEqual(
      members.map(rows => rows.reduce((sum, row) => sum + (given?.[row] ?? 0), 0)),
    )
  })
})

const pack = (list: bigint[], bytes: number): Uint8Array =>
  concat(list.map(value => littleEndian(BigInt.asUintN(8 * bytes, value), bytes)))

function drawInteger(random: Random, bytes: number, signed: boolean): bigint {
  const drawByte = (): bigint => random.pick([random.bits(8), 0n, 0n, 0x80n, 0xffn, 0xffn])
  const bits = random.chance(0.2) ? -1n : times(bytes, drawByte).reduce((high, low) => (high << 8n) | low)
  return signed ? BigInt.asIntN(8 * bytes, bits) : BigInt.asUintN(8 * bytes, bits)
}

function expectSums(
  bytes: number,
  signed: boolean,
  stateBytes: number,
  add: (values: Address, groups: Address, count: number, states: Address, limit: number) => void,
): void {
  forGuardedSeeds(60, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    const values = times(count, () => drawInteger(random, bytes, signed))
    const before = members.map(() => drawInteger(random, stateBytes, true))
    const states = memory.mutable(pack(before, stateBytes))
    add(memory.input(pack(values, bytes)), groups, count, states, members.length)
    const sums = members.map((rows, group) => rows.reduce((sum, row) => sum + values[row], before[group]))
    memory.expectBytes(states, pack(sums, stateBytes))
  })
}

test.each([1, 2, 4, 8])('sumIntegers is exact for %i bytes', width => {
  for (const signed of [true, false])
    expectSums(width, signed, 16, (values, groups, count, states, limit) =>
      kernels.sumIntegers(values, width, signed, groups, limit, count, states),
    )
})

test.each([
  [2, 2],
  [2, 3],
  [3, 3],
  [4, 5],
])('sumWideIntegers adds %i words to %i', (words, stateWords) => {
  expectSums(8 * words, true, 8 * stateWords, (values, groups, count, states, limit) =>
    kernels.sumWideIntegers(values, words, groups, limit, count, states, stateWords),
  )
})

test.each([4, 8])('sumFloats keeps what rounding takes from sums of %i-byte floats', width => {
  forGuardedSeeds(100, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    // Whole numbers, so that bigints give the exact sum, and far enough apart for a plain sum to lose the small ones.
    const values = times(count, () => random.between(-999, 999) * random.pick([1, 2 ** 30, 2 ** 60]))
    const source = memory.input(width === 4 ? Float32Array.from(values) : Float64Array.from(values))
    const states = memory.mutable(new Float64Array(2 * members.length))
    for (const _ of ['first batch', 'second batch'])
      kernels.sumFloats(source, width, groups, members.length, count, states)
    const parts = memory.read(Float64Array, states, 2 * members.length).map(BigInt)
    expect(members.map((_, group) => parts[2 * group] + parts[2 * group + 1])).toEqual(
      members.map(rows => 2n * rows.reduce((sum, row) => sum + BigInt(values[row]), 0n)),
    )
  })
})

test('mergeFloatSums adds sums and their errors', () => {
  forGuardedSeeds(60, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    const parts = times(count, () => [random.between(-999, 999) * random.pick([1, 2 ** 60]), random.between(-9, 9)])
    const states = memory.mutable(new Float64Array(2 * members.length))
    kernels.mergeFloatSums(memory.input(Float64Array.from(parts.flat())), groups, count, states)
    const merged = memory.read(Float64Array, states, 2 * members.length).map(BigInt)
    expect(members.map((_, group) => merged[2 * group] + merged[2 * group + 1])).toEqual(
      members.map(rows => rows.flatMap(row => parts[row]).reduce((sum, part) => sum + BigInt(part), 0n)),
    )
  })
})

const [LEAST, GREATEST] = [-(2n ** 63n), 2n ** 63n - 1n]

test.each([
  ['least', GREATEST, (a: bigint, b: bigint) => (a < b ? a : b)],
  ['greatest', LEAST, (a: bigint, b: bigint) => (a > b ? a : b)],
])("extremeWords keeps each group's %s key", (_, flip, choose) => {
  forGuardedSeeds(80, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    const [isValid, validity] = drawValidity(memory, random, count)
    const drawKey = (): bigint => (random.chance(0.03) ? random.pick([LEAST, GREATEST]) : random.bits(64) + LEAST)
    const keys = times(count, drawKey)
    const states = memory.mutable(new BigInt64Array(members.length))
    kernels.extremeWords(memory.input(BigInt64Array.from(keys)), flip, validity, groups, count, states)
    expect(memory.read(BigInt64Array, states, members.length).map(state => state ^ flip)).toEqual(
      members.map(rows => rows.flatMap(row => (isValid[row] ? keys[row] : [])).reduce(choose, flip)),
    )
  })
})

test.each([-1, 1])("extremeBytes keeps each group's best key in direction %i, and stops for room", direction => {
  forGuardedSeeds(100, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    const [isValid, validity] = drawValidity(memory, random, count)
    const entries = times(count, () => drawByteString(random))
    const indices = random.chance(0.5) ? times(count, () => random.between(0, count - 1)) : undefined
    const keys = indices?.map(index => entries[index]) ?? entries
    const given = [...loadStrings(memory, entries), indices ? memory.input(Int32Array.from(indices)) : 0] as const
    const states = memory.mutable(new Int32Array(7 * members.length))
    let bytes = memory.mutable(Uint32Array.of(4))
    for (let done = 0, capacity = 4; ; capacity += 20) {
      done = kernels.extremeBytes(...given, direction, validity, groups, done, count, states, bytes, capacity)
      expect(memory.read(Uint32Array, bytes, 1)[0]).toBeLessThanOrEqual(capacity)
      if (done === count) break
      bytes = memory.mutable(memory.read(Uint8Array, bytes, capacity), capacity + 20)
    }

    const sorted = members.map(rows => rows.flatMap(row => (isValid[row] ? keys[row] : [])).sort())
    const bests = sorted.map(list => list.at(direction < 0 ? 0 : -1) ?? '')
    const offsets = memory.output(4 * members.length + 4)
    const packed = memory.output(kernels.measureExtremes(states, members.length, offsets))
    kernels.copyExtremes(states, members.length, bytes, packed)
    expect(memory.read(Int32Array, offsets, members.length + 1)).toEqual(offsetsOf(bests.map(key => key.length)))
    memory.expectBytes(packed, Buffer.from(bests.join(''), 'latin1'))
  })
})
