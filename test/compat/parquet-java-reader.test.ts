import { afterEach, describe, expect, test, vi } from 'vitest'
import {
  Configuration,
  FilterApi,
  FilterCompat,
  GroupReadSupport,
  ParquetReader,
  Path,
} from '../../src/compat/parquet-java/index.js'
import { CorruptFileError, InvalidArgumentError, SourceError, UnsupportedError } from '../../src/index.js'
import { Scan } from '../../src/scan/scan.js'
import { collect, expectFailure, range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { builderOf, confOf, fileWriter, idsOf, readGroups } from './parquet-java-reading.js'

const folder = tempFolder()
const fileOf = fileWriter()
const ID = [w.required('id', w.INT32)]
const idRows = (count: number) => range(count).map(id => ({ id }))
const idIs = (id: number) => FilterCompat.get(FilterApi.eq(FilterApi.intColumn('id'), id))

afterEach(() => void vi.restoreAllMocks())

describe('read', () => {
  const path = fileOf(ID, idRows(20_000), { rowGroupRows: 9000 })

  test('gives records until null, and they outlive the reader', async () => {
    const reader = await builderOf(path).withConf(new Configuration()).build()
    const groups = []
    for (let group = await reader.read(); group !== null; group = await reader.read()) groups.push(group)
    expect(await reader.read()).toBeNull()
    await reader.close()
    await reader.close()
    expect(idsOf(groups)).toEqual(range(20_000))
    await expectFailure(reader.read(), InvalidArgumentError, /the reader is closed/)
  })

  test('keeps the order of calls that overlap', async () => {
    const reader = builderOf(fileOf(ID, idRows(5), { rowGroupRows: 2 })).build()
    const groups = await Promise.all(range(6).map(() => reader.read()))
    expect(groups.map(group => group?.getInteger(0, 0))).toEqual([0, 1, 2, 3, 4, undefined])
  })

  test('is stopped by close, and by leaving a loop', async () => {
    const [pending, looped] = [builderOf(path).build(), builderOf(path).build()]
    await Promise.all([expectFailure(pending.read(), InvalidArgumentError, /closed/), pending.close()])
    for await (const _ of looped) break
    await expectFailure(looped.read(), InvalidArgumentError, /closed/)
  })

  test('goes on failing, so that a failure never passes for the end', async () => {
    const reader = builderOf(`${folder.path}/absent.parquet`).build()
    await Promise.all(range(2).map(() => expectFailure(reader.read(), SourceError, /absent\.parquet/)))
    await expectFailure(reader.read(), SourceError, /absent\.parquet/)
  })

  test('reads each file of a folder by its own schema, and adds no partition column', async () => {
    folder.write('t/a.parquet', w.writeParquet(ID, idRows(1)))
    folder.write('t/b.parquet', w.writeParquet(ID, []))
    folder.write('t/k=1/c.parquet', w.writeParquet([w.optional('s', w.STRING), ...ID], [{ id: 1, s: 'x' }]))
    folder.write('t/_SUCCESS', '')
    folder.write('t/.a.parquet.crc', 'junk')
    expect((await readGroups(`${folder.path}/t/`)).map(String)).toEqual(['id: 0\n', 's: x\nid: 1\n'])
  })

  test('refuses a damaged schema element only where it is read', async () => {
    const path = fileOf([...ID, w.optional('f', w.fixed(2))], idRows(1), {
      editFooter: footer => void Object.assign(footer.schema[2], { type_length: 0 }),
    })
    await expectFailure(readGroups(path), CorruptFileError, /parquet, column f: .*no length/)
    expect(idsOf(await readGroups(path, { schema: 'message m { required int32 id; }' }))).toEqual([0])
  })
})

describe('Path', () => {
  test.each(['file:', 'file://', 'file://localhost'])('takes %s before a path that is not decoded', async prefix => {
    const path = folder.write('a b%20#.parquet', w.writeParquet(ID, idRows(1)))
    expect(idsOf(await readGroups(prefix + path))).toEqual([0])
  })

  test('joins and splits', () => {
    const path = new Path(new Path('s3a://lake/trips/'), 'day=1//a.parquet')
    expect([path, path.getName(), path.getParent()].join(' ')).toBe(
      's3a://lake/trips/day=1/a.parquet a.parquet s3a://lake/trips/day=1',
    )
    expect([new Path(path, '/other'), new Path('/', 'a'), new Path('a', 'file:/b')].join(' ')).toBe(
      's3a://lake/other /a file:/b',
    )
    expect([String(new Path('/a').getParent()), new Path('/').getParent()]).toEqual(['/', null])
  })

  test('of another file system is refused', async () => {
    await expectFailure(readGroups('hdfs:///a.parquet'), UnsupportedError, /hdfs: URLs are not supported/)
  })
})

describe('the builder', () => {
  test.each([
    ['useStatsFilter', 'parquet.filter.stats.enabled', 'statistics'],
    ['useDictionaryFilter', 'parquet.filter.dictionary.enabled', 'dictionaries'],
    ['useBloomFilter', 'parquet.filter.bloom.enabled', 'bloomFilters'],
    ['useColumnIndexFilter', 'parquet.filter.columnindex.enabled', 'pageIndex'],
  ])('%s overrides %s, and sets %s alone', async (method, key, pushdown) => {
    const scans = vi.spyOn(Scan, 'of')
    const builder = () => builderOf(fileOf(ID, idRows(1)))
    const off = confOf({ [key]: 'false' })
    for (const built of [builder()[method](false), builder().withConf(off), builder()[method]().withConf(off)])
      await collect(built.build())
    const switchedOff = scans.mock.calls.map(([, options]) =>
      Object.keys(options.pushdown).filter(name => !options.pushdown[name]),
    )
    expect(switchedOff).toEqual([[pushdown], [pushdown], []])
  })

  test('statistics skip row groups, unless they are distrusted', async () => {
    const editChunk = metadata => void Object.assign(metadata.statistics, { max_value: w.INT32.store(0) })
    const builder = builderOf(fileOf(ID, idRows(3), { statistics: true, editChunk })).withFilter(idIs(2))
    expect(await collect(builder.build())).toEqual([])
    expect(idsOf(await collect(builder.useStatsFilter(false).build()))).toEqual([2])
  })

  test('checksums are verified unless that is switched off', async () => {
    const editPages = pages => pages.map(page => ({ ...page, header: { ...page.header, crc: 1 } }))
    const builder = builderOf(fileOf(ID, idRows(1), { editPages }))
    await expectFailure(collect(builder.build()), CorruptFileError, /checksum/)
    expect(idsOf(await collect(builder.usePageChecksumVerification(false).build()))).toEqual([0])
  })

  test('ranges divide a file by the midpoints of its row groups', async () => {
    // Each row group takes a little over 400 bytes.
    const builder = builderOf(fileOf(ID, idRows(300), { rowGroupRows: 100 }))
    expect(idsOf(await collect(builder.withFileRange(0, 500).build()))).toEqual(range(100))
    expect(idsOf(await collect(builder.withFileRange(500n, 2n ** 63n - 1n).build()))).toEqual(range(300).slice(100))
  })

  test('takes the configuration as it is at build, and leaves it alone', async () => {
    const conf = new Configuration()
    const builder = builderOf(fileOf(ID, idRows(1))).withConf(conf)
    const reader = builder.useStatsFilter(false).build()
    conf.set('parquet.read.schema', 'nonsense')
    expect([idsOf(await collect(reader)), conf.get('parquet.filter.stats.enabled')]).toEqual([[0], null])
  })

  test.each([
    [() => ParquetReader.builder(new GroupReadSupport(), 'a'), InvalidArgumentError, /must be a Path/],
    [() => ParquetReader.builder({}, new Path('a')), InvalidArgumentError, /must be a GroupReadSupport/],
    [() => new Path(''), InvalidArgumentError, /not empty/],
    [() => builderOf('a').withConf({}), InvalidArgumentError, /must be a Configuration/],
    [() => builderOf('a').withFileRange(5, 4), InvalidArgumentError, /at least 5/],
    [() => builderOf('a').set('parquet.filter.stats.enabled', 'no').build(), InvalidArgumentError, /true or false/],
    [() => builderOf('a').withFilter(idIs(1)).useRecordFilter(false).build(), UnsupportedError, /each record/],
    [() => confOf({ key: undefined }), InvalidArgumentError, /the value of key must be text/],
  ])('refuses %s', (misuse, kind, message) => {
    expect(misuse).toThrow(kind)
    expect(misuse).toThrow(message)
  })
})

describe('parquet.read.schema', () => {
  const item = w.group(w.optional('a', w.INT32), w.optional('b', w.STRING))
  const path = fileOf(
    [
      ...ID,
      w.optional('m', w.mapOf(w.required('key', w.STRING), w.optional('value', item))),
      w.optional('a "b"', w.decimal(4, 2, 'FIXED_LEN_BYTE_ARRAY')),
    ],
    [{ id: 1, m: { k: { a: 2, b: 'x' }, l: null } }],
  )

  test('prunes and reorders at every level, even inside a map', async () => {
    const schema = `message part {
      OPTIONAL group m (MAP) = 3 { repeated group key_value { optional group value { optional binary b (UTF8); optional int32 a; } } }
      required int32 id (INTEGER(32, true)) = 1;
    }`
    const [group] = await readGroups(path, { schema })
    expect(String(group)).toBe('m\n  key_value\n    value\n      b: x\n      a: 2\n  key_value\nid: 1\n')
    expect([group.getType().getName(), group.getInteger(1, 0)]).toEqual(['part', 1])
  })

  test('takes what a type prints, and a message without fields', async () => {
    const [whole] = await readGroups(path)
    const [again] = await readGroups(path, { schema: String(whole.getType()) })
    expect(`${again.getType()}${again}`).toBe(`${whole.getType()}${whole}`)
    expect((await readGroups(path, { schema: 'message none {}' })).map(String)).toEqual([''])
  })

  test.each([
    ['message m { required int32 ID; }', /column ID: parquet.read.schema names it, but the file has no such field/],
    ['message m { required int64 id; }', /has it as required int64, but the file as required int32/],
    ['message m { optional int32 id; }', /has it as optional int32/],
    ['message m { required int32 id; required int32 id; }', /names it twice/],
    ['message m {\nrequired int32 id\n}', /has } on line 3, where ; should come/],
    ['message m { required int32 id (A(', /ends on line 1, where \) should come/],
    ['message m { required int32 "id; }', /where a name should come/],
    ['message m {} x', /where the end should come/],
    ['id', /where message should come/],
  ])('refuses %s', async (schema, message) => {
    await expectFailure(readGroups(path, { schema }), InvalidArgumentError, message)
  })
})

test('takes limits from the configuration', async () => {
  const path = fileOf(ID, idRows(100))
  const readerWith = (bytes: string) => builderOf(path).set('marquet.limits.pageBytes', bytes).build()
  await expect(readerWith('10').read()).rejects.toThrow(/limits\.pageBytes/)
  expect(idsOf(await collect(readerWith('Infinity')))).toEqual(range(100))
  expect(() => readerWith('many')).toThrow(/marquet\.limits\.pageBytes must be a whole number/)
})
