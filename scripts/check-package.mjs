// Installs the package outside the checkout, from a tarball and from a git URL, and uses it as a user would.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'

const TYPED_USE = `
import { FileSchema, open, type Timestamp } from 'marquet'
import { Schema } from 'marquet/iceberg'
import { createWriter, write } from 'marquet/write'
const trips = await open<{ trip_id: bigint; pickup_at: Timestamp }>('trips.parquet')
const [{ trip_id, pickup_at }] = await trips.scan().limit(1).toArray()
// @ts-expect-error A bigint is not a string, unless the types have fallen back to any.
const wrong: string = trip_id
const schema: FileSchema = FileSchema.builder('m').primitive('id', 'INT64', 'REQUIRED').build()
const columns = new Schema({ type: 'struct', fields: [{ id: 7, name: 'id', required: true, type: 'long' }] }, 0)
const { rows } = await write('copy.parquet', trips.scan().limit(2), { codec: 'zstd' })
await (await createWriter(new WritableStream<Uint8Array>(), { schema })).close()
console.log(rows, wrong, pickup_at.toString(), schema.leaves.length, columns.findByName('id').id)
`
const QUERY_USE = `
import { desc, expr, open } from 'marquet'
import { query } from 'marquet/sql'
const trips = await open<{ trip_id: bigint }>('trips.parquet')
const [{ next }] = await trips.scan().where('trip_id < 4').select({ next: expr<bigint>\`trip_id + 1\` }).orderBy(desc('trip_id')).toArray()
// @ts-expect-error A computed column has the type that its expression was given.
const wrong: string = next
const text = "select count(*) as n from trips where regexp_matches(cast(trip_id as varchar), '^[1-3]$')"
const [{ n }] = await (await query<{ n: number }>(text, { tables: { trips } })).toArray()
console.log(wrong, n)
`
const DELTA_USE = `
import { type DeltaTable, openDeltaTable } from 'marquet/delta'
import { query } from 'marquet/sql'
const table: DeltaTable<{ trip_id: bigint }> = await openDeltaTable('.', { snapshot: 0 })
const [{ trip_id }] = await table.scan().limit(1).toArray()
// @ts-expect-error The rows have the table's type.
const wrong: string = trip_id
console.log(table.version, wrong, await (await query("select min(trip_id) as least from '.'")).toArray())
`
/** It makes the project's folder a table of one file. */
const DELTA_COMMIT = [
  { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
  { metaData: { schemaString: '{"type":"struct","fields":[{"name":"trip_id","type":"long"}]}', partitionColumns: [] } },
  { add: { path: 'trips.parquet', partitionValues: {}, size: statSync('samples/trips.parquet').size } },
]
const REQUIRED_USE = "require('marquet').open('trips.parquet').then(trips => console.log(trips.schema.leaves.length))"
const DROP_IN_USE = `
import { ParquetReader as JavaReader, GroupReadSupport, Path } from 'marquet/compat/parquet-java'
import parquet, { ParquetReader, ParquetSchema } from 'marquet/compat/parquetjs'
const writer = await parquet.ParquetWriter.openFile(new ParquetSchema({ name: { type: 'UTF8' } }), 'names.parquet')
await writer.appendRow({ name: 'Ada' })
await writer.close()
const row = await (await ParquetReader.openFile('names.parquet')).getCursor().next()
const reader = await JavaReader.builder(new GroupReadSupport(), new Path('names.parquet')).build()
console.log(JSON.stringify(row), (await reader.read())?.getString('name', 0))
`
const REQUIRED_ENTRIES = `console.log(
  typeof require('marquet/write').write,
  typeof require('marquet/sql').query,
  typeof require('marquet/delta').openDeltaTable,
  typeof require('marquet/compat/parquetjs').ParquetReader,
  typeof require('marquet/compat/parquet-java').ParquetReader,
)`

/** The licences of what is embedded, and whose notice each must carry. */
const LICENCES = {
  'aws4fetch/LICENSE': /Michael Hart/,
  'zstd/LICENSE': /Meta Platforms/,
  'rust-brotli/LICENSE.BSD-3-Clause': /Dropbox/,
  'rust-brotli/LICENSE.MIT': /Brotli Authors/,
  'rust-brotli-decompressor/LICENSE': /Dropbox/,
  'fflate/LICENSE': /Arjun Barrett/,
  're2js/LICENSE': /Vasyliev/,
}

const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim()

function checkInstall(project, specifier) {
  mkdirSync(project)
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }')
  writeFileSync(join(project, 'use.ts'), TYPED_USE)
  writeFileSync(join(project, 'query.ts'), QUERY_USE)
  writeFileSync(join(project, 'drop-in.ts'), DROP_IN_USE)
  writeFileSync(join(project, 'delta.ts'), DELTA_USE)
  mkdirSync(join(project, '_delta_log'))
  writeFileSync(
    join(project, `_delta_log/${'0'.repeat(20)}.json`),
    DELTA_COMMIT.map(action => JSON.stringify(action)).join('\n'),
  )
  copyFileSync('samples/trips.parquet', join(project, 'trips.parquet'))
  run(project, 'npm', 'install', specifier)

  for (const [name, holder] of Object.entries(LICENCES))
    assert.match(readFileSync(join(project, 'node_modules/marquet/dist/licences', name), 'utf8'), holder)
  // The README's links work where it is installed.
  const installed = join(project, 'node_modules/marquet')
  for (const [, path] of readFileSync(join(installed, 'README.md'), 'utf8').matchAll(/\]\((?![a-z]+:)([^)#]+)/g))
    assert.ok(existsSync(join(installed, path)), `the README links to ${path}, which is not in the package`)
  const row = run(project, join(project, 'node_modules/.bin/marquet'), 'cat', 'trips.parquet', '--limit', '1')
  assert.match(row, /^\{"trip_id":1,"pickup_at":"2024-01-31T08:00:00.000000",/)
  const compile = [resolve('node_modules/.bin/tsc'), '--strict', '--module', 'nodenext', '--target', 'es2022']
  run(project, ...compile, 'use.ts', 'query.ts', 'delta.ts')
  // Only parquetjs's API, which has Buffers and streams, needs Node's types.
  run(project, ...compile, '--typeRoots', resolve('node_modules/@types'), '--types', 'node', 'drop-in.ts')
  assert.equal(run(project, 'node', 'use.js'), '2 1n 2024-01-31T08:00:00.000000 1 7')
  const required = program =>
    run(project, 'node', '--no-experimental-require-module', '--input-type=commonjs', '-e', program)
  assert.equal(required(REQUIRED_USE), '7')
  assert.equal(run(project, 'node', 'query.js'), '4n 3')
  assert.equal(run(project, 'node', 'delta.js'), '0 1n [ { least: 1n } ]')
  assert.equal(run(project, 'node', 'drop-in.js'), '{"name":"Ada"} Ada')
  assert.equal(required(REQUIRED_ENTRIES), 'function function function function function')
  console.log(`Works when installed from ${specifier}`)
}

const folder = mkdtempSync(join(tmpdir(), 'marquet-package-'))
try {
  const tarball = join(folder, run('.', 'npm', 'pack', '--silent', '--pack-destination', folder).split('\n').at(-1))
  console.log(run('.', resolve('node_modules/.bin/publint'), '--strict', tarball))
  execFileSync(resolve('node_modules/.bin/attw'), [tarball, '--no-definitely-typed'], { stdio: 'inherit' })
  checkInstall(join(folder, 'from-tarball'), tarball)
  checkInstall(join(folder, 'from-git'), `git+${pathToFileURL('.')}#${run('.', 'git', 'rev-parse', 'HEAD')}`)
} finally {
  rmSync(folder, { recursive: true, force: true })
}
