import { expect, test } from 'vitest'
import type { Address } from '../../src/wasm/kernels.js'
import { concat, littleEndian } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, kernels } from './guarded-memory.js'
import { drawByteString, drawValidity, loadStrings } from './operands.js'
import { type Random, times } from './random.js'

interface Rows {
  readonly count: number
  readonly groups: Address
  /** The rows of each group. */
  readonly members: number[][]
}

function drawRows(memory: GuardedMemory, random: Random): Rows {
  const [count, groupCount] = [random.size(100), random.pick([1, 1, 2, 7])]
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
    kernels.countGroups(groups, count, all)
    kernels.countNulls(validity, groups, count, nulls)
    const added = (states: Address) =>
      memory.read(BigUint64Array, states, members.length).map(n => Number(n) - 2 ** 32 + 1)
    expect(added(all)).toEqual(members.map(rows => rows.length))
    expect(added(nulls)).toEqual(members.map(rows => rows.filter(row => !isValid[row]).length))
  })
})

test.each([
  [1, true],
  [1, false],
  [2, true],
  [4, true],
])('sumIntegers is exact for %i words (signed: %s)', (words, signed) => {
  forGuardedSeeds(80, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    const drawWord = (): bigint => random.pick([random.bits(64), 0n, 1n, 2n ** 63n, 2n ** 64n - 1n])
    const drawBits = (): bigint => times(words, drawWord).reduce((high, low) => (high << 64n) | low)
    const drawValue = (): bigint => (signed ? BigInt.asIntN(64 * words, drawBits()) : drawBits())
    const [values, before] = [times(count, drawValue), members.map(drawValue)]
    const pack = (list: bigint[], width: number): Uint8Array =>
      concat(list.map(value => littleEndian(value, 8 * width)))
    const states = memory.mutable(pack(before, words + 1))
    kernels.sumIntegers(memory.input(pack(values, words)), words, signed, groups, count, states)
    const sums = members.map((rows, group) => rows.reduce((sum, row) => sum + values[row], before[group]))
    memory.expectBytes(states, pack(sums, words + 1))
  })
})

test.each([4, 8])('sumFloats keeps what rounding takes from sums of %i-byte floats', width => {
  forGuardedSeeds(100, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    // Whole numbers, so that bigints give the exact sum, and far enough apart for a plain sum to lose the small ones.
    const values = times(count, () => random.between(-999, 999) * random.pick([1, 2 ** 30, 2 ** 60]))
    const source = memory.input(width === 4 ? Float32Array.from(values) : Float64Array.from(values))
    const states = memory.mutable(new Float64Array(2 * members.length))
    for (const _ of ['first batch', 'second batch']) kernels.sumFloats(source, width, groups, count, states)
    const parts = memory.read(Float64Array, states, 2 * members.length).map(BigInt)
    expect(members.map((_, group) => parts[2 * group] + parts[2 * group + 1])).toEqual(
      members.map(rows => 2n * rows.reduce((sum, row) => sum + BigInt(values[row]), 0n)),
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

test.each([-1, 1])("extremeByteRows finds each group's best row in direction %i", direction => {
  forGuardedSeeds(80, (memory, random) => {
    const { count, groups, members } = drawRows(memory, random)
    const [isValid, validity] = drawValidity(memory, random, count)
    const keys = times(count, () => drawByteString(random))
    const [bestRows, touched] = [memory.mutable(new Int32Array(members.length)), memory.output(4 * members.length)]
    const rows = [validity, groups, count] as const
    const touchedCount = kernels.extremeByteRows(...loadStrings(memory, keys), direction, ...rows, bestRows, touched)
    const sorted = members.map(rows => rows.flatMap(row => (isValid[row] ? keys[row] : [])).sort())
    expect(memory.read(Int32Array, bestRows, members.length).map(row => keys[row - 1])).toEqual(
      sorted.map(list => list.at(direction < 0 ? 0 : -1)),
    )
    expect(memory.read(Int32Array, touched, touchedCount).sort()).toEqual(
      sorted.flatMap((list, group) => (list.length > 0 ? group : [])),
    )
  })
})
