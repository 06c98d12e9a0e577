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
  [['--help'], ['cat', 'schema', 'agg', 'Examples']],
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

test("--version is the package's", async () => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'))
  expect(await outputOf(['--version'])).toBe(lines(version))
})
