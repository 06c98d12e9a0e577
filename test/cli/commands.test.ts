import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { BINARY, INT32, INT96, optional, required, STRING, utf8, writeParquet } from '../support/writer/index.js'
import { expectError, lines, outputOf, run } from './marquet.js'

const folder = tempFolder()
const file = writeParquet(
  [required('id', INT32), optional('name', STRING)],
  range(30).map(id => ({ id })),
  { rowGroupRows: 10, pageSlots: 5 },
)
const path = folder.write('thirty.parquet', file)
const firstRows = (count: number): string => lines(...range(count).map(id => `{"id":${id},"name":null}`))

async function statsOf(...args: string[]): Promise<{ stdout: string; stats: Record<string, number> }> {
  const { code, stdout, stderr } = await run([...args, '--stats'])
  expect(code).toBe(0)
  return { stdout, stats: JSON.parse(stderr.trimEnd().split('\n').at(-1) ?? '') }
}

describe('head', () => {
  test('prints ten rows, or as many as -n says', async () => {
    expect(await outputOf(['head', path])).toBe(firstRows(10))
    expect(await outputOf(['head', '-n', '3', '-'], { input: file })).toBe(firstRows(3))
  })

  test('takes -3 for -n 3, before or after its source', async () => {
    expect(await outputOf(['head', '-3', path])).toBe(firstRows(3))
    expect(await outputOf(['head', path, '-w', '-3 < id', '-2'])).toBe(firstRows(2))
    expectError(await run(['head', '-3']), 2, /missing required argument/)
  })

  test('takes the first of the rows that pass, in their order', async () => {
    const args = ['head', path, '-n2', '-c', 'id', '-w', 'id < 20', '--order-by', 'id desc', '-f', 'csv']
    expect(await outputOf(args)).toBe(lines('id', '19', '18'))
  })
})

describe('count', () => {
  test('prints a bare number, on a terminal too', async () => {
    expect(await outputOf(['count', path], { terminalWidth: 80 })).toBe(lines('30'))
    expect(await outputOf(['count', '-', '-w', 'id >= 7', '-w', 'id < 19'], { input: file })).toBe(lines('12'))
    expect(await outputOf(['count', path, '-w', 'name IS NOT NULL'])).toBe(lines('0'))
  })

  test('reads no page without a filter', async () => {
    const damaged = folder.write('no-pages.parquet', file.slice().fill(0xff, 4, 60))
    expectError(await run(['cat', damaged]), 1, /no-pages.parquet/)
    expect(await outputOf(['count', damaged])).toBe(lines('30'))
  })
})

test('inspect without a part shows the overview, even of a file that has the name of a part', async () => {
  const named = folder.write('columns', file)
  expect(await outputOf(['inspect', named])).toBe(await outputOf(['info', named]))
  expect(JSON.parse(await outputOf(['inspect', '-f', 'json', '-'], { input: file }))).toMatchObject({ rows: 30 })
})

test('inspect suggests the part that a word is near', async () => {
  expectError(await run(['inspect', 'colums', path, '-c', 'id']), 2, /Did you mean columns/)
  expectError(await run(['inspect', 'row-groups', path]), 2, /Did you mean rowgroups/)
  expectError(await run(['inspect', 'nowhere']), 1, /nowhere: no such file/)
})

describe('cat', () => {
  test.each([
    [0, 0],
    [12, 12],
    [1000, 30],
  ])('--limit %i prints %i rows', async (limit, count) => {
    expect(await outputOf(['cat', path, '--limit', String(limit)])).toBe(firstRows(count))
  })

  test('--stats reports on standard error, and leaves the rows alone', async () => {
    const { stdout, stats } = await statsOf('cat', path)
    expect(stdout).toBe(firstRows(30))
    expect(stats).toMatchObject({ filesRead: 1, rowGroupsRead: 3, pagesRead: 12 })
    expect(stats.bytesRead).toBeGreaterThan(30 * 4)
  })

  test('--limit stops decoding', async () => {
    expect((await statsOf('cat', path, '--limit', '3')).stats).toMatchObject({ rowGroupsRead: 1, pagesRead: 2 })
  })

  const binary = (bytes: Uint8Array): string =>
    folder.write('binary.parquet', writeParquet([required('b', BINARY)], [{ b: bytes }]))

  test('--binary-as-string shows text instead of base64', async () => {
    expect(await outputOf(['cat', binary(utf8('é')), '--binary-as-string'])).toBe(lines('{"b":"é"}'))
  })

  test('--binary-as-string fails on other bytes, unless they may be replaced', async () => {
    const args = ['cat', binary(Uint8Array.of(0x61, 0xff)), '--binary-as-string']
    expectError(await run(args), 1, /column b.*--replace-invalid-text/)
    expect(await outputOf([...args, '--replace-invalid-text'])).toBe(lines('{"b":"a\ufffd"}'))
  })

  test("INT96 follows --int96-zone, and never the machine's zone", async () => {
    const args = ['cat', folder.write('int96.parquet', writeParquet([required('t', INT96)], [{ t: 0n }]))]
    const env = { TZ: 'America/Los_Angeles' }
    expect(await outputOf(args, { env })).toBe(lines('{"t":"1970-01-01T00:00:00.000000000Z"}'))
    expect(await outputOf([...args, '--int96-zone', 'Asia/Tokyo'], { env })).toBe(
      lines('{"t":"1969-12-31T15:00:00.000000000Z"}'),
    )
  })
})

test('schema prints the message form', async () => {
  expect(await outputOf(['schema', path])).toBe(
    lines('message schema {', '  required int32 id;', '  optional binary name (STRING);', '}'),
  )
})

describe('agg', () => {
  test('counts rows without decoding a page', async () => {
    const { stdout, stats } = await statsOf('agg', path, '--select', 'count(*)')
    expect(stdout).toBe(lines('{"count(*)":30}'))
    expect(stats).toMatchObject({ rowGroupsRead: 0, pagesRead: 0 })
  })

  test('names the result as it was typed, and counts no rows as 0', async () => {
    const empty = folder.write('empty.parquet', writeParquet([required('id', INT32)], []))
    expect(await outputOf(['agg', empty, '--select', 'COUNT( * )', '--format', 'csv'])).toBe(lines('COUNT( * )', '0'))
  })
})

test.each([
  [['--help'], ['marquet head trips.parquet', 'marquet cat', 'marquet schema', 'marquet agg', 'verify']],
  [['help'], ['MARQUET_PAGER', 'Exit status']],
  [
    ['help', 'count'],
    ['bare number', 'MARQUET_CATALOG_TOKEN'],
  ],
  [
    ['help', 'inspect', 'pages'],
    ['page headers', '--row-group'],
  ],
  [
    ['cat', '--help'],
    ['--format', 'table', 'jsonl', 'csv', '--limit', '--binary-as-string', '--stats', 'standard input'],
  ],
  [
    ['agg', '--help'],
    ['--select', 'count(*)'],
  ],
])('%j explains itself on standard output', async (args, words) => {
  const help = (await outputOf(args)).replace(/\s+/g, ' ')
  expect(words.filter(word => !help.includes(word))).toEqual([])
})

test('--help fits a screen', async () => {
  const help = (await outputOf(['--help'])).trimEnd().split('\n')
  expect(help.length).toBeLessThanOrEqual(42)
  expect(help.filter(line => line.length > 80)).toEqual([])
})

test('help refuses what is no command', async () => {
  expectError(await run(['help', 'inspect', 'nope']), 2, /marquet inspect has no command nope/)
})

test("--version is the package's", async () => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'))
  expect(await outputOf(['--version'])).toBe(lines(version))
})
