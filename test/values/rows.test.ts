import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { range, readRows } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { group, INT32, INT64, listOf, optional, required, STRING, writeParquet } from '../support/writer/index.js'

const NAMES = [
  '__proto__',
  'constructor',
  'toJSON',
  '',
  'a.b',
  'two words',
  '"',
  '\\',
  "'`",
  'line\nbreak',
  '\u2028',
  '🦆',
  'row',
  'c0',
  '": 1, "extra',
]
const inner = Object.fromEntries(NAMES.map((name, i) => [name, i]))
const awkwardRow = Object.fromEntries(NAMES.map(name => [name, inner]))
const awkwardStruct = group(...NAMES.map(name => required(name, INT32)))
const awkwardFile = writeParquet(
  NAMES.map(name => optional(name, awkwardStruct)),
  [awkwardRow],
)

const folder = tempFolder()

test('any name is an own key of a plain object, in order', async () => {
  const [row] = await readRows(awkwardFile)
  expect(JSON.stringify(row)).toBe(JSON.stringify(awkwardRow))
  expect(Object.getPrototypeOf(row)).toBe(Object.prototype)
  expect(Object.getPrototypeOf(row['a.b'])).toBe(Object.prototype)
})

test('rows are the same where code generation is forbidden', () => {
  const script = `
    const { open } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))})
    for await (const row of (await open(process.argv[1])).scan().rows()) console.log(JSON.stringify(row))`
  const flags = ['--disallow-code-generation-from-strings', '--input-type=module', '--eval', script]
  const output = execFileSync(process.execPath, [...flags, folder.write('awkward.parquet', awkwardFile)])
  expect(String(output)).toBe(`${JSON.stringify(awkwardRow)}\n`)
})

test('a row may have thousands of columns', async () => {
  const names = ['__proto__', ...range(2000).map(i => `c${i}`)]
  const entries = names.map((name, i) => [name, i])
  const [row] = await readRows(
    writeParquet(
      names.map(name => required(name, INT32)),
      [Object.fromEntries(entries)],
    ),
  )
  expect(Object.entries(row)).toEqual(entries)
})

test('a null keeps its key', async () => {
  const schema = [optional('a', STRING), optional('s', group(optional('b', INT32)))]
  expect(await readRows(writeParquet(schema, [{}, { s: {} }]))).toStrictEqual([
    { a: null, s: null },
    { a: null, s: { b: null } },
  ])
})

test('columns of the same name all keep their values', async () => {
  const schema = ['a', 'b', 'a_1'].map(name => required(name, INT32))
  const file = writeParquet(schema, [{ a: 1, b: 2, a_1: 3 }], {
    editFooter(footer) {
      footer.schema[2].name = 'a'
      footer.row_groups[0].columns[1].meta_data.path_in_schema = ['a']
    },
  })
  const [row] = await readRows(file)
  expect(row).toMatchObject({ a: 1, a_1: 3 })
  expect(Object.values(row)).toEqual([1, 2, 3])
})

test('options reach into nested values, whose errors name the full path', async () => {
  const schema = [optional('s', group(optional('l', listOf(optional('element', INT64)))))]
  const read = (value: bigint): Promise<unknown> =>
    readRows(writeParquet(schema, [{ s: { l: [value, null] } }]), { values: { int64: 'number' } })
  expect(await read(5n)).toEqual([{ s: { l: [5, null] } }])
  await expect(read(2n ** 60n)).rejects.toThrow(/column s\.l\.element, row group 0/)
})
