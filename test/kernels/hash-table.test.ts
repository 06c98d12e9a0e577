import { expect, test } from 'vitest'
import { concat, littleEndian } from '../support/writer/index.js'
import { forGuardedSeeds, kernels } from './guarded-memory.js'
import { drawByteString, drawValidity, loadStrings } from './operands.js'
import { times } from './random.js'

test.each(['words', 'bytes'])('internKeys numbers %s as they first appear, and stops for room', kind => {
  forGuardedSeeds(120, (memory, random) => {
    const areWords = kind === 'words'
    const drawKey = () => (areWords ? Buffer.from(random.bytes(8)).toString('latin1') : drawByteString(random))
    const pool = ['\0'.repeat(8), ...times(random.size(40), drawKey)]
    const keys = times(random.size(600), () => random.pick(pool))
    const picks = random.chance(0.5) ? keys.map(() => random.between(0, keys.length - 1)) : undefined
    const picked = picks?.map(pick => keys[pick]) ?? keys
    const [isValid, validity] = drawValidity(memory, random, keys.length)
    const distinct = [...new Set(picked.filter((_, i) => isValid[i]))]
    const nullKey = areWords ? pool[0] : ''
    const allBytes = nullKey + distinct.join('')

    const [bytes, stringOffsets] = loadStrings(memory, keys)
    const [offsets, pickList] = [areWords ? 0 : stringOffsets, picks ? memory.input(Int32Array.from(picks)) : 0]
    const ids = memory.output(4 * keys.length)

    const known = memory.mutable(Buffer.from(nullKey, 'latin1'), allBytes.length)
    const knownOffsets = memory.mutable(new Int32Array(2), 4 * distinct.length + 8)
    const knownHashes = memory.output(4 * distinct.length + 4)
    let count = 1
    for (let done = 0, round = 1; done < keys.length; round++) {
      // As small as it may be, so that probes collide and wrap around.
      const capacity = Math.min(5 * round, distinct.length + 1)
      const bits = Math.ceil(Math.log2(capacity + 1))
      const byteCapacity = Math.min(70 * round, allBytes.length)
      const regions = [memory.output(4 << bits), knownHashes, known, knownOffsets]
      const table = memory.mutable(Uint32Array.of(count, capacity, bits, ...regions, byteCapacity, 0))
      kernels.rebuildSlots(table)
      done = kernels.internKeys(table, bytes, offsets, validity, pickList, done, keys.length, ids)
      count = memory.read(Uint32Array, table, 1)[0]
      expect(count).toBeLessThanOrEqual(capacity)
      if (!areWords) expect(memory.read(Int32Array, knownOffsets, count + 1)[count]).toBeLessThanOrEqual(byteCapacity)
    }
    expect(memory.read(Int32Array, ids, keys.length)).toEqual(
      picked.map((key, i) => (isValid[i] ? distinct.indexOf(key) + 1 : 0)),
    )
    memory.expectBytes(known, Buffer.from(allBytes, 'latin1'))
  })
})

test.each([1, 2, 4, 8])('integerCodes takes values of %i bytes, and tells how many bits they need', width => {
  forGuardedSeeds(60, (memory, random) => {
    const bits = random.between(1, 8 * width)
    const values = times(random.size(40), () => random.bits(random.chance(0.1) ? bits : 1))
    const codes = memory.output(4 * values.length)
    const source = memory.input(concat(values.map(value => littleEndian(value, width))))
    const union = values.reduce((a, b) => a | b, 0n)
    expect(kernels.integerCodes(source, width, values.length, codes)).toBe(union ? union.toString(2).length : 0)
    expect(memory.read(Uint32Array, codes, values.length)).toEqual(values.map(value => Number(value % 2n ** 32n)))
  })
})

test('pairCodes and pairKeys join two lists', () => {
  forGuardedSeeds(40, (memory, random) => {
    const count = random.size(100)
    const [first, second] = times(2, () => times(count, () => random.between(0, 127)))
    const lists = [memory.input(Int32Array.from(first)), memory.input(Int32Array.from(second))] as const
    const [codes, keys] = [memory.output(4 * count), memory.output(8 * count)]
    kernels.pairCodes(...lists, 7, count, codes)
    kernels.pairKeys(...lists, count, keys)
    expect(memory.read(Int32Array, codes, count)).toEqual(first.map((id, i) => 128 * id + second[i]))
    expect(memory.read(Int32Array, keys, 2 * count)).toEqual(first.flatMap((id, i) => [id, second[i]]))
  })
})

test('listNewCodes finds the first row of each, and recallIds then gives what rememberIds was told', () => {
  forGuardedSeeds(120, (memory, random) => {
    const idOf = (code: number): number => 100 + code
    const isKnown = times(random.between(1, 20), () => random.chance(0.7))
    const codes = times(random.size(100), () => random.between(0, isKnown.length - 1))
    const [isValid, validity] = drawValidity(memory, random, codes.length)
    const known = memory.mutable(Int32Array.from(isKnown, (is, code) => (is ? idOf(code) : 0)))
    const [given, ids, rows] = [
      memory.input(Int32Array.from(codes)),
      ...times(2, () => memory.output(4 * codes.length)),
    ]
    const recall = (): number => kernels.recallIds(known, given, validity, codes.length, ids)

    const fresh = [...new Set(codes.filter((code, row) => isValid[row] && !isKnown[code]))]
    expect(recall()).toBe(Number(fresh.length === 0))
    expect(
      memory.read(Int32Array, rows, kernels.listNewCodes(known, given, validity, codes.length, ids, rows)),
    ).toEqual(fresh.map(code => codes.findIndex((each, row) => each === code && isValid[row])))
    const told = [memory.input(Int32Array.from(fresh)), memory.input(Int32Array.from(fresh, idOf))] as const
    kernels.rememberIds(known, ...told, fresh.length)
    expect(recall()).toBe(1)
    expect(memory.read(Int32Array, ids, codes.length)).toEqual(
      codes.map((code, row) => (isValid[row] ? idOf(code) : 0)),
    )
  })
})
