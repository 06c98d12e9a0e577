import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { query } from '../../src/sql/index.js'
import { CLIENT, restServer } from '../iceberg/rest-server.js'
import { filesUnder, idTable } from '../iceberg/small-tables.js'
import { isolateFromAws } from '../s3/environment.js'
import { KEYS, startMockS3 } from '../s3/mock-s3.js'
import { field } from '../support/iceberg/index.js'
import { rangeServer } from '../support/range-server.js'
import { tempFolder } from '../support/temp-folder.js'
import { expectError, lines, outputOf, run } from './marquet.js'

isolateFromAws()
const temp = tempFolder()
const folder = join(temp.path, 'trips')
const table = idTable([1, 2], { location: folder })
table.tag('launch', table.snapshots[0])
table.setSchema([field(1, 'key', 'long')])
table.writeTo(folder)
const [dataFile] = table.files().keys()
const mock = await startMockS3()

const SUM = ['--select', 'sum(key)']
const TOTAL = lines('{"sum(key)":3}')

describe('sources', () => {
  it('takes a folder or a metadata file', async () => {
    for (const source of [folder, join(folder, table.metadataName)])
      expect(await outputOf(['agg', source, ...SUM])).toBe(TOTAL)
  })

  it('takes them in SQL, as does query()', async () => {
    const server = await rangeServer(filesUnder('t', table))
    for (const source of [folder, join(folder, table.metadataName), server.url('t')]) {
      const text = `select sum(key) from '${source}'`
      expect(await outputOf(['sql', text])).toBe(TOTAL)
      expect(await (await query(text)).toArray()).toEqual([{ 'sum(key)': 3n }])
    }
    expect(
      await outputOf(['sql', `select sum(id) from '${folder}'`, '--snapshot', String(table.snapshots[0].id)]),
    ).toBe(lines('{"sum(id)":1}'))
    await expect(query(`select * from ['${folder}', '${folder}']`)).rejects.toThrow(/must be the only source/)
  })

  it('takes a URL, and sends headers', async () => {
    const server = await rangeServer(filesUnder('t', table), ({ headers }) =>
      headers['x-key'] ? undefined : { status: 401 },
    )
    for (const path of ['t', 't/', `t/${table.metadataName}?a=1`])
      expect(await outputOf(['agg', server.url(path), '-H', 'x-key: 1', ...SUM])).toBe(TOTAL)
    expectError(await run(['cat', server.url('absent'), '-H', 'x-key: 1']), 1, /absent: there is no such file/)
    expectError(await run(['cat', server.url('absent/'), '-H', 'x-key: 1']), 1, /name the metadata file/)
  })

  it('tells a table in S3 from a folder of files', async () => {
    const root = await mock.bucket({ ...filesUnder('t', table), 'plain/a': 7 })
    const env = {
      AWS_ENDPOINT_URL: mock.s3.endpoint,
      AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
    }
    expect(await outputOf(['agg', `${root}/t`, ...SUM], { env })).toBe(TOTAL)
    expect(await outputOf(['cat', `${root}/plain`], { env })).toBe(lines('{"id":7}'))
  })

  it('takes a table in a catalog, with a login from the environment', async () => {
    const tables = [[['db', 'trips'], () => ({ metadata: table.metadata() })]] as const
    const { url } = await restServer({ tables, prefix: 'p', tokens: new Set(['right']) })
    const args = ['agg', 'db.trips', '--catalog', url, '--catalog-prefix', 'p', '--allow-local-files', ...SUM]
    const oauth = { MARQUET_CATALOG_CLIENT_ID: CLIENT.clientId, MARQUET_CATALOG_CLIENT_SECRET: CLIENT.clientSecret }
    for (const env of [{ MARQUET_CATALOG_TOKEN: 'right' }, oauth]) expect(await outputOf(args, { env })).toBe(TOTAL)
    expectError(await run(args), 1, /Not authorized/)
    expectError(await run([...args, '--oauth-scope', 'all']), 2, /--oauth-scope needs MARQUET_CATALOG_CLIENT_SECRET/)
  })

  it('signs for a catalog only with the flags that ask for it', async () => {
    const { url, requests } = await restServer()
    const env = { AWS_ACCESS_KEY_ID: 'key-id', AWS_SECRET_ACCESS_KEY: 'secret', AWS_REGION: 'eu-west-1' }
    const scopes: unknown[] = []
    for (const flags of [[], ['--sigv4-service', 'glue'], ['--sigv4-region', 'us-west-2']]) {
      expectError(await run(['cat', 'db.t', '--catalog', url, ...flags], { env }), 1, /does not exist/)
      scopes.push(requests.splice(0)[0].headers.authorization?.split('/').slice(2, 4))
    }
    expect(scopes).toEqual([undefined, ['eu-west-1', 'glue'], ['us-west-2', 'execute-api']])
  })

  it('refuses a folder that holds a table', async () => {
    expectError(await run(['cat', temp.path]), 1, /trips: it is an Iceberg table/)
  })
})

it.each([
  ['--snapshot', '4611686018427387905'],
  ['--ref', 'launch'],
  ['--as-of', '2023-11-14T22:13:20.5Z'],
])('travels in time with %s', async (...flags) => {
  expect(await outputOf(['cat', folder, ...flags])).toBe(lines('{"id":1}'))
})

it('prints the schema and the plan', async () => {
  expect(await outputOf(['schema', folder])).toContain('optional int64 key = 1;')
  expect(await outputOf(['schema', folder, '--ref', 'launch', '-f', 'typescript'])).toContain(
    "id: Stored<number, 'int32'> | null",
  )
  expect(await outputOf(['explain', folder, '--where', 'key = 2'])).toContain('key = 2')
})

it('lists snapshots', async () => {
  expect(await outputOf(['snapshots', folder, '-f', 'csv'])).toBe(
    lines(
      'snapshot_id,parent_id,sequence_number,committed_at,operation,schema_id,refs,added_records,total_records,summary',
      '4611686018427387905,,1,2023-11-14T22:13:20.000Z,append,0,"[""launch""]",,,"{""operation"":""append""}"',
      '4611686018427387906,4611686018427387905,2,2023-11-14T22:13:21.000Z,append,0,"[""main""]",,,"{""operation"":""append""}"',
    ),
  )
  expect(await outputOf(['snapshots', folder])).toMatch(/^\{"snapshot_id":4611686018427387905,"parent_id":null,/)
  expect(await outputOf(['snapshots', folder], { terminalWidth: 80 })).toContain('4611686018427387906')
  expect(await outputOf(['snapshots', idTable([]).writeTo(join(temp.path, '_empty')), '-f', 'json'])).toBe('[]\n')
})

it.each([
  [[folder, '--merge-schema'], 2, /--merge-schema does not apply to a table/],
  [[folder, '--no-partitions'], 2, /--no-partitions does not apply/],
  [[folder, '--warehouse', 'w'], 2, /--warehouse applies only with --catalog/],
  [[folder, folder], 2, /must be the only source/],
  [[folder, '--ref', 'a', '--snapshot', '1'], 2, /cannot be used with/],
  [[folder, '--as-of', 'noon'], 2, /ISO 8601/],
  [[join(folder, dataFile), '--ref', 'a'], 2, /--ref applies only to a table/],
  [[folder, '--ref', 'nightly'], 1, /no branch or tag "nightly"/],
])('refuses case %#', async (args, code, message) => expectError(await run(['cat', ...args]), code, message))

describe('diff', () => {
  const [first, second] = ['4611686018427387905', '4611686018427387906']
  const file = temp.write('first.parquet', table.files().get(dataFile) as Uint8Array)
  const csv = temp.write('keys.csv', lines('key', '1', '2'))
  const statusOf = async (...args: string[]) => (await run(['diff', ...args, '--any-order', '--ignore-types'])).code

  it('gives each side its own version', async () => {
    const { code, stdout } = await run([
      'diff',
      folder,
      folder,
      '--snapshot-a',
      first,
      '--snapshot-b',
      second,
      '-k',
      'id',
    ])
    expect(code).toBe(1)
    expect(stdout).toContain(`@ id = 2, only in ${folder} at snapshot ${second}`)
    expect(await statusOf(folder, folder, '--ref', 'launch', '--snapshot-b', first)).toBe(0)
  })

  it("keeps a table's flags from files, and those of files from a table", async () => {
    expect(await statusOf(file, folder, '--snapshot', first, '--no-partitions')).toBe(0)
    expect(await statusOf(csv, folder, '--no-partitions')).toBe(0)
    expectError(await run(['diff', csv, folder, '--schema-check', 'lazy']), 2, /--schema-check does not apply/)
    expectError(await run(['diff', csv, folder, '--snapshot-a', first]), 2, /--snapshot does not apply/)
  })

  it('sends a header to the catalog alone', async () => {
    const tables = [[['db', 'trips'], () => ({ metadata: table.metadata() })]] as const
    const { url } = await restServer({ tables, tokens: new Set(['right']) })
    const other = await rangeServer({ 'keys.csv': Buffer.from(lines('key', '2', '1')) })
    const flags = ['--catalog', url, '--allow-local-files', '-H', 'Authorization: Bearer right']
    expect(await statusOf('db.trips', other.url('keys.csv'), ...flags)).toBe(0)
    expect(new Set(other.hits.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]))
  })
})
