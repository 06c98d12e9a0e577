// `append`, `delete`, `compact` and `expire`.

import { once } from 'node:events'
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, vi } from 'vitest'
import { createTable, openCatalog, openTable } from '../../src/iceberg/index.js'
import { writeBytes } from '../../src/write/index.js'
import { list, map, struct } from '../iceberg/new-tables.js'
import { restServer } from '../iceberg/rest-server.js'
import { Warehouse } from '../iceberg/rest-warehouse.js'
import { filesIn } from '../iceberg/stored-manifests.js'
import { isolateFromAws } from '../s3/environment.js'
import { KEYS, startMockS3 } from '../s3/mock-s3.js'
import { rangeServer, silence } from '../support/range-server.js'
import { tempFolder } from '../support/temp-folder.js'
import { expectError, lines, outputOf, run, start } from './marquet.js'

isolateFromAws()
const { s3, bucket, objectsOf } = await startMockS3()
const folder = tempFolder()
const newFolder = () => mkdtempSync(join(folder.path, 't-'))
const rowsOf = async (path: string) =>
  (await openTable(path, { values: { timestamp: 'string' } })).scan().orderBy('id').toArray()

const PARQUET = await writeBytes({ id: BigInt64Array.of(1n, 2n) })
const parquet = folder.write('ids.parquet', PARQUET)
const csv = folder.write('ids.csv', lines('id', '3'))

describe('append', () => {
  it('creates a table once, and adds a source once for each key', async () => {
    const table = newFolder()
    const args = [table, '--create', '--partition-by', 'bucket(4, id)', '--idempotency-key']
    expect(await outputOf(['append', parquet, ...args, 'a'])).toBe(`${table}: created with 2 rows\n`)
    expect(await outputOf(['append', parquet, ...args, 'a'])).toMatch(/appended nothing/)
    const piped = ['append', '-', '--from', 'jsonl', '--where', 'id > 3', ...args, 'b']
    expect(await outputOf(piped, { input: Buffer.from('{"id":3}\n{"id":4}') })).toBe(`${table}: appended 1 row\n`)
    expect(await rowsOf(table)).toEqual([{ id: 1n }, { id: 2n }, { id: 4n }])
    const { snapshots, partitionSpecs } = await openTable(table)
    expect([snapshots.length, partitionSpecs[0].fields[0].transform]).toEqual([2, 'bucket[4]'])
    expectError(
      await run(['append', csv, table, '--create', '--partition-by', 'id']),
      1,
      /partitioned by bucket\[4\]\(id\)/,
    )
  })

  it('loses no row when commands race to create the table', async () => {
    const table = join(newFolder(), 'new')
    await Promise.all([parquet, csv, csv].map(source => outputOf(['append', source, table, '--create', '-q'])))
    expect((await rowsOf(table)).map(({ id }) => id)).toEqual([1n, 2n, 3n, 3n])
  })

  it("reads text as the table's types", async () => {
    const types = {
      id: 'int',
      zip: 'string',
      price: 'decimal(9,2)',
      day: 'date',
      at: 'timestamptz',
      isPaid: 'boolean',
      codes: { type: 'list', 'element-id': 20, element: 'string', 'element-required': false },
      counts: { type: 'map', 'key-id': 21, key: 'string', 'value-id': 22, value: 'long', 'value-required': false },
    }
    const fields = Object.entries(types).map(([name, type], i) => ({ id: i + 1, name, type, required: false }))
    const { location } = await createTable(newFolder(), { schema: { type: 'struct', fields } as never })
    const text = lines(
      Object.keys(types).join(),
      '1,1.50,19.9,20240131,2024-01-31T11:00:00+01:00,1,"[""7""]","{""a"":9007199254740993}"',
    )
    const json = `{"id":1,"zip":1.50,"price":"19.9","day":"2024-01-31","at":"2024-01-31T10:00:00Z","isPaid":true,"codes":[7],"counts":{"a":9007199254740993}}`
    await outputOf(['append', folder.write('typed.csv', text), location])
    await outputOf(['append', folder.write('typed.json', json), location])
    await outputOf(['append', folder.write('some.csv', lines('Zip,ID', '007,2')), location])
    const [at, counts] = ['2024-01-31T10:00:00.000000Z', { a: 9007199254740993n }]
    const row = { id: 1, zip: '1.50', price: '19.90', day: '2024-01-31', at, isPaid: true, codes: ['7'], counts }
    expect(await rowsOf(location)).toEqual([row, row, expect.objectContaining({ id: 2, zip: '007', day: null })])

    const before = filesIn(location)
    const refused = (name: string, ...rows: string[]) => run(['append', folder.write(name, lines(...rows)), location])
    expectError(
      await refused('a.csv', 'at', '2024-01-31 10:00'),
      1,
      /column at: .*--types at:timestamptz takes it for UTC/,
    )
    expectError(
      await refused('b.csv', 'price', '1', '1.2345'),
      1,
      /b\.csv, line 3, column price: "1.2345" does not fit/,
    )
    expectError(await refused('c.csv', 'id,town', '1,Oslo'), 1, /column town: the table has no such column/)
    expectError(await refused('d.csv', 'id', '3', '02134'), 1, /line 3, column id: "02134" would lose its leading zero/)
    expectError(await refused('d.jsonl', '{"price":"007"}'), 1, /column price: "007" would lose its leading zero/)
    expect(filesIn(location)).toEqual(before)
    await outputOf(['append', folder.write('padded.csv', lines('id', '03')), location, '--types', 'id:int32'])
    expect((await rowsOf(location)).at(-1)).toMatchObject({ id: 3 })
  })

  it.each(['csv', 'jsonl'])('takes back what cat prints as %s', async format => {
    const schema = struct({
      id: 'int',
      bytes: 'binary',
      hash: 'fixed[2]',
      inner: struct({ bytes: list('binary'), price: 'decimal(30, 10)', ratio: 'double' }),
      names: map('int', 'binary'),
    })
    const bytes = Uint8Array.of(0, 255)
    const inner = { bytes: [bytes, null], price: '123456789.1234567891', ratio: Number.NaN }
    const source = [
      { id: 1, bytes, hash: bytes, inner, names: new Map([[7, bytes]]) },
      { id: 2, bytes: new Uint8Array() },
    ]
    const [from, to] = [await createTable(newFolder(), { schema, source }), await createTable(newFolder(), { schema })]
    const text = await outputOf(['cat', from.location, '--format', format])
    await outputOf(['append', folder.write(`printed.${format}`, text), to.location])
    expect(await rowsOf(to.location)).toEqual(await rowsOf(from.location))
  })

  it("takes a JSON object's keys as those of the table's map, and refuses binary that is not base64", async () => {
    const { location } = await createTable(newFolder(), {
      schema: struct({ id: 'binary', names: map('int', 'string') }),
    })
    await outputOf(['append', folder.write('keys.jsonl', '{"names":{"7":"a"}}'), location])
    expect(await rowsOf(location)).toEqual([{ id: null, names: new Map([[7, 'a']]) }])
    expectError(await run(['append', folder.write('bad.csv', 'id\nAA==\n?\n'), location]), 1, /line 3, column id: "\?"/)
  })

  it('harms nothing if the table is left out', async () => {
    const place = newFolder()
    const [first, last] = ['a.csv', 'parts/b'].map(name =>
      folder.write(join(place.slice(folder.path.length), name), 'id\n1\n'),
    )
    const before = filesIn(place)
    const attempts = [[first], [first, last], [first, join(place, 'c.csv')], [first, join(place, '*')], [first, '-']]
    for (const outcome of await Promise.all(attempts.map(operands => run(['append', ...operands, '--create']))))
      expectError(outcome, 2, /one or more sources and then the table/)
    expectError(await run(['append', first, join(place, 'parts'), '--create']), 1, /needs a folder of its own/)
    expectError(await run(['append', first, join(place, 'parts')]), 1, /no Iceberg table here.*--create/)
    expect(filesIn(place)).toEqual(before)
  })

  it('leaves the table as it was after Ctrl+C', async () => {
    const { location } = await createTable(newFolder(), { source: { id: BigInt64Array.of(0n) } })
    const before = filesIn(location)
    const server = await rangeServer({ 'slow.parquet': PARQUET }, silence)
    const sources = [parquet, server.url('slow.parquet'), '--no-merge-schema', '--schema-check', 'lazy']
    const child = start(['append', ...sources, location])
    await vi.waitFor(() => expect(filesIn(location)).not.toEqual(before), 20_000)
    child.kill('SIGINT')
    expect(await once(child, 'close')).toEqual([null, 'SIGINT'])
    expect(filesIn(location)).toEqual(before)
  })
})

it('deletes, compacts and expires, and with --dry-run only says what it would do', async () => {
  let table = await createTable(newFolder(), { source: { id: Int32Array.of(1, 2, 3) } })
  for (const id of [4, 5]) table = await table.append([{ id }])
  const { location } = table
  async function change(args: string[], planned: RegExp, done: RegExp): Promise<void> {
    const before = filesIn(location)
    expect(await outputOf([...args, location, '--dry-run'])).toMatch(planned)
    expect(filesIn(location)).toEqual(before)
    expect(await outputOf([...args, location])).toMatch(done)
  }
  await change(
    ['delete', '-w', 'id = 1 or id = 3 or id = 4', '-w', 'id > 1'],
    /: would delete 2 rows; would rewrite 1 data file \(.*B, keeping 2 rows\); would drop 1 data file\n$/,
    /: deleted 2 rows; rewrote 1 data file/,
  )
  await change(['compact'], /: would rewrite 2 data files .*keeping 3 rows/, /: rewrote 2 data files/)
  expect(await outputOf(['expire', location, '--older-than', '1h'])).toMatch(/no snapshot is old enough/)
  await change(
    ['expire', '--older-than', '2999-01-01', '--retain-last', '2'],
    /would expire 3 snapshots/,
    /: expired 3 snapshots/,
  )
  expect(await rowsOf(location)).toEqual([1, 2, 5].map(id => ({ id })))
  expectError(await run(['delete', location]), 2, /--where/)
  expectError(await run(['expire', location, '--older-than', '7']), 2, /an age such as/)
})

it("changes a catalog's tables, from files and from its other tables", async () => {
  const { url } = await restServer({ warehouse: new Warehouse(newFolder()) })
  const inCatalog = (...args: string[]) => [...args, '--catalog', url, '--allow-local-files']
  expect(await outputOf(inCatalog('append', csv, 'db.a', '--create'))).toBe('db.a: created with 1 row\n')
  await outputOf(inCatalog('append', parquet, 'db.a'))
  await outputOf(inCatalog('delete', 'db.a', '--where', 'id = 2'))
  await outputOf(inCatalog('append', 'db.a', 'db.b', '--create'))
  expectError(await run(inCatalog('append', csv, 'db.c')), 1, /--create makes the table/)
  expectError(await run(inCatalog('append', csv, 'more.csv', '--create')), 2, /names a source/)
  const catalog = await openCatalog(url, { allowLocalFiles: true })
  expect(await (await catalog.loadTable('db.b')).scan().orderBy('id').toArray()).toEqual([{ id: 1n }, { id: 3n }])
  expect(await catalog.listNamespaces()).toEqual(['db'])
})

it('creates a table in a bucket and appends to it, but makes none among other objects', async () => {
  const root = await bucket({ 'parts/a.parquet': 1 })
  const { accessKeyId: AWS_ACCESS_KEY_ID, secretAccessKey: AWS_SECRET_ACCESS_KEY } = KEYS
  const env = { AWS_ENDPOINT_URL: s3.endpoint, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY }
  expectError(await run(['append', csv, `${root}/parts`, '--create'], { env }), 1, /needs a folder of its own/)
  expect([...objectsOf(root).keys()]).toEqual(['parts/a.parquet'])
  for (const source of [parquet, csv]) await outputOf(['append', source, `${root}/t`, '--create'], { env })
  const table = await openTable(`${root}/t`, { s3 })
  expect(await table.scan().orderBy('id').toArray()).toEqual([1n, 2n, 3n].map(id => ({ id })))
})
