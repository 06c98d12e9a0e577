import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { beforeAll, expect, it } from 'vitest'
import { type Catalog, openCatalog, openTable } from '../../../src/iceberg/index.js'
import { count, type Scan, SourceError, stringify } from '../../../src/index.js'
import { outputOf } from '../../cli/marquet.js'
import { isolateFromAws } from '../../s3/environment.js'
import { expectFailure } from '../../support/reading.js'
import { AWS_VARIABLES, CATALOG, program, S3, useSeaweed } from './seaweed.js'

interface Trip {
  readonly id: number
}

interface PyIcebergReading {
  readonly metadataFile: string
  readonly snapshots: readonly string[]
  readonly current: readonly Trip[]
  readonly launch: readonly Trip[]
  readonly filtered: readonly Trip[]
}

isolateFromAws()
useSeaweed()

let expected: PyIcebergReading
let catalog: Catalog
beforeAll(async () => {
  const script = fileURLToPath(new URL('write_table.py', import.meta.url))
  expected = JSON.parse(execFileSync(program('python'), [script, CATALOG], { env: AWS_VARIABLES, encoding: 'utf8' }))
  catalog = await openCatalog(CATALOG, { warehouse: 's3://lake/', prefix: 'lake', s3: S3 })
})

const byId = (lines: readonly string[]): Trip[] =>
  lines.map((line): Trip => JSON.parse(line)).sort((a, b) => a.id - b.id)
const tripsOf = async (scan: Scan): Promise<Trip[]> => byId((await scan.toArray()).map(row => stringify(row)))

it('lists the namespace and the table', async () => {
  expect(await catalog.listNamespaces()).toEqual(['city'])
  expect(await catalog.listTables('city')).toEqual(['city.trips'])
  await expectFailure(catalog.loadTable('city.absent'), SourceError, /HTTP 404/)
})

it('reads what PyIceberg reads, after schema changes and a delete', async () => {
  const table = await catalog.loadTable('city.trips')
  expect(table.snapshots.map(({ id }) => String(id))).toEqual(expected.snapshots)
  expect(expected.current).toHaveLength(90)
  expect(await tripsOf(table.scan())).toEqual(expected.current)
  expect(await table.scan().aggregate({ n: count() })).toEqual({ n: 90 })
})

it('reads a tag under the schema of its time', async () => {
  const table = await catalog.loadTable('city.trips')
  expect(await tripsOf(table.scan({ ref: 'launch' }))).toEqual(expected.launch)
})

it('opens only the partitions that a filter needs', async () => {
  const table = await catalog.loadTable('city.trips')
  let filesRead = 0
  const scan = table.scan({ onStats: stats => (filesRead = stats.filesRead) })
  expect(await tripsOf(scan.where("city = 'Oslo' and day >= '2024-02-01'"))).toEqual(expected.filtered)
  expect(filesRead).toBe(4)
})

it('reads the metadata file without the catalog', async () => {
  const table = await openTable(expected.metadataFile, { s3: S3 })
  expect(await tripsOf(table.scan())).toEqual(expected.current)
})

it('reads through the command', async () => {
  const flags = ['--catalog', CATALOG, '--warehouse', 's3://lake/', '--catalog-prefix', 'lake']
  const output = await outputOf(['cat', ...flags, 'city.trips'], { env: AWS_VARIABLES })
  expect(byId(output.trim().split('\n'))).toEqual(expected.current)
})
