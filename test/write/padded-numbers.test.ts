import { join } from 'node:path'
import { expect, it } from 'vitest'
import { ParquetSchema, ParquetWriter } from '../../src/compat/parquetjs/index.js'
import { createTable } from '../../src/iceberg/index.js'
import { FileSchema, open } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { tempFolder } from '../support/temp-folder.js'

const LOST_ZERO = /would lose its leading zero/
const root = tempFolder()
const schema = FileSchema.builder('row')
  .primitive('id', 'INT64', 'OPTIONAL')
  .primitive('price', 'INT64', 'OPTIONAL', { type: 'DECIMAL', precision: 18, scale: 2 })
  .build()

it.each(['02134', '-007', '00', '00000000000000000001'])('refuses the text %s for a column of numbers', async text => {
  for (const name of ['id', 'price'])
    await expect(writeBytes([{ [name]: text }], { schema })).rejects.toThrow(LOST_ZERO)
})

it('takes the text that a scan gives for numbers', async () => {
  const rows = [
    { id: '0', price: '0.05' },
    { id: '-10', price: '-0.50' },
    { id: '2134', price: '100.00' },
  ]
  const written = await open(await writeBytes(rows, { schema }), { values: { int64: 'string' } })
  expect(await written.scan().toArray()).toEqual(rows)
})

it("refuses padded text for a table's numbers, in rows and in a scan", async () => {
  const table = await createTable(join(root.path, 'table'), { schema })
  for (const rows of [[{ id: '02134' }], [{ price: '02134' }]]) {
    await expect(table.append<object>(rows)).rejects.toThrow(LOST_ZERO)
    await expect(table.append((await open(await writeBytes<object>(rows))).scan())).rejects.toThrow(LOST_ZERO)
  }
})

it('still takes padded text through the API of parquetjs', async () => {
  const path = join(root.path, 'padded.parquet')
  const fields = new ParquetSchema({ id: { type: 'INT64' }, price: { type: 'DECIMAL', precision: 9, scale: 2 } })
  const writer = await ParquetWriter.openFile(fields, path)
  await writer.appendRow({ id: '007', price: '-007.50' })
  await writer.close()
  expect(await (await open(path)).scan().toArray()).toEqual([{ id: 7n, price: '-7.50' }])
})
