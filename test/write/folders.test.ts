import * as fs from 'node:fs'
import * as promised from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { PassThrough } from 'node:stream'
import { pathToFileURL } from 'node:url'
import { tableFromArrays } from 'apache-arrow'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { eq, FileSchema, InvalidArgumentError, open, runTask, SchemaElement } from '../../src/index.js'
import { write, writeBytes } from '../../src/write/index.js'
import { Random, times } from '../kernels/random.js'
import { startDuckDb } from '../support/duckdb.js'
import { expectFailure } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { AWKWARD_TEXTS, GUESSED_TEXTS } from './partition-values.js'

vi.mock('node:fs/promises', { spy: true })

const root = tempFolder()
const duckDb = await startDuckDb()
const calls = vi.mocked({ ...promised })
const real = await vi.importActual<typeof promised>('node:fs/promises')

let parent: string
let out: string
beforeEach(() => {
  parent = fs.mkdtempSync(join(root.path, 'case-'))
  out = join(parent, 'new', 'out/')
})
afterEach(() => void vi.resetAllMocks())

const byK = { partitionBy: ['k'] }
const keyed = (keys: readonly unknown[], first = 0) => keys.map((k, i) => ({ id: first + i, k }))
const byId = rows => rows.sort((a, b) => a.id - b.id)
const read = async (path = out) => byId(await (await open(path)).scan().toArray())
const readByDuckDb = () => duckDb(`from read_parquet('${out}**/*.parquet') order by id`)
const folders = () => fs.readdirSync(out).sort()
/** Every file and folder, hidden or not, with the bytes of the files. */
const snapshot = () =>
  (fs.readdirSync(parent, { recursive: true }) as string[])
    .sort()
    .map(path => [path, fs.statSync(join(parent, path)).isFile() && fs.readFileSync(join(parent, path), 'hex')])
const schemaWith = (k: object) =>
  FileSchema.builder('rows')
    .primitive('id', 'INT32', 'REQUIRED')
    .add(new SchemaElement({ name: 'k', repetitionType: 'OPTIONAL', ...k }))
    .build()
async function place(path: string, content: Uint8Array | string | object[]) {
  fs.mkdirSync(dirname(join(out, path)), { recursive: true })
  fs.writeFileSync(join(out, path), Array.isArray(content) ? await writeBytes(content) : content)
}
/** Checks that a write fails, and changes nothing. */
async function expectRefused(attempt: () => Promise<unknown>, message: RegExp | string) {
  const before = snapshot()
  await expect(attempt()).rejects.toThrow(message)
  expect(snapshot()).toEqual(before)
}

describe('partition values', () => {
  it('each stay one folder, and are read back by us and by DuckDB', async () => {
    const rows = keyed([...AWKWARD_TEXTS, null])
    const { files, rows: count } = await write(out, rows, byK)
    expect([files?.length, count, folders().length]).toEqual([rows.length, rows.length, rows.length])
    expect(new Set(files?.map(file => `${dirname(dirname(file))}/`))).toEqual(new Set([out]))
    expect(await read()).toEqual(rows)
    expect(await readByDuckDb()).toEqual(rows)
  })

  it('are spelled as Hive spells them, with one more escape against a guess that would change them', async () => {
    await write(out, keyed(['a/b=c', '50%', '..', 'New York', 'é', null, '2024-01-02', '12', '007', 'NULL']), byK)
    const names = ['%3007', '%4EULL', '.%2E', '12', '2024-01-02', '50%25', 'New York', '__HIVE_DEFAULT_PARTITION__']
    expect(folders()).toEqual([...names, 'a%2Fb%3Dc', 'é'].map(name => `k=${name}`))
  })

  it.each(GUESSED_TEXTS)('keep the text %j, with nothing beside it to show its type', async text => {
    await write(out, keyed([text]), byK)
    expect(await read()).toEqual(keyed([text]))
    expect(await readByDuckDb()).toEqual(keyed([text]))
  })

  const decimal = (precision, scale) => ({ type: 'DECIMAL', precision, scale })
  const clock = (type, unit, isAdjustedToUTC) => ({ type: 'INT64', logicalType: { type, unit, isAdjustedToUTC } })
  const integer = (bitWidth, isSigned) => ({ type: 'INTEGER', bitWidth, isSigned })
  const fixed = (typeLength, logicalType) => ({ type: 'FIXED_LEN_BYTE_ARRAY', typeLength, logicalType })
  it.each<[string, object, unknown[]]>([
    ['VARCHAR', { type: 'BYTE_ARRAY', logicalType: { type: 'STRING' } }, ['12', '2024-01-02']],
    ['BOOLEAN', { type: 'BOOLEAN' }, [true, false]],
    ['TINYINT', { type: 'INT32', logicalType: integer(8, true) }, [-128, 127]],
    ['UINTEGER', { type: 'INT32', logicalType: integer(32, false) }, [0, 2 ** 32 - 1]],
    ['INTEGER', { type: 'INT32' }, [-(2 ** 31), 2024]],
    ['BIGINT', { type: 'INT64' }, [-(2n ** 63n), 2n ** 53n + 1n]],
    ['UBIGINT', { type: 'INT64', logicalType: integer(64, false) }, [2n ** 64n - 1n]],
    ['DOUBLE', { type: 'DOUBLE' }, [0, 2024, 0.1 + 0.2, 1e21, 5e-324, Number.NaN, -Infinity]],
    ['FLOAT', { type: 'FLOAT' }, [0.1, 16_777_216, 3.4028235e38]],
    ['FLOAT', fixed(2, { type: 'FLOAT16' }), [0.5, 65_504]],
    ['DECIMAL(9,2)', { type: 'INT32', logicalType: decimal(9, 2) }, ['1.50', '-0.05']],
    ['DECIMAL(38,10)', fixed(16, decimal(38, 10)), ['-1234567890123456789012345678.0123456789']],
    ['DATE', { type: 'INT32', logicalType: { type: 'DATE' } }, ['1969-12-31', '0001-01-01']],
    ['TIME', clock('TIME', 'MICROS', false), ['23:59:59.000001']],
    ['TIMESTAMPTZ', clock('TIMESTAMP', 'MILLIS', true), [new Date(-1), new Date(1.7e12)]],
    ['TIMESTAMP_NS', clock('TIMESTAMP', 'NANOS', false), ['2024-01-02T03:04:05.123456789']],
    ['UUID', fixed(16, { type: 'UUID' }), ['123e4567-e89b-12d3-a456-426614174000']],
  ])('of type %s are read as they are from one file', async (sqlType, k, values) => {
    const [rows, schema, one] = [keyed([...values, null]), schemaWith(k), join(parent, 'one.parquet')]
    await write(one, rows, { schema })
    await write(out, (await open(one)).scan(), byK)
    expect(await read()).toEqual(await read(one))
    const typed = `read_parquet('${out}*/*.parquet', hive_types = { k: '${sqlType}' })`
    expect(await duckDb(`from ${typed} order by id`)).toEqual(await duckDb(`select id, k::${sqlType} k from '${one}'`))
    const ofTasks: unknown[] = []
    for await (const task of (await open(out)).scan().plan())
      for await (const row of runTask(JSON.parse(JSON.stringify(task))).rows()) ofTasks.push(row)
    expect(byId(ofTasks)).toEqual(await read(one))
    const [{ k: first }] = await read(one)
    expect((await (await open(out)).scan().where(eq('k', first)).toArray()).length).toBe(1)
  })

  it('of several keys nest in their order, and are not stored', async () => {
    const random = new Random(3)
    const rows = times(3000, id => ({ 'the city': `c${random.between(0, 8)}`, id, day: random.between(1, 6) }))
    const { files = [] } = await write(out, rows, { partitionBy: ['DAY', 'the city'] })
    expect(files.length).toBe(54)
    expect(files[0]).toMatch(/out\/day=1\/the city=c0\/part-[\w-]+\.parquet$/)
    expect((await open(files[0])).schema.root.children.map(({ name }) => name)).toEqual(['id'])
    expect(await read()).toEqual(rows)
    expect(await readByDuckDb()).toEqual(rows.map(row => ({ ...row, day: BigInt(row.day) })))
  })

  it('are inferred again where a folder does not fit the recorded type', async () => {
    await write(out, keyed([1, 2]), byK)
    await place('k=other/a.parquet', [{ id: 2 }])
    expect(await read()).toEqual(keyed(['1', '2', 'other']))
  })

  it.each([
    ['', /column k: "" would give a folder that Spark cannot read; .*nullif\(k, ''\)/],
    ['__HIVE_DEFAULT_PARTITION__', /pyarrow would read as null/],
    ['é'.repeat(127), /too long for a folder's name/],
    ['/'.repeat(85), /too long for a folder's name/],
  ])('refuse %j', (text, message) => expectRefused(() => write(out, keyed(['a', text]), byK), message))

  it('refuse -0, and null in a required column', async () => {
    await expectRefused(() => write(out, keyed([1, -0]), byK), '-0 would be read as 0')
    const scan = (await open(await writeBytes(keyed([1, null])))).scan()
    const schema = schemaWith({ type: 'DOUBLE', repetitionType: 'REQUIRED' })
    await expectRefused(() => write(out, scan, { ...byK, schema }), /column k: it is required/)
  })

  it('are refused where the file system takes two for one', async () => {
    const fold = path => path.replace(/k=[^/]+/, name => name.toLowerCase())
    for (const name of ['mkdir', 'realpath'] as const)
      calls[name].mockImplementation(((path, ...rest) => real[name](fold(path), ...rest)) as never)
    calls.unlink.mockImplementation(path => real.unlink(fold(path)))
    await expectRefused(() => write(out, keyed(['paris', 'Paris']), byK), /does not keep the name k=Paris\/ apart/)
  })
})

describe('partition keys', () => {
  it.each<[object, string[], RegExp]>([
    [{ id: 1, k: 1 }, ['kk'], /no column kk; the nearest is k/],
    [{ id: 1, k: 1 }, ['k', 'K'], /k is given twice/],
    [{ id: 1, k: 1 }, ['id', 'k'], /every column is a partition key/],
    [{ id: 1, k: [1] }, ['k'], /cannot hold a value of type list/],
    [{ id: 1, k: new Uint8Array(1) }, ['k'], /cannot hold a value of type binary/],
    [{ id: 1, k: { a: 1 } }, ['k.a'], /lies inside a column/],
    [{ id: 1, 'a/b': 1 }, ['a/b'], /rename it/],
    [{ id: 1, 'a=b': 1 }, ['a=b'], /rename it/],
    [{ id: 1, _k: 1 }, ['_k'], /rename it/],
    [{ id: 1, '..': 1 }, ['..'], /rename it/],
    [{ K: 1, k: 1 }, ['k'], /take this partition key for the column K/],
  ])('of %j by %j are refused', (row, partitionBy, message) =>
    expectRefused(() => write(out, [row], { partitionBy }), message),
  )

  it('pass over options for columns, which the others take', async () => {
    const columns = { k: { bloomFilter: true }, id: { bloomFilter: true } }
    await write(out, keyed(['a']), { ...byK, columns })
    const [chunk] = (await (await open(out)).metadata(0)).rowGroups[0].columns
    expect(chunk.metaData?.bloomFilterLength).toBeGreaterThan(0)
  })

  it('may be null in every row', async () => {
    await write(out, keyed([null, null]), byK)
    expect(await read()).toEqual(keyed([null, null]))
  })
})

describe('a folder', () => {
  it('is a target that ends in a slash, or has an option of folders', async () => {
    await write(pathToFileURL(out), keyed([1]))
    await write(out.slice(0, -1), keyed([2], 1), { existing: 'append' })
    expect(await (await open(out)).scan().toArray()).toEqual(keyed([1, 2]))
    await expectFailure(write(new PassThrough(), keyed([1]), byK), InvalidArgumentError, /a folder's path/)
    await expectFailure(write(out, keyed([1]), { overwrite: true }), InvalidArgumentError, /existing: 'replace'/)
    await expectFailure(write(out, [], { partitionBy: 'k' as never }), InvalidArgumentError, /an array/)
  })

  it('has files of at most maxFileBytes, whose names keep the rows in order', async () => {
    const random = new Random(1)
    const rows = times(6000, id => ({ id, noise: random.bytes(40), k: id % 2 }))
    const { files = [], bytes } = await write(out, rows, { ...byK, maxFileBytes: 12_000 })
    const sizes = files.map(file => fs.statSync(file).size)
    expect(Math.max(...sizes)).toBeLessThanOrEqual(12_000)
    expect(sizes.reduce((a, b) => a + b)).toBe(bytes)
    expect(await (await open(out)).scan().toArray()).toEqual(rows.toSorted((a, b) => a.k - b.k))
  })

  it("counts a misfit's row in the source, or not at all", async () => {
    const rows = times(3000, id => ({ id: id === 2500 ? null : Math.sqrt(id), k: id % 2 }))
    const scan = (await open(await writeBytes(rows))).scan()
    const schema = FileSchema.builder('rows')
      .primitive('id', 'DOUBLE', 'REQUIRED')
      .primitive('k', 'DOUBLE', 'OPTIONAL')
      .build()
    await expectRefused(() => write(out, scan, { schema, maxFileBytes: 8000 }), /^row 2500, column id: it is required/)
    await expectRefused(() => write(out, scan, { schema, ...byK }), /^column id: it is required/)
  })

  it('gets no partition from a source without rows, and without partitions one empty file', async () => {
    const schema = schemaWith({ type: 'INT32' })
    expect(await write(out, [], { ...byK, schema })).toEqual({ rows: 0, rowGroups: 0, bytes: 0, files: [] })
    expect(snapshot()).toEqual([])
    await write(out, [], { schema })
    expect(String((await open(out)).schema)).toBe(String(schema))
  })

  it('gets nothing from a source with neither rows nor a schema', async () => {
    for (const source of [[], [[], []], new PassThrough({ objectMode: true }).end()])
      expect(await write(out, source, byK)).toEqual({ rows: 0, rowGroups: 0, bytes: 0, files: [] })
    expect(snapshot()).toEqual([])
  })

  it('takes shredded variants and fixed binary through the sort', async () => {
    const schema = FileSchema.builder('rows')
      .primitive('id', 'INT32', 'REQUIRED')
      .fixedLengthPrimitive('fixed', 2, 'OPTIONAL')
      .add(SchemaElement.group('v', 'OPTIONAL', 0, { type: 'VARIANT' }), v =>
        v
          .primitive('metadata', 'BYTE_ARRAY', 'REQUIRED')
          .primitive('value', 'BYTE_ARRAY', 'OPTIONAL')
          .primitive('typed_value', 'BOOLEAN', 'OPTIONAL'),
      )
      .primitive('k', 'INT32', 'REQUIRED')
      .build()
    const rows = times(160, id => ({
      id,
      fixed: id % 3 ? new Uint8Array([id, 1]) : null,
      v: [true, 'a', null][id % 3],
      k: id % 80,
    }))
    await write(out, rows, { ...byK, schema })
    expect(await read()).toEqual(rows)
  })
})

describe('a folder that has files', () => {
  beforeEach(async () => {
    await write(out, keyed(['a', 'b']), byK)
  })

  it('is refused', () => expectRefused(() => write(out, keyed(['c']), byK), /has files, such as k=a\/.*'append'/))

  it('is not one that has only hidden files', async () => {
    out = join(parent, 'other/')
    for (const name of ['_SUCCESS', '.DS_Store', 'k=a/.part.tmp', '_temporary/0/a.parquet']) await place(name, '')
    await write(out, keyed(['a']), byK)
    expect(await read()).toEqual(keyed(['a']))
  })

  it('is appended to', async () => {
    await write(out, keyed(['b', 'c'], 2), { ...byK, existing: 'append' })
    expect(await (await open(out)).scan().toArray()).toEqual(keyed(['a', 'b', 'b', 'c']))
  })

  it('has only the data files of the written partitions replaced, however those are spelled', async () => {
    await place('k=%62/000000_0', [{ id: 7 }])
    await place('k=b/notes.txt', 'keep')
    await write(out, keyed(['b', 'c'], 1), { ...byK, existing: 'replace' })
    expect(await read()).toEqual(keyed(['a', 'b', 'c']))
    expect(fs.readFileSync(join(out, 'k=b/notes.txt'), 'utf8')).toBe('keep')
  })

  it('may be the source too', async () => {
    await write(out, (await open(out)).scan(), { ...byK, existing: 'append' })
    const { files } = await write(out, (await open(out)).scan(), { ...byK, existing: 'replace' })
    expect((await open(out)).files).toEqual(files)
    expect(await read()).toEqual(byId([...keyed(['a', 'b']), ...keyed(['a', 'b'])]))
  })

  it.each(['append', 'replace'] as const)('refuses to %s with other keys', async existing => {
    const rows = [{ id: 1, k: 'a', j: 1 }]
    for (const partitionBy of [[], ['j'], ['k', 'j']])
      await expectRefused(() => write(out, rows, { partitionBy, existing }), /is partitioned by k, but the new files/)
  })

  it('gives new files its schema, or names the column that does not fit', async () => {
    const append = (rows, schema?) => write(out, rows, { ...byK, existing: 'append', schema })
    await append([{ k: 'c', id: null }])
    await append([{ k: 'd', id: 3 }], schemaWith({ type: 'BYTE_ARRAY', logicalType: { type: 'STRING' } }))
    expect((await (await open(out)).scan().toArray()).map(({ id }) => id)).toEqual([0, 1, null, 3])
    await expectRefused(() => append([{ k: 'a', id: 'text' }]), /column id/)
    await expectRefused(() => append([{ k: 5, id: 1 }]), /column k/)
    await expectRefused(() => append([{ k: 'a', id: 1, more: 1 }]), /more/)
  })

  it('takes a new column only if all its files are replaced', async () => {
    const wider = async keys => (await open(await writeBytes(keyed(keys).map(row => ({ ...row, more: 1 }))))).scan()
    for (const existing of ['append', 'replace'] as const)
      await expectRefused(async () => write(out, await wider(['a']), { ...byK, existing }), /column more: the files/)
    await write(out, await wider(['a', 'b']), { ...byK, existing: 'replace' })
    expect(await read()).toEqual(byId(await (await wider(['a', 'b'])).toArray()))
  })

  it("matches another writer's files, which may store the keys too", async () => {
    for (const stores of [true, false]) {
      out = join(parent, `${stores}/`)
      const rows = "select i::int id, i % 2 k, timestamp '2024-01-02' t from range(2) r(i)"
      await duckDb(`copy (${rows}) to '${out}' (format parquet, partition_by k, write_partition_columns ${stores})`)
      await write(out, [{ id: 2, k: 1, t: '2024-01-03T00:00:00' }], { ...byK, existing: 'replace' })
      expect((await read()).map(({ id, k }) => [id, k])).toEqual([
        [0, 0n],
        [2, 1n],
      ])
      expect((await readByDuckDb()).length).toBe(2)
    }
  })

  it("is refused if it is a table's", async () => {
    fs.mkdirSync(join(parent, 'new', '_delta_log'))
    await expectRefused(() => write(out, keyed(['a']), { ...byK, existing: 'replace' }), /the Delta Lake table/)
  })
})

describe('a source that joins a folder', () => {
  it.each<[string, (k: string) => object]>([
    ['rows', k => [{ id: 1, k }]],
    ['a stream of rows', k => new Set([{ id: 1, k }]).values()],
    ['columns', k => ({ id: [1], k: [k] })],
    ['Arrow', k => tableFromArrays({ id: [1], k: [k] })],
  ])("keeps a key's text in %s, where another writer's folders look like numbers", async (_, sourceOf) => {
    await place('k=2134/old.parquet', [{ id: 0 }])
    await write(out, sourceOf('02134') as never, { ...byK, existing: 'replace' })
    expect(await readByDuckDb()).toEqual(keyed(['2134', '02134']))
  })

  it.each(['k', 'id'])('refuses text for the integers of %s, which would lose its zeros', async name => {
    await write(out, [{ id: 1n, k: 2134n }], byK)
    const scan = (await open(await writeBytes([{ id: 2n, k: 2134n, [name]: '02134' }]))).scan()
    await expectRefused(() => write(out, scan, { ...byK, existing: 'replace' }), /it is text, but int64/)
  })

  it.each(['k', 'id'])('refuses rows and columns whose text would lose its zeros in the integers of %s', async name => {
    await write(out, [{ id: 1n, k: 2134n }], byK)
    const rows = [{ id: 2n, k: 2134n, [name]: '02134' }]
    for (const source of [rows, { id: [2n], k: [2134n], [name]: ['02134'] }])
      await expectRefused(() => write(out, source, { ...byK, existing: 'replace' }), /would lose its leading zero/)
  })

  it('refuses columns and Arrow tables that lack a key, and so keeps the partition of nulls', async () => {
    await write(out, keyed(['a', null]), byK)
    for (const source of [{ id: [7] }, tableFromArrays({ id: [7] })])
      await expectRefused(() => write(out, source, { ...byK, existing: 'replace' }), /\bk\b/)
  })

  it.each(['_metadata', '_spark_metadata/0'])('is refused if readers would go by %s', async list => {
    await write(out, keyed(['a']), byK)
    await place(list, 'a list of files')
    await expectRefused(() => write(out, keyed(['b']), { ...byK, existing: 'append' }), /would miss the new files/)
  })

  it('ends a source that it has begun to read, and then refuses', async () => {
    await write(out, keyed(['a']), byK)
    const source = (function* () {
      yield* keyed(['b', 'c'])
    })()
    await expectRefused(() => write(out, source, { existing: 'append' }), /not partitioned/)
    expect(source.next().done).toBe(true)
  })
})

describe.each([
  ['a new folder', undefined],
  ['one that is replaced', 'replace'],
] as const)('a failure in %s changes nothing', (_, existing) => {
  const rows = times(100, id => ({ id, j: id % 5, k: id % 50 }))
  const options = { partitionBy: ['j', 'k'], existing }
  beforeEach(async () => {
    if (existing) await write(out, rows.slice(0, 10), options)
  })

  it('if the source fails', async () => {
    async function* failing() {
      yield* (await open(await writeBytes(rows))).scan().batches()
      throw new Error('the source broke')
    }
    await expectRefused(() => write(out, failing(), options), 'the source broke')
  })

  it.each([1, 30, 50])('if file %i cannot be published', async failing => {
    let count = 0
    calls.rename.mockImplementation((from, to) =>
      ++count === failing ? Promise.reject(Object.assign(new Error(), { code: 'ENOSPC' })) : real.rename(from, to),
    )
    await expectRefused(() => write(out, rows, options), 'the disk is full')
  })

  it.each(['open', 'rename'] as const)('if it is aborted during the 40th %s', async call => {
    const controller = new AbortController()
    let count = 0
    calls[call].mockImplementation(((...args: [string, string]) => {
      if (++count === 40) controller.abort(new Error('enough'))
      return real[call](...args)
    }) as never)
    await expectRefused(() => write(out, rows, { ...options, signal: controller.signal }), 'enough')
  })
})

it('keeps the new files, and says so, if old ones cannot be deleted', async () => {
  const [old] = (await write(out, keyed(['a']), byK)).files ?? []
  calls.unlink.mockImplementation(path => (path === old ? Promise.reject(new Error('no')) : real.unlink(path)))
  await expect(write(out, keyed(['a'], 1), { ...byK, existing: 'replace' })).rejects.toThrow(/new files are in place/)
  expect(await read()).toEqual(keyed(['a', 'a']))
})
