import { expect, test } from 'vitest'
import { isLike } from '../support/like.js'
import { utf8 } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { drawByteString, loadStrings, readBits } from './operands.js'
import { type Random, times } from './random.js'

const isInSet = <Key>(key: Key, bounds: readonly Key[], isList: boolean): boolean =>
  isList ? bounds.includes(key) : bounds.filter(bound => bound <= key).length % 2 === 1

function indexOf(memory: GuardedMemory, random: Random, words: number, count: number): number {
  const cells = 2 + random.size(100)
  const index = memory.output(20 + 4 * cells)
  kernels.indexWords(words, count, cells, index)
  return index
}

test.each([false, true])('matchWords flips at each bound, or finds it in a list: %s', isList => {
  forGuardedSeeds(300, (memory, random) => {
    const drawWord = (): bigint =>
      random.pick([BigInt(random.between(-9, 9)), BigInt.asIntN(64, random.bits(64)), -(2n ** 63n), 2n ** 63n - 1n])
    const bounds = BigInt64Array.from(new Set(times(1 + random.size(40), drawWord))).sort()
    const keys = times(random.size(100), drawWord)
    const target = memory.output(Math.ceil(keys.length / 8))
    kernels.matchWords(
      memory.input(BigInt64Array.from(keys)),
      keys.length,
      indexOf(memory, random, memory.input(bounds), bounds.length),
      isList,
      target,
    )
    expect(readBits(memory, target, keys.length)).toEqual(keys.map(key => isInSet(key, [...bounds], isList)))
  })
})

test.each([false, true])('so does matchBytes, in the order of unsigned bytes: %s', isList => {
  forGuardedSeeds(500, (memory, random) => {
    const stem = random.chance(0.5) ? drawByteString(random) : ''
    const drawKey = () =>
      stem.slice(0, random.chance(0.1) ? random.size(stem.length) : undefined) + drawByteString(random)
    const bounds = [...new Set(times(1 + random.size(40), drawKey))].sort()
    const keys = times(random.size(100), () => (random.chance(0.2) ? random.pick(bounds) : drawKey()))
    const target = memory.output(Math.ceil(keys.length / 8))
    const [packed, words] = [loadStrings(memory, bounds), memory.output(8 * bounds.length)]
    const shared = kernels.abbreviateBounds(...packed, bounds.length, words)
    const index = indexOf(memory, random, words, bounds.length)
    kernels.matchBytes(...loadStrings(memory, keys), keys.length, ...packed, shared, index, isList, target)
    expect(readBits(memory, target, keys.length)).toEqual(keys.map(key => isInSet(key, bounds, isList)))
  })
})

function matchLike(memory: GuardedMemory, texts: readonly string[], pattern: string): boolean[] {
  const [bytes, target] = [utf8(pattern), memory.output(Math.ceil(texts.length / 8))]
  for (const [i, byte] of bytes.entries()) bytes[i] = { 37: 0xff, 95: 0xfe }[byte] ?? byte
  kernels.matchLike(...loadStrings(memory, texts, 'utf8'), texts.length, memory.input(bytes), bytes.length, target)
  return readBits(memory, target, texts.length)
}

test('matchLike agrees with a regular expression', () => {
  forGuardedSeeds(300, (memory, random) => {
    const letters = ['a', random.pick(['b', '\\', '%', '_', '\n']), random.pick(['é', '€', '😀']), 'è']
    const drawText = (units: readonly string[]): string =>
      times(random.between(0, 5), () => random.pick(units)).join('')
    const pattern = drawText([...letters, '%', '%', '%', '_', '_'])
    const texts = times(random.size(60), () => drawText(letters))
    expect(matchLike(memory, texts, pattern), pattern).toEqual(texts.map(text => isLike(text, pattern)))
  })
})

test('matchLike finds literals anywhere in long texts, and never across two', () => {
  forGuardedSeeds(600, (memory, random) => {
    const drawText = (most: number) => times(random.size(most), () => random.pick(['a', 'a', 'b', 'é'])).join('')
    const texts = times(random.size(40), () => drawText(60))
    const joined = [...texts.join('')]
    const drawLiteral = () => {
      const start = random.between(0, joined.length)
      return joined.slice(start, start + 1 + random.size(20)).join('')
    }
    const parts = times(random.between(1, 3), () => drawLiteral() + random.pick(['', '', '_']))
    const pattern = random.pick(['%', '%', '']) + parts.join('%') + random.pick(['%', '%', ''])
    expect(matchLike(memory, texts, pattern), pattern).toEqual(texts.map(text => isLike(text, pattern)))
  })
})

test('matchLike finishes a pattern that takes a backtracking matcher exponential time', () => {
  const text = 'a'.repeat(2000)
  guarded(memory => expect(matchLike(memory, [text, `${text}b`], `${'%a'.repeat(50)}b`)).toEqual([false, true]))
})
