import { expect, it } from 'vitest'
import { count, eq, gtEq, isNull, type Literal, lt, max, min, open } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { Random, times } from '../kernels/random.js'
import { KINDS } from './kinds.js'
import { randomFile } from './random-file.js'

const opened = (bytes: Uint8Array) => open(bytes, { values: { map: 'entries' } })

it.each(times(24, seed => seed))('gives back what was written, as rows or as batches (seed %i)', async seed => {
  const { bytes, rows, options } = await randomFile(seed, false)
  const file = await opened(bytes)
  expect(await file.scan().toArray()).toEqual(rows)

  const { options: other } = await randomFile(seed + 1)
  const layout = { columns: options.columns, pageRows: other.pageRows, pageBytes: other.pageBytes, rowGroupRows: 333 }
  const copy = await opened(await writeBytes(file.scan({ batchSize: 61 }).batches(), layout))
  expect(await copy.scan().toArray()).toEqual(rows)
  expect(copy.schema.toSchemaElements().slice(1)).toEqual(file.schema.toSchemaElements().slice(1))
})

it.each(times(16, seed => seed + 100))(
  'writes no statistic, index or filter that changes an answer (seed %i)',
  async seed => {
    const { bytes, rows, shapes } = await randomFile(seed, false)
    const [file, random] = [await opened(bytes), new Random(seed)]
    const [trusting, checking] = [file.scan(), file.scan({ pushdown: false })]
    for (const { name } of shapes.filter(({ kind }) => KINDS[kind])) {
      const figures = { n: count(name), least: min(name), greatest: max(name) }
      expect(await trusting.aggregate(figures), name).toEqual(await checking.aggregate(figures))
      const values = times(2, () => random.pick(rows)[name] as Literal).filter(value => value !== null)
      for (const filter of [isNull(name), ...values.flatMap(value => [eq, lt, gtEq].map(test => test(name, value)))]) {
        const [found, expected] = [trusting, checking].map(scan => scan.select('id').where(filter).toArray())
        expect(await found, name).toEqual(await expected)
      }
    }
  },
)
