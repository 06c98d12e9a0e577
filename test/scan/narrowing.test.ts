// Columns that a filter tests are narrowed where they lie, and those of which only the nulls matter are not decoded.

import { describe, expect, it } from 'vitest'
import { CorruptFileError, count, open } from '../../src/index.js'
import { Random, times } from '../kernels/random.js'
import { fileOf } from '../support/one-column.js'
import * as w from '../support/writer/index.js'

describe.each([undefined, 'RLE_DICTIONARY' as const])(
  'tested columns that are also given, with dictionaries: %s',
  dictionary => {
    const random = new Random(7)
    const orNull = <T>(value: T) => (random.chance(0.2) ? null : value)
    const rows = times(3000, () => ({
      small: orNull(random.between(-99, 99)),
      text: orNull('ab'.repeat(random.size(30)) + random.between(0, 9)),
      point: orNull({ x: orNull(random.between(0, 99)) }),
    }))
    const fields = [
      w.optional('small', w.INT8),
      w.optional('text', w.STRING),
      w.optional('point', w.group(w.optional('x', w.INT32))),
    ]
    const file = w.writeParquet(fields, rows, { pageSlots: 700, dictionary })

    it.each([1, 50, 98])('keep their rows through three stages, with x at or above %i', async least => {
      const filter = `small > -90 and text not like '%b3' and point.x >= ${least} and small not in (1, 5, 7, 60)`
      const expected = rows.filter(
        ({ small, text, point }) =>
          small !== null &&
          small > -90 &&
          ![1, 5, 7, 60].includes(small) &&
          text?.endsWith('b3') === false &&
          (point?.x ?? -1) >= least,
      )
      expect(expected.length).toBeGreaterThan(0)
      expect(await (await open(file)).scan({ batchSize: 1000 }).where(filter).toArray()).toEqual(expected)
    })
  },
)

describe('a column whose values are cut off', () => {
  const file = fileOf(w.optional('text', w.STRING), ['first', null, 'third', null, null], {
    editPages: pages => pages.map(page => ({ ...page, body: page.body.with(-9, 200) })),
  })
  const scanOf = async () => (await open(file)).scan({ pushdown: false })

  it('can be counted, and tested for null', async () => {
    expect(await (await scanOf()).aggregate({ n: count('text') })).toEqual({ n: 2 })
    expect(await (await scanOf()).where('text is null').aggregate({ n: count() })).toEqual({ n: 3 })
  })

  it('fails once a value is needed', async () => {
    await expect((await scanOf()).where('text is not null').toArray()).rejects.toThrow(CorruptFileError)
    const tested = (await scanOf()).where("text is null or text = 'x'").aggregate({ n: count() })
    await expect(tested).rejects.toThrow(CorruptFileError)
  })
})
