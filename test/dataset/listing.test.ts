import { symlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, it } from 'vitest'
import { CorruptFileError, InvalidArgumentError, max, open, SourceError } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { expectFailure, range, readRows, readValues } from '../support/reading.js'
import { filtered } from '../support/scanning.js'
import { INT32, required } from '../support/writer/index.js'
import { idFile, treeMaker } from './trees.js'

const tree = treeMaker()

const root = tree({
  '10.parquet': 1,
  '9.parquet': 2,
  'B.parquet': 3,
  'a.parquet': 4,
  'a/deep/part': 5,
  'a/x.parquet': 6,
  _SUCCESS: '',
  '.a.parquet.crc': 'junk',
  '_temporary/0.parquet': 'junk',
  'a/_metadata.parquet': 'junk',
})

it("reads a folder's files in code-unit order, without markers and unfinished work", async () => {
  for (const source of [root, `${root}/`, pathToFileURL(root)])
    expect(await readValues(source)).toEqual([1, 2, 3, 4, 5, 6])
})

it('reads a list in its order, with repeats and sources of any kind', async () => {
  const file = join(root, '9.parquet')
  expect(await readValues([join(root, 'a'), file, idFile(7), idFile(), file, `${root}/B*`])).toEqual([5, 6, 2, 7, 2, 3])
})

it.each([
  ['*.parquet', [1, 2, 3, 4]],
  ['?.parquet', [2, 3, 4]],
  ['{a,9}.parquet', [2, 4]],
  ['[0-9]*', [1, 2]],
  ['*/*.parquet', [6]],
  ['**/*.parquet', [1, 2, 3, 4, 6]],
  ['**', [1, 2, 3, 4, 5, 6]],
  ['a*', [4, 5, 6]],
  ['*/deep', [5]],
])('expands %s', async (pattern, ids) => {
  expect(await readValues(join(root, pattern))).toEqual(ids)
})

it('takes a path that exists for itself, even if it is hidden or looks like a pattern', async () => {
  const odd = tree({ '[ab].parquet': 1, 'a.parquet': 2, _hidden: 3 })
  expect(await readValues([join(odd, '[ab].parquet'), join(odd, '_hidden')])).toEqual([1, 3])
})

it('follows links, but not round in a circle', async () => {
  const linked = tree({ 'in/a': 1 })
  symlinkSync(join(root, 'a'), join(linked, 'out'))
  symlinkSync(linked, join(linked, 'in/up'))
  expect(await readValues(linked)).toEqual([1, 5, 6])
  symlinkSync(linked, join(linked, 'self'))
  expect(await readValues(join(linked, '*'))).toEqual([1, 5, 6])
})

it('fails rather than give no rows, or wrong ones', async () => {
  await expectFailure(open([]), InvalidArgumentError, /empty/)
  await expectFailure(open(join(root, '*.csv')), SourceError, /\*\.csv: no file matches/)
  await expectFailure(open([root, join(root, 'absent')]), SourceError, /absent: no such file/)
  await expectFailure(open(tree({ _SUCCESS: '' })), SourceError, /no data files/)
  await expectFailure(open(tree({ a: 1, '_delta_log/0.json': '{}' })), SourceError, /Delta Lake/)
  await expectFailure(readRows(tree({ 'a.txt': 'no Parquet file', 'b.txt': 'nor this' })), CorruptFileError, /a\.txt/)
})

describe.each(['_delta_log/0.json', '.hoodie/hoodie.properties', 'metadata/v1.metadata.json'])(
  'a table with %s',
  mark => {
    const lake = tree({ [`t/${mark}`]: '{}', 't/data/a=1/b=2/f.parquet': 1, 'plain/f': 2, 't2/f': 3 })
    const deep = join(lake, 't/data/a=1/b=2')
    const refused = (source: string | URL) =>
      expectFailure(open(source), SourceError, /it lies inside .*t, an? .* table/)

    it('has every folder inside it refused, however that is named', async () => {
      for (const source of [join(lake, 't/data'), deep, pathToFileURL(deep), relative('.', deep)]) await refused(source)
      const before = process.cwd()
      process.chdir(deep)
      try {
        for (const source of ['.', '..']) await refused(source)
      } finally {
        process.chdir(before)
      }
    })

    it('refuses a glob that reaches its files from above, and no other', async () => {
      for (const pattern of ['**/*.parquet', 't*/data', '*/data/*/*/*'])
        await expectFailure(open(join(lake, pattern)), SourceError, /t\/?: it is an? .* table/)
      expect(await readValues(join(lake, '**/f'))).toEqual([2, 3])
    })

    it('is found through links, into it or out of it', async () => {
      const links = tree({ f: 4 })
      symlinkSync(deep, join(links, 'in'))
      symlinkSync(join(lake, 'plain'), join(lake, 't/out'))
      for (const source of [join(links, 'in'), links, join(lake, 't/out')]) await refused(source)
    })

    it('leaves its files to a glob or their own names, and its neighbours alone', async () => {
      for (const path of ['t/**/*.parquet', 't/data/*', 't/data/a=1/b=2/f.parquet'])
        expect(await readValues(join(lake, path))).toEqual([1])
      expect(await readValues(join(lake, 't2'))).toEqual([3])
    })
  },
)

it("names its files, and gives each one's footer", async () => {
  const folder = tree({ a: idFile(1), b: idFile(1, 2) })
  const dataset = await open(folder)
  expect(dataset.files).toEqual([join(folder, 'a'), join(folder, 'b')])
  expect((await dataset.metadata(1)).rowGroups[0].numRows).toBe(2)
  await expectFailure(dataset.metadata(2), InvalidArgumentError, /no file 2/)
})

describe('the file-name and row-number columns', () => {
  const ids = range(20).map(i => 100 + i)
  const folder = tree({ a: fileOf(required('id', INT32), ids, { rowGroupRows: 5 }), b: idFile(7, 8) })
  const [a, b] = ['a', 'b'].map(name => join(folder, name))
  const options = { fileNameColumn: 'file', rowNumberColumn: 'row' }

  it('count from the start of each file, whatever is skipped', async () => {
    const scan = (await open(folder, options)).scan()
    expect(await scan.where('id in (113, 8)').toArray()).toEqual([
      { id: 113, file: a, row: 13n },
      { id: 8, file: b, row: 1n },
    ])
    expect(await scan.select('row').offset(19).limit(2).toArray()).toEqual([{ row: 19n }, { row: 0n }])
  })

  it('skip files and row groups', async () => {
    const dataset = await open(folder, options)
    expect(await filtered(dataset, "file like '%b'")).toMatchObject({ result: [7, 8], filesRead: 1 })
    expect(await filtered(dataset, 'row in (6, 8, 19)')).toMatchObject({ result: [106, 108, 119], rowGroupsRead: 2 })
  })

  it.each([true, false])('filter and aggregate (pushdown: %s)', async pushdown => {
    const dataset = await open(folder, options)
    const { result } = await filtered(dataset, "row not between 1 and 18 or file like '%b'", pushdown)
    expect(result).toEqual([100, 119, 7, 8])
    const groups = await dataset.scan({ pushdown }).aggregate({ last: max('row') }, { groupBy: ['file'] })
    expect(Object.fromEntries(groups.map(({ file, last }) => [file, last]))).toEqual({ [a]: 19n, [b]: 1n })
  })

  it.each([{ fileNameColumn: 'id' }, { rowNumberColumn: 'id' }, { fileNameColumn: 'x', rowNumberColumn: 'x' }])(
    'cannot take the name of another: %j',
    clash => expectFailure(open(folder, clash), InvalidArgumentError, /there is such a column/),
  )
})
