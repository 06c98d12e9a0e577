import { afterEach, describe, expect, it, vi } from 'vitest'
import { times } from '../kernels/random.js'
import { field, partitionField, structType, TableBuilder } from '../support/iceberg/index.js'
import { idsOf, idsWhere, marquet, measured, opened } from './tables.js'

const FIELDS = [field(1, 'id', 'int'), field(2, 'part', 'string')]
const rows = (ids: number[], part: string | null = 'a') => ids.map(id => ({ id, part }))
const partitioned = (formatVersion: 2 | 3 = 2) =>
  new TableBuilder({ fields: FIELDS, partitionBy: [partitionField(2, 'identity')], formatVersion })

afterEach(() => void vi.unstubAllEnvs())

describe('position deletes', () => {
  it('apply in the commit that adds the rows, but not to later data', async () => {
    const table = new TableBuilder({ fields: FIELDS })
    const [same, later] = [table.dataFile(rows([1, 2])), table.dataFile(rows([3, 4]))]
    table.commit({
      add: [
        same,
        table.positionDeletes([
          [same, [0]],
          [later, [0]],
        ]),
      ],
    })
    table.commit({ add: [later] })
    expect(await idsOf(table)).toEqual([2, 3, 4])
  })

  it('apply only within their partition, if they name several files', async () => {
    const table = partitioned()
    const files = [[1, 2], [3]].map(ids => table.dataFile(rows(ids), { partition: ['a'] }))
    const deletes = table.positionDeletes(
      files.map(file => [file, [0]]),
      { partition: ['b'] },
    )
    table.commit({ add: [...files, deletes] })
    expect(await idsOf(table)).toEqual([1, 2, 3])
  })

  describe.each(['bounds', 'a reference', 'a vector'])('that name one file by %s', way => {
    it.each([
      ['another value', undefined, ['b']],
      ['another spec', [partitionField(1, 'identity')], [99]],
      ['no partition', [], []],
    ])('apply from %s, whatever the filter', async (_, spec, partition) => {
      const table = partitioned(way === 'a vector' ? 3 : 2)
      const file = table.dataFile(rows([1, 2]), { partition: ['a'] })
      table.commit({ add: [file] })
      if (spec) table.setSpec(spec)
      const reference = { referencedFile: file.path, metrics: false } as const
      const options = { specId: table.specId, partition, ...(way === 'a reference' && reference) }
      const deletes =
        way === 'a vector' ? table.deletionVector(file, [0], options) : table.positionDeletes([[file, [0]]], options)
      table.commit({ add: [deletes] })
      for (const where of ['true', "part = 'a'", 'id < 5']) expect(await idsOf(table, where)).toEqual([2])
    })
  })

  it('may repeat, come unsorted, and lie outside the file', async () => {
    const table = new TableBuilder({ fields: FIELDS })
    const file = table.dataFile(rows([0, 1, 2, 3]))
    const fields = [field(2147483546, 'file_path', 'string'), field(2147483545, 'pos', 'long')]
    const deletes = [3n, 1n, 3n, 2n ** 60n, -1n].map(pos => ({ file_path: file.path, pos }))
    table.commit({ add: [file, table.dataFile(deletes, { content: 'positions', fields })] })
    expect(await idsOf(table)).toEqual([0, 2])
  })

  it('give way to a deletion vector', async () => {
    const table = new TableBuilder({ fields: FIELDS, formatVersion: 3 })
    const file = table.dataFile(rows([0, 1, 2]))
    table.commit({ add: [file, table.positionDeletes([[file, [0]]]), table.deletionVector(file, [1])] })
    expect(await idsOf(table)).toEqual([0, 2])
  })

  it('leave a count to the footer, and their dead pages unread', async () => {
    const table = new TableBuilder({ fields: FIELDS, formatVersion: 3 })
    const file = table.dataFile(rows(times(1000, i => i)), {
      write: { pageSlots: 100, pageIndex: true, rowGroupRows: 500 },
    })
    table.commit({ add: [file, table.deletionVector(file, [...times(900, i => i), 5000])] })
    expect(await measured(table, scan => scan.aggregate({ n: marquet.count() }))).toMatchObject({
      result: { n: 100 },
      pagesRead: 0,
    })
    expect(await idsWhere(table)).toMatchObject({ result: times(100, i => 900 + i), pagesRead: 1 })
    const { skipped } = await (await opened(table)).scan().select('id').explain()
    expect(skipped.deletes).toMatchObject({ rowGroups: 1 })
  })

  it.each([1, 2])('may be scattered, over row groups and batches of any length, with %i threads', async threads => {
    vi.stubEnv('MARQUET_FORCE_THREADS', '1')
    const isDeleted = (id: number) => id % 7 === 0 || id % 11 === 3 || (id >= 2900 && id < 3400) || id === 5999
    const ids = times(6000, i => i)
    const table = new TableBuilder({ fields: FIELDS })
    const file = table.dataFile(
      ids.map(id => ({ id, part: id % 5 ? 'a' : null })),
      { write: { rowGroupRows: 3001, pageSlots: 100, pageIndex: true, statistics: true } },
    )
    const halves = [ids.filter(id => id < 4000), ids.filter(id => id > 2000)]
    table.commit({ add: [file, ...halves.map(half => table.positionDeletes([[file, half.filter(isDeleted)]]))] })
    const live = ids.filter(id => !isDeleted(id))
    const options = { threads, batchSize: 77 }
    expect(await idsOf(table, 'true', options)).toEqual(live)
    expect(await idsOf(table, 'part is null', options)).toEqual(live.filter(id => id % 5 === 0))
    expect(await idsOf(table, 'id > 4321', options)).toEqual(live.filter(id => id > 4321))
    const scan = (await opened(table)).scan(options)
    expect(await scan.select('id').offset(2500).limit(2).toArray()).toEqual(live.slice(2500, 2502).map(id => ({ id })))
    expect(await scan.aggregate({ n: marquet.count() })).toEqual({ n: live.length })
    expect(await scan.aggregate({ most: marquet.max('id'), parts: marquet.count('part') })).toEqual({
      most: live.at(-1),
      parts: live.filter(id => id % 5).length,
    })
  })

  it('do not break batches up', async () => {
    const table = new TableBuilder({ fields: FIELDS, formatVersion: 3 })
    const file = table.dataFile(rows(times(9000, i => i)))
    table.commit({
      add: [
        file,
        table.deletionVector(
          file,
          times(4500, i => 2 * i),
        ),
      ],
    })
    const lengths: number[] = []
    for await (const { length } of (await opened(table)).scan().batches()) lengths.push(length)
    expect(lengths).toEqual([4500])
  })
})

describe('equality deletes', () => {
  it('spare their own commit, and a key that comes back until it is deleted again', async () => {
    const table = new TableBuilder({ fields: FIELDS })
    const upsert = (ids: number[], part: string) =>
      table.commit({ add: [table.dataFile(rows(ids, part)), table.equalityDeletes([1], rows(ids))] })
    upsert([1, 2, 3], 'first')
    upsert([2, 3], 'second')
    upsert([3], 'third')
    const left = await (await opened(table)).scan().toArray()
    expect(left.map(({ id, part }) => `${id} ${part}`).sort()).toEqual(['1 first', '2 second', '3 third'])
  })

  it('keep to their spec and partition, unless that spec has only void fields', async () => {
    const table = partitioned()
    table.commit({
      add: [
        table.dataFile(rows([1, 2, 3]), { partition: ['a'] }),
        table.dataFile(rows([1], null), { partition: [null] }),
      ],
    })
    table.commit({ add: [table.equalityDeletes([1], rows([1]), { partition: [null] })] })
    table.setSpec([partitionField(2, 'truncate[1]')])
    table.commit({ add: [table.equalityDeletes([1], rows([2]), { partition: ['a'] })] })
    table.setSpec([partitionField(2, 'void')])
    table.commit({ add: [table.equalityDeletes([1], rows([3]), { partition: [null] })] })
    expect(await idsOf(table)).toEqual([1, 2])
  })

  it('tell apart keys that join alike, and null from empty', async () => {
    const table = new TableBuilder({
      fields: [field(1, 'id', 'int'), field(2, 'a', 'string'), field(3, 'b', 'string')],
    })
    const keys = [
      ['ab', 'c'],
      ['a', 'bc'],
      ['', null],
      [null, ''],
      ['\0', null],
    ].map(([a, b], id) => ({ id, a, b }))
    table.commit({ add: [table.dataFile(keys)] })
    table.commit({ add: [table.equalityDeletes([2, 3], [keys[0], keys[2]])] })
    expect(await idsOf(table)).toEqual([1, 3, 4])
  })

  it.each([
    ['a column', field(2, 'key', 'int'), (key: number) => ({ key }), []],
    [
      'a field of a struct',
      field(3, 's', structType(field(2, 'key', 'int'), field(4, 'x', 'int'))),
      key => ({ s: { key, x: 0 } }),
      [field(3, 's', structType(field(5, 'key', 'int')))],
    ],
  ])('still go by %s that was dropped', async (_, holder, rowWith, left) => {
    const table = new TableBuilder({ fields: [FIELDS[0], holder] })
    table.commit({ add: [table.dataFile([1, 2].map(id => ({ id, ...rowWith(10 * id) })))] })
    table.commit({ add: [table.equalityDeletes([2], [rowWith(10)])] })
    table.setSchema([FIELDS[0], ...left])
    expect(await (await opened(table)).scan().toArray()).toEqual([
      { id: 2, ...(left.length > 0 && { s: { key: null } }) },
    ])
  })

  it('find their partition after its type has grown', async () => {
    const table = new TableBuilder({
      fields: [FIELDS[0], field(2, 'price', 'decimal(4,1)')],
      partitionBy: [partitionField(2, 'identity')],
    })
    table.commit({
      add: [
        table.dataFile(
          [1, 2].map(id => ({ id, price: '-1.5' })),
          { partition: ['-1.5'] },
        ),
      ],
    })
    table.setSchema([FIELDS[0], field(2, 'price', 'decimal(30,1)')])
    table.commit({ add: [table.equalityDeletes([1, 2], [{ id: 1, price: '-1.5' }], { partition: ['-1.5'] })] })
    expect(await idsOf(table)).toEqual([2])
  })

  it('hold many keys', async () => {
    const table = new TableBuilder({ fields: FIELDS })
    table.commit({ add: [table.dataFile(rows(times(6000, i => i)))] })
    for (const first of [0, 1])
      table.commit({ add: [table.equalityDeletes([1], rows(times(2000, i => 3 * i + first)))] })
    expect(await idsOf(table)).toEqual(times(2000, i => 3 * i + 2))
  })

  it.each<[string, string, (i: number) => number | bigint]>([
    ['int', 'around 0', i => i - 20],
    ['int', 'at both ends', i => (i % 2 ? 2 ** 31 - i : i - 2 ** 31)],
    ['long', 'around 0', i => BigInt(20 - i)],
    ['long', 'around 2^31', i => 2n ** 31n + BigInt(i - 20)],
    ['long', 'around 2^62', i => 2n ** 62n + BigInt(i - 20)],
    ['long', 'that share their low halves', i => BigInt(i) << 32n],
  ])('go by keys of type %s %s', async (type, _, keyOf) => {
    const table = new TableBuilder({ fields: [FIELDS[0], field(2, 'key', type)] })
    const keyed = (ids: number[]) => ids.map(id => ({ id, key: id % 100 === 39 ? null : keyOf(id % 100) }))
    const far = { id: 99, key: type === 'int' ? 77_777 : BigInt(keyOf(12)) + (1n << 40n) }
    table.commit({ add: [table.dataFile([...keyed(times(40, i => i)), far])] })
    table.commit({ add: [table.equalityDeletes([2], keyed([25, 12, 39, 30]))] })
    table.commit({ add: [table.dataFile(keyed([112, 125, 139]))] })
    table.commit({ add: [table.equalityDeletes([2], keyed([12, 5]))] })
    expect(await idsOf(table)).toEqual([...times(39, i => i).filter(id => ![5, 12, 25, 30].includes(id)), 99, 125, 139])
  })

  it('tell the order of hundreds of commits', async () => {
    const table = new TableBuilder({ fields: FIELDS })
    table.commit({ add: [table.dataFile(rows([0, 255, 256, 300]))] })
    table.commit({ add: times(256, i => table.equalityDeletes([1], rows([i]))) })
    table.commit({ add: [table.dataFile(rows([1, 2]))] })
    table.commit({ add: [table.equalityDeletes([1], rows([2, 256]))] })
    expect(await idsOf(table)).toEqual([1, 300])
  })

  it('are not read where their bounds miss the filter, and show in a plan where they are', async () => {
    const table = new TableBuilder({ fields: FIELDS })
    table.commit({ add: [table.dataFile(rows([1, 9]))] })
    table.commit({
      add: [table.entry({ content: 'equality', equalityIds: [1], metrics: { 1: { lower: 1, upper: 4, nulls: 0 } } })],
    })
    expect(await idsOf(table, 'id = 9')).toEqual([9])
    expect((await (await opened(table)).scan().explain()).filters.leftOver).toEqual(['not deleted by (id)'])
  })
})

it.each([
  ['a missing position delete', { content: 'positions' }, 'SourceError', /bad\.file/],
  ['a missing equality delete', { content: 'equality', equalityIds: [1] }, 'SourceError', /bad\.file/],
  ['an ORC delete file', { content: 'positions', format: 'ORC' }, 'UnsupportedError', /bad\.file: ORC delete files/],
  ['an Avro data file', { format: 'AVRO' }, 'UnsupportedError', /bad\.file: AVRO data files/],
  ['an encrypted data file', { keyMetadata: Uint8Array.of(1) }, 'UnsupportedError', /encrypted/],
  ['a key that no schema has', { content: 'equality', equalityIds: [99] }, 'CorruptFileError', /field 99/],
  ['a key of no columns', { content: 'equality', equalityIds: [] }, 'CorruptFileError', /bad\.file/],
  ['a vector for no file', { content: 'positions', format: 'PUFFIN' }, 'CorruptFileError', /bad\.file/],
] as const)('refuses %s', async (_, entry, name, message) => {
  const table = new TableBuilder({ fields: FIELDS })
  table.commit({ add: [table.dataFile(rows([1]))] })
  table.commit({ add: [table.entry({ name: 'data/bad.file', ...entry })] })
  await expect(idsOf(table)).rejects.toMatchObject({ name, message: expect.stringMatching(message) })
})

it('refuses a delete file that lacks its key', async () => {
  const table = new TableBuilder({ fields: FIELDS })
  table.commit({ add: [table.dataFile(rows([1], null))] })
  table.commit({ add: [table.equalityDeletes([2], rows([1]), { fields: [FIELDS[0]] })] })
  await expect(idsOf(table)).rejects.toThrow(/column part: the delete file lacks/)
})
