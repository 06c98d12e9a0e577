// `IN` with lists that are sorted by words, and long enough for a hash table.

import { describe, expect, test } from 'vitest'
import { complement, keyListOf, overlap, sortedBounds } from '../../src/expr/key-set.js'
import { keyAt, packByteKeys } from '../../src/expr/keys.js'
import { keyOfText } from '../../src/expr/literal.js'
import { isIn, notIn, open } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { Random, times } from '../kernels/random.js'

test.each(['', 'https://', 'x'.repeat(300)])('strings after %.10s are listed once each, in order', stem => {
  const random = new Random(7)
  const keys = times(5000, () => stem + times(random.size(12), () => random.pick(['\0', 'a', '\xff'])).join(''))
  const bounds = sortedBounds(keyListOf(keys, key => key, 'bytes'))
  expect(times(bounds.length, i => keyAt(bounds, i))).toEqual([...new Set(keys)].sort())
})

test.each([0, 1, 3000])('%i keys are packed a byte to each character, wherever one is not ASCII', count => {
  for (const odd of [-1, 0, 700, count - 1]) {
    const keys = times(count, i => (i === odd ? 'a\x80' : i % 9 === 4 ? null : 'key'.repeat(i === 50 ? 9000 : i % 7)))
    const { values, offsets } = packByteKeys(keys)
    expect(Buffer.from(values).equals(Buffer.from(keys.join(''), 'latin1'))).toBe(true)
    expect(keys.map((_, i) => offsets[i + 1] - offsets[i])).toEqual(keys.map(key => key?.length ?? 0))
  }
})

test.each(['', '%41 + %u00e9\n', '\0\x7f\x80é', '\ufeff€%C3%A9', '😀'])('the key of %j is its UTF-8', text => {
  expect(keyOfText(text)).toBe(Buffer.from(text).toString('latin1'))
  expect(keyOfText(`${text}\ud83d`)).toBeUndefined()
})

test('a long list of strings judges each range as a look at all of them does', () => {
  const random = new Random(7)
  const keyOf = (n: number) => `key ${String(n).padStart(7, '0')}`
  const numbers = times(60_000, () => random.between(1000, 300_000))
  const [list, set] = [keyListOf(numbers, keyOf, 'bytes'), new Set(numbers)]
  for (let i = 0; i < 2000; i++) {
    const [least, width] = [random.between(0, 310_000), random.pick([0, 3, 500])]
    const isMet = times(width + 1, step => least + step).some(n => set.has(n))
    const verdicts = [list, complement(list)].map(some => overlap(some, keyOf(least), keyOf(least + width)))
    expect(verdicts).toEqual(isMet ? (width > 0 ? ['some', 'some'] : ['all', 'none']) : ['none', 'all'])
  }
})

describe('a list of 100,000 values', async () => {
  const random = new Random(7)
  const valuesOf = (n: number) => ({ big: BigInt(n) * 977n, double: n / 8, text: `é/${n}`, few: `v${n % 50}` })
  const numbers = times(20_000, () => (random.chance(0.1) ? null : random.between(-200_000, 200_000)))
  const listed = times(100_000, () => random.between(-150_000, 150_000))
  const rows = numbers.map((n, id) => ({ id, ...(n !== null && valuesOf(n)) }))
  const file = await open(await writeBytes(rows, { rowGroupRows: 3000 }))

  test.each(['big', 'double', 'text'] as const)('of %s passes the rows that a Set does', async column => {
    const values = listed.map(n => valuesOf(n)[column])
    const set = new Set(listed)
    for (const [filter, isWanted] of [
      [isIn(column, values), true],
      [notIn(column, values), false],
    ] as const) {
      const found = await file.scan().where(filter).select('id').toArray()
      expect(found).toEqual(numbers.flatMap((n, id) => (n !== null && set.has(n) === isWanted ? { id } : [])))
    }
  })

  test("tests a dictionary's entries", async () => {
    const values = listed.map(n => `v${2 * n}`)
    const set = new Set(values)
    const found = await file.scan().where(isIn('few', values)).select('id').toArray()
    expect(found).toEqual(numbers.flatMap((n, id) => (n !== null && set.has(valuesOf(n).few) ? { id } : [])))
  })

  test('finds rows by their numbers', async () => {
    const numbered = await open(await writeBytes(rows, { rowGroupRows: 3000 }), { rowNumberColumn: 'row' })
    const set = new Set(listed)
    const found = await numbered.scan().where(notIn('row', listed)).select('id').toArray()
    expect(found).toEqual(rows.flatMap(({ id }) => (set.has(id) ? [] : { id })))
  })
})
