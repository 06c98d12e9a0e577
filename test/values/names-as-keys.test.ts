// A name that means something to JavaScript is a key like any other, wherever it comes from.

import { tableFromIPC } from 'apache-arrow'
import { afterEach, describe, expect, it } from 'vitest'
import { toArrowStream, toArrowTable } from '../../src/arrow/index.js'
import { GroupReadSupport, ParquetReader, Path } from '../../src/compat/parquet-java/index.js'
import parquetjs from '../../src/compat/parquetjs/index.js'
import { openTable } from '../../src/iceberg/index.js'
import { count, eq, InvalidArgumentError, open, sum } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { readRows, writeRows } from '../compat/parquetjs-programs.js'
import { field, partitionField, structType, TableBuilder } from '../support/iceberg/index.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const folder = tempFolder()
const INHERITED = Reflect.ownKeys(Object.prototype)
afterEach(() => expect(Reflect.ownKeys(Object.prototype)).toEqual(INHERITED))

/** JSON has only an object's own keys, so it shows one that became a prototype or came from one. */
const expectJson = (actual: unknown, expected: unknown): void =>
  expect(JSON.stringify(actual)).toBe(JSON.stringify(expected))

describe.each(['__proto__', 'constructor', 'toString', 'hasOwnProperty', 'then', 'length'])('%s', name => {
  const nestedRows = [{ [name]: { [name]: 1 }, id: 1 }]
  const nested = w.writeParquet(
    [w.required(name, w.group(w.required(name, w.INT32))), w.required('id', w.INT32)],
    nestedRows,
  )
  const ids = w.writeParquet([w.required('id', w.INT32)], [{ id: 1 }])

  it('is a partition key, inferred or declared', async () => {
    folder.write(`hive${name}/${name}=${name}/a.parquet`, ids)
    for (const partitions of [true, { [name]: 'string' }] as const) {
      const scan = (await open(`${folder.path}/hive${name}`, { partitions })).scan().where(eq(name, name))
      expectJson(await scan.toArray(), [{ id: 1, [name]: name }])
    }
  })

  it('is a generated column, and one that a merged file lacks', async () => {
    expectJson(await (await open(ids, { fileNameColumn: name })).scan().toArray(), [{ id: 1, [name]: '<bytes>' }])
    const merged = await open([nested, ids], { mergeSchema: true })
    expectJson(await merged.scan().toArray(), [...nestedRows, { [name]: null, id: 1 }])
  })

  it('is not found where there is no such column', async () => {
    const scan = (await open(ids)).scan()
    await expect(scan.select(name).toArray()).rejects.toThrow(InvalidArgumentError)
    for await (const batch of scan.batches()) expect(() => batch.column(name)).toThrow(InvalidArgumentError)
  })

  it('names an aggregate, a group and its value', async () => {
    expectJson(await (await open(ids)).scan().aggregate({ [name]: count() }), { [name]: 1 })
    const file = w.writeParquet([w.required(name, w.STRING)], [{ [name]: name }, { [name]: name }])
    const groups = await (await open(file)).scan().aggregate({ n: count() }, { groupBy: [name] })
    expectJson(groups, [{ [name]: name, n: 2 }])
    expect(await (await open(nested)).scan().aggregate({ total: sum([name, name]) })).toEqual({ total: 1n })
  })

  it("is written as a column, a column's options and a metadata key", async () => {
    const options = { metadata: { [name]: name }, columns: { [`${name}.${name}`]: { bloomFilter: true } } }
    const written = await open(await writeBytes([{ [name]: { [name]: 'x' } }, {}], options))
    expectJson(await written.scan().toArray(), [{ [name]: { [name]: 'x' } }, { [name]: null }])
    expect((await written.metadata()).keyValueMetadata).toContainEqual({ key: name, value: name })
  })

  it("is an Iceberg table's column, partition, property and tag", async () => {
    const fields = [field(1, name, 'string'), field(2, 'inner', structType(field(3, name, 'int')))]
    const rows = [{ [name]: name, inner: { [name]: 1 } }]
    const builder = new TableBuilder({
      fields,
      partitionBy: [partitionField(1, 'identity')],
      properties: { [name]: 'x' },
    })
    builder.tag(name, builder.commit({ add: [builder.dataFile(rows, { partition: [name] })] }))
    const table = await openTable(builder.writeTo(`${folder.path}/table${name}`))
    expectJson(await table.scan({ ref: name }).where(eq(name, name)).toArray(), rows)
    expectJson(table.properties, { [name]: 'x' })
    expect(Object.keys(table.refs)).toContain(name)
  })

  it('is a field in Arrow', async () => {
    const scan = (await open(nested)).scan()
    const streamed = tableFromIPC(await new Response(toArrowStream(scan)).arrayBuffer())
    expect(streamed.getChild(name)?.getChild(name)?.get(0)).toBe(1)
    expect((await toArrowTable(scan)).names).toEqual([name, 'id'])
  })

  it('is a field for the drop-in APIs', async () => {
    const definition = { [name]: { fields: { [name]: { type: 'INT32' } } }, id: { type: 'INT32' } }
    expectJson(await readRows(parquetjs, await writeRows(parquetjs, definition, nestedRows)), nestedRows)
    const path = new Path(folder.write(`java${name}.parquet`, nested))
    const record = await ParquetReader.builder(new GroupReadSupport(), path).build().read()
    expect(record?.getGroup(name, 0).getInteger(name, 0)).toBe(1)
  })
})
