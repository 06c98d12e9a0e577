import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { FileSchema, SchemaElement } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { int8, int64, metadata, object, primitive, text, variant } from '../variant/encoding.js'
import { expectError, lines, run, start } from './marquet.js'

const sql = await startDuckDb()
const folder = tempFolder()
let files = 0

async function fileOf(query: string, options = ''): Promise<string> {
  const path = `${folder.path}/${files++}.parquet`
  await sql(`COPY (${query}) TO '${path}' (FORMAT parquet${options})`)
  return path
}

/** With the sources named A and B. */
async function diff(a: string, b: string, ...flags: string[]): Promise<{ code: number | null; output: string }> {
  const { code, stdout, stderr } = await run(['diff', a, b, ...flags])
  expect(stderr).toBe('')
  return { code, output: stdout.replaceAll(a, 'A').replaceAll(b, 'B') }
}

const before = await fileOf(
  `FROM (VALUES (1, 'Oslo', 1.5, 'x'), (2, 'Rome', 2.5, 'y'), (3, NULL, 3.5, 'z')) t(id, city, fare, note)`,
)
const after = await fileOf(
  `SELECT fare::DECIMAL(9, 3) AS fare, city, id::BIGINT AS ID FROM (VALUES (4, 'Bern', 1), (2, 'Rome', 2.501), (1, 'Oslo', 1.5)) t(id, city, fare)`,
)

describe('marquet diff', () => {
  it('finds no difference in codecs, row groups, the order of columns, NaN or the sign of zero', async () => {
    const rows = "'NaN'::DOUBLE AS nan, 'city ' || range % 7 AS city, [range, NULL] AS list FROM range(5000)"
    const a = await fileOf(
      `SELECT 0::DOUBLE AS zero, range AS id, MAP {'a': 1, 'b': 2} AS m, ${rows}`,
      ', COMPRESSION zstd',
    )
    const b = await fileOf(
      `SELECT MAP {'b': 2, 'a': 1} AS m, range AS id, '-0.0'::DOUBLE AS zero, ${rows}`,
      ', ROW_GROUP_SIZE 2048, DICTIONARY_SIZE_LIMIT 0',
    )
    expect(await diff(a, b)).toEqual({ code: 0, output: 'No differences in 5,000 rows of 6 columns.\n' })
  })

  it('shows the columns, then the rows, then how many differ', async () => {
    expect(await diff(before, after, '--key', 'id')).toEqual({
      code: 1,
      output: lines(
        '--- A',
        '+++ B',
        '@ columns',
        '- id: int32',
        '+ ID: int64',
        '- fare: decimal(2,1)',
        '+ fare: decimal(9,3)',
        '- note: string',
        '@ id = 2',
        '- fare: 2.5',
        '+ fare: 2.501',
        '@ id = 3, only in A',
        '- {"id":3,"city":null,"fare":"3.5","note":"z"}',
        '@ ID = 4, only in B',
        '+ {"fare":"1.000","city":"Bern","ID":4}',
        '',
        '3 columns differ.',
        '3 rows differ; 1 is the same.',
        '  1 changed: fare in 1',
        '  1 only in A',
        '  1 only in B',
      ),
    })
  })

  it('gives the same as lines of JSON', async () => {
    const { output } = await diff(before, after, '-k', 'city', '-c', 'fare', '-f', 'jsonl')
    expect(
      output
        .trim()
        .split('\n')
        .map(line => JSON.parse(line)),
    ).toEqual([
      {
        kind: 'column',
        a: { name: 'fare', type: 'decimal(2,1)' },
        b: { name: 'fare', type: 'decimal(9,3)' },
        compared: true,
      },
      { kind: 'added', key: { city: 'Bern' }, b: { city: 'Bern', fare: '1.000' } },
      { kind: 'changed', key: { city: 'Rome' }, a: { fare: '2.5' }, b: { fare: '2.501' } },
      { kind: 'removed', key: { city: null }, a: { city: null, fare: '3.5' } },
      { kind: 'summary', columns: 1, same: 1, changed: 1, removed: 1, added: 1, changedByColumn: { fare: 1 } },
    ])
  })

  it('filters and computes on both sides, and can let types change', async () => {
    const flags = ['--any-order', '-w', 'id < 3', '-c', 'city, round(fare, 1) AS fare', '--ignore-types']
    expect(await diff(before, after, ...flags)).toEqual({ code: 0, output: 'No differences in 2 rows of 2 columns.\n' })
  })

  it('never lets types change where the values cannot be compared', async () => {
    const { code, output } = await diff(
      await fileOf('SELECT 1 AS n'),
      await fileOf("SELECT '1' AS n"),
      '--ignore-types',
    )
    expect(output).toContain('+ n: string  (values not compared)')
    expect(code).toBe(1)
  })

  it('shows a difference that is deep, far along or invisible, and is safe for a terminal', async () => {
    const row = (n: number, word: string, tail: string): string => `SELECT {home: {zip: ${n}, city: 'x'}} AS driver,
      [{zone: 1}, {zone: ${n}}] AS stops, range(${n}) AS list, MAP {'a': 1, 'b': ${n}} AS m, repeat('x', 500) || '${n}' || repeat('y', 500) AS long,
      '${word}' AS word, 'a${tail}' AS "\u001b[2J", ('ab${n}')::BLOB AS bytes, ${n === 1 ? '9007199254740993' : '9007199254740992::DOUBLE'} AS big,
      ${n === 1 ? "'00000000-0000-0000-0000-00000000000a'::UUID" : "'00000000-0000-0000-0000-00000000000a'"} AS id`
    const { output } = await diff(
      await fileOf(row(1, 'caf\u00e9', '')),
      await fileOf(row(2, 'cafe\u0301', '\u200b\u00a0\u009b')),
      '--ignore-types',
    )
    const long = (n: number): string => `long: …"${'x'.repeat(30)}${n}${'y'.repeat(49)}"…  (character 501 is U+003${n})`
    expect(output).toContain(
      lines(
        '@ row 0',
        '- driver.home.zip: 1',
        '+ driver.home.zip: 2',
        '- stops[2].zone: 1',
        '+ stops[2].zone: 2',
        '+ list[2]: 1',
        '- m["b"]: 1',
        '+ m["b"]: 2',
        `- ${long(1)}`,
        `+ ${long(2)}`,
        '- word: "caf\u00e9"  (character 4 is U+00E9)',
        '+ word: "cafe\u0301"  (character 4 is U+0065)',
        '- \\u001b[2J: "a"',
        '+ \\u001b[2J: "a\\u200b\\u00a0\\u009b"  (character 2 is U+200B)',
        '- bytes: 0x616231',
        '+ bytes: 0x616232',
        '- big: 9007199254740993',
        '+ big: 9007199254740992',
        '',
      ),
    )
    expect(output).not.toContain('\u001b')
  })

  it('compares variants by their values', async () => {
    const written = (name: string, values: unknown[]): string =>
      folder.write(
        name,
        w.writeParquet(
          [w.optional('v', variant())],
          values.map(v => ({ v })),
        ),
      )
    const a = written('a.parquet', [
      { metadata: metadata(['a', 'b']), value: object([0, 1], [int8(1), text('x')]) },
      { metadata: metadata(), value: text('1970-01-01') },
    ])
    const b = written('b.parquet', [
      { metadata: metadata(['b', 'unused', 'a']), value: object([2, 0], [int64(1n), text('x')]) },
      { metadata: metadata(), value: primitive(11, w.littleEndian(0, 4)) },
    ])
    expect((await diff(a, b)).output).toContain(
      lines('+++ B', '@ row 1', '- v: "1970-01-01"', '+ v: date("1970-01-01")'),
    )
  })

  it('shows ten rows, and says so in its status even if its reader leaves', async () => {
    const [a, b] = [await fileOf('FROM range(200000)'), await fileOf('FROM range(5)')]
    const { output } = await diff(a, b)
    expect(output.match(/^@ row \d+, only in A$/gm)).toHaveLength(10)
    expect(output).toContain('199,995 rows differ; 5 are the same.')
    expect(await diff(a, b, '--quiet')).toEqual({ code: 1, output: '' })
    const child = start(['diff', a, b, '-f', 'jsonl'])
    child.stdout.once('data', () => child.stdout.destroy())
    expect((await once(child, 'close'))[0]).toBe(1)
  })

  it('compares CSV with Parquet, and gives each its own flags', async () => {
    const csv = lines('id|city|fare|note', '3|none|3.5|z', '1|Oslo|1.50|x', '2|Rome|2.5|y')
    const flags = ['-k', 'id', '--ignore-types', '--delimiter', '|', '--null', 'none', '--binary-as-string']
    const same = 'No differences in 3 rows of 4 columns.\n'
    expect(await diff(folder.write('before.csv', csv), before, ...flags)).toEqual({ code: 0, output: same })
    const piped = await run(['diff', before, '-', '--from', 'csv', ...flags], { input: Buffer.from(csv) })
    expect(piped).toEqual({ code: 0, stdout: same, stderr: '' })
  })

  it('reads INT96 timestamps in their zone', async () => {
    const schema = FileSchema.builder('s')
      .add(SchemaElement.primitive('t', 'INT96', 'OPTIONAL'))
      .build()
    const rows = [{ t: '2024-01-15T12:00:00Z' }, { t: null }, { t: '2024-07-15T12:00:00Z' }]
    const local = folder.write('local.parquet', await writeBytes(rows, { schema }))
    const utc = await fileOf("FROM (VALUES (TIMESTAMPTZ '2024-07-15 10:00Z'), ('2024-01-15 11:00Z'), (NULL)) v(t)")
    const flags = ['--ignore-types', '--any-order']
    expect((await diff(local, utc, ...flags)).code).toBe(1)
    expect((await diff(local, utc, ...flags, '--int96-zone', 'Europe/Paris')).code).toBe(0)
  })

  it('takes a computed column for its key', async () => {
    const upper = await fileOf(`SELECT upper(city) AS city, id FROM '${before}' ORDER BY id DESC`)
    expect((await diff(before, upper, '-k', 'city', '-c', 'lower(city) AS city, id')).code).toBe(0)
  })

  it('reads one side from standard input', async () => {
    const { code } = await run(['diff', before, '-', '-k', 'id'], { input: readFileSync(before) })
    expect(code).toBe(0)
  })

  it('exits 2, and not as for a difference, if something throws outside its work', async () => {
    const crash = folder.write('crash.cjs', "process.stdin.once('end', () => Promise.reject(new Error('stray')))")
    const env = { NODE_OPTIONS: `--require ${crash}` }
    const { code, stderr } = await run(['diff', before, '-'], { input: readFileSync(before), env })
    expect([code, stderr]).toEqual([2, 'marquet: unexpected error: stray\n'])
  })

  it.each<[string[], RegExp]>([
    [[before, 'missing.parquet'], /missing.parquet/],
    [[before, folder.write('cut.parquet', readFileSync(before).subarray(0, 200))], /cut.parquet/],
    [[before, after, '--key', 'note'], /no column note \(in .*1.parquet\)/],
    [[before, after, '--where', "note = 'x'"], /no column note \(in .*1.parquet\)\n {2}note = 'x'\n {2}\^/],
    [['-', '-'], /only one of the two/],
  ])('exits 2 for trouble, before it prints anything (%#)', async (args, message) => {
    const outcome = await run(['diff', ...args])
    expectError(outcome, 2, message)
    expect(outcome.stdout).toBe('')
  })
})
