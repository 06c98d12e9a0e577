// Statistics that pass through a function drop no row, and keep none, that computing the condition would not.

import { describe, expect, it } from 'vitest'
import { type Literal, open } from '../../src/index.js'
import { Random, times } from '../kernels/random.js'
import { writeParquet } from '../support/writer/index.js'
import { answer, valuesOf } from './querying.js'
import { drawLayout, drawRows, SCHEMA } from './random-rows.js'

const SEEDS = Number(process.env.QUERY_SEEDS?.split('-')[1] ?? 2)
const ofTimes = (time: string): string[] => [
  ...['year', 'month', 'day', 'hour', 'minute'].map(part => `${part}(${time})`),
  `date_trunc('month', ${time} - INTERVAL 9 DAY)`,
  `CAST(${time} AS DATE)`,
]

const EXPRESSIONS = [
  ...['d', 'ms', 'us', 'ns', 't96'].flatMap(ofTimes),
  ...['i8 + u8', 'i8 - i32', 'i8 * i16', 'i8 * i8', '-i32', 'abs(i8)', 'i32 % 7', 'd9 * -1.5 + d18', 'round(d30, -14)'],
  ...['1 / f64', 'i8 / i16', '10 / (u8 + 1)', 'f64 * quarters', 'f64 - f64', 'f64 * 0', '1 / (f64 * 0)', 'f32 * 0.1'],
  ...['floor(f64)', 'ceil(d9)', 'round(f32, 1)', 'CAST(u64 AS DOUBLE)', 'CAST(quarters AS DECIMAL(9, 1))'],
  ...['i8 < i16', 'f64 >= f32', 'd9 = quarters', 's <= w', 'd > ns', 'u64 <> i64', 'i8 IS DISTINCT FROM i16'],
  ...['coalesce(f64, i8)', 'coalesce(s, w)', 'nullif(i16, 0)', 'CASE WHEN flag THEN i8 WHEN i16 < 0 THEN f64 END'],
  ...['flag AND i8 > 3', 'NOT flag OR f64 < 2', '(i8 + 1) IS NULL', 'box.n * 2', 'box IS NULL', 'len(ints)'],
  ...['upper(s)', 'length(w)', "lower(s) LIKE 'a%'", 'CAST(i8 AS VARCHAR)', 'CAST(numeral AS BIGINT)'],
]

describe.each(times(SEEDS, i => i + 1))('with seed %i', async seed => {
  const random = new Random(seed)
  const t = await open(writeParquet(SCHEMA, drawRows(random, 120), { ...drawLayout(random), pageSlots: 6 }))

  it.each(EXPRESSIONS)('%s is judged as it is computed', async expression => {
    const values = (await valuesOf(t, expression)) as Literal[]
    for (const test of ['= $1', '<> $1', '< $1', '>= $1', 'IS DISTINCT FROM $1']) {
      const [condition, params] = [`(${expression}) ${test}`, [random.pick(values)]]
      const passes = await answer(t, `SELECT ${condition} FROM t`, { params })
      expect(await answer(t, `SELECT id FROM t WHERE ${condition}`, { params }), `${condition} with ${params}`).toEqual(
        passes.flatMap((isTrue, id) => (isTrue ? id : [])),
      )
    }
  })
})
