// Declared types against what scans really give: each result is written out as code, which must fit the type of the query.

import { expect, test } from 'vitest'
import { avg, count, max, median, min, type OpenOptions, open, type Scan, sum } from '../../src/index.js'
import { everyType, SAMPLES } from '../arrow/every-type.js'
import { outputOf } from '../cli/marquet.js'
import { tempFolder } from '../support/temp-folder.js'
import { codeOf, compile } from './compile.js'

const folder = tempFolder()
const file = everyType()

const NUMBERS = ['tiny', 'u32', 'i64', 'u64', 'half', 'single', 'double', 'money', 'wide']
const ORDERED = [...NUMBERS, 'flag', 'day', 'clock', 'fineClock', 'zoned', 'legacy', 'text', 'uuid', 'bytes']
const SCALARS = Object.keys(SAMPLES).filter(name => [...ORDERED, 'local', 'span', 'json', 'triple'].includes(name))
const FUNCTIONS = { sum, avg, median, min, max, count }

const HEAD = `import { avg, count, max, median, min, open, sum, type Timestamp } from 'marquet'
  type Same<A, B> = [A, B] extends [B, A] ? true : false
  declare function first<Item>(items: AsyncIterable<Item>): Item
  declare function fits<Declared>(declared: Declared, real: NoInfer<Declared>): void
  declare function same<A, B>(declared: A, real: B, same: Same<A, B>): void
  declare const timestamp: Timestamp`

/** The row's type as someone would write it who has looked at a row. */
function typeOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return typeof value
  return value.constructor === Object ? 'object' : value.constructor.name
}

async function firstBatchOf(scan: Scan) {
  for await (const batch of scan.batches()) return batch
  throw new Error('the scan has no batch')
}

/** Code that compiles only if the arrays and the figures of `scan` fit their types. */
async function checksOf(scan: Scan, names: readonly string[]): Promise<string> {
  const batch = await firstBatchOf(scan)
  const lines = names.map(
    name => `fits(first(scan.batches()).column('${name}').values, ${codeOf(batch.column(name).values)})`,
  )
  for (const [fn, make] of Object.entries(FUNCTIONS)) {
    const columns = (['min', 'max', 'count'].includes(fn) ? ORDERED : NUMBERS).filter(name => names.includes(name))
    const figures = Object.fromEntries(columns.map(name => [name, make(name)]))
    const code = `{ ${columns.map(name => `${name}: ${fn}('${name}')`)} }`
    lines.push(`fits(await scan.aggregate(${code}), ${codeOf(await scan.aggregate(figures))})`)
    const groups = await scan.groups(figures, { groupBy: ['point.x'] })
    const groupsCode = `await scan.groups(${code}, { groupBy: ['point.x'] })`
    lines.push(`fits(await (${groupsCode}).toArray(), ${codeOf(await groups.toArray())})`)
    const { values } = (await firstBatchOf(groups)).column(columns[0])
    lines.push(`fits(first((${groupsCode}).batches()).column('${columns[0]}').values, ${codeOf(values)})`)
  }
  return lines.join('\n')
}

test('the interface that the command writes gives the very types of sums and arrays', async () => {
  folder.write('row.ts', await outputOf(['schema', '-', '--format', 'typescript'], { input: file }))
  const scan = (await open(file)).scan()
  const batch = await firstBatchOf(scan)
  const sums = await scan.aggregate(Object.fromEntries(NUMBERS.map(name => [name, sum(name)])))
  const arrays = [
    ...NUMBERS.filter(name => !name.endsWith('64')),
    'flag',
    'day',
    'clock',
    'fineClock',
    'zoned',
    'bytes',
  ]
  const source = `${HEAD}
    import type { Row } from './row.js'
    const scan = (await open<Row>('')).scan()
    ${await checksOf(scan, SCALARS)}
    ${NUMBERS.map(name => `same((await scan.aggregate({ n: sum('${name}') })).n, null as ${typeOf(sums[name])} | null, true)`).join('\n')}
    ${arrays.map(name => `same(first(scan.batches()).column('${name}').values, {} as ${typeOf(batch.column(name).values)}, true)`).join('\n')}`
  expect(compile(folder, [folder.write('generated.ts', source)])).toBe('')
})

test('a row type that is written by hand gives true types, whatever the options', async () => {
  const choices: OpenOptions['values'][] = [
    {},
    { timestamp: 'date', date: 'date', binary: 'string', invalidText: 'replace' },
    { timestamp: 'string' },
    { timestamp: 'bigint' },
    { int64: 'number' },
    { int64: 'string' },
    { decimal: 'number' },
    { decimal: 'bigint' },
    { date: 'number' },
    { time: 'bigint' },
  ]
  const files: string[] = []
  for (const [i, values] of choices.entries()) {
    // The file's 64-bit integers are too large for numbers.
    const names = SCALARS.filter(name => values?.int64 !== 'number' || !name.endsWith('64'))
    const scan = (await open(file, { values })).scan()
    const [row] = await scan.select(...names).toArray()
    const source = `${HEAD}
      interface Row { ${names.map(name => `${name}: ${typeOf(row[name])} | null`).join('; ')}; point: { x: number } | null }
      const scan = (await open<Row>('', { values: ${JSON.stringify(values)} })).scan()
      ${await checksOf(scan, names)}`
    files.push(folder.write(`by-hand-${i}.ts`, source))
  }
  expect(compile(folder, files)).toBe('')
})
