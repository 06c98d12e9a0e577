import { join } from 'node:path'
import { expect, it } from 'vitest'
import { nameOfSource } from '../../src/cli/view/secrets.js'
import { openTable } from '../../src/iceberg/index.js'
import { openIceberg } from '../../viewer/data/open-iceberg.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { tempFolder } from '../support/temp-folder.js'

const folder = tempFolder()

it.each([
  ['https://acme.blob.core.windows.net/lake/trips/?sp=r&sig=hush', 'https://acme.blob.core.windows.net/lake/trips/'],
  ['https://ada:hush@example.com/trips.parquet', 'https://example.com/trips.parquet'],
  ['s3://id:hush@lake/trips/?.parquet', 's3://lake/trips/?.parquet'],
])('names %s without its login', (given, shown) => {
  expect(nameOfSource([given])).toEqual({ operands: [shown], needsLogin: true })
})

async function shownVersion(name: string, location: string, properties = {}) {
  const table = new TableBuilder({ fields: [field(1, 'id', 'long')], location, properties })
  table.commit({ add: [table.dataFile([{ id: 1n }], { name: 'data/a.parquet?sig=hush' })] })
  const path = join(folder.path, name)
  table.writeTo(path)
  const { metadata, storage } = (await openTable(path)).parts
  return openIceberg({ title: name, name: nameOfSource([path]), metadata, options: {} }, storage).start
}

it("shows no login of a table's location or properties", async () => {
  const properties = { owner: 'ada', 's3.secret-access-key': 'hush' }
  const { about } = await shownVersion('login', 'https://ada:hush@example.com/trips', properties)
  expect(about?.facts).toContainEqual(['Location', 'https://example.com/trips'])
  expect(about?.properties).toEqual({ owner: 'ada' })
})

it("names a table's file without its signature, since the name goes into the address", async () => {
  const version = await shownVersion('signed', 'https://example.com/trips')
  expect((await version.files()).map(({ name }) => name)).toEqual(['data/a.parquet'])
})
