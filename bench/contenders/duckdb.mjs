import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { pipeNode, runNode } from '../child.mjs'
import { sqlWeight } from '../digest.mjs'
import { selectOf } from '../sql.mjs'
import { assess, outputOf } from '../written.mjs'

const connection = await (await DuckDBInstance.create()).connect()
await connection.run('SET enable_external_file_cache = false')

const quote = text => `'${text.replaceAll("'", "''")}'`

const from = path =>
  path.endsWith('.csv') ? `FROM ${quote(path)}` : `FROM read_parquet(${quote(path)}, hive_partitioning = false)`

async function digestOf(query, digest) {
  const result = await connection.runAndReadAll(`SELECT * FROM (${query}) LIMIT 0`)
  const names = result.columnNames()
  const figures = names.map(
    (name, i) => `count("${name}")::DOUBLE, coalesce(fsum(${sqlWeight(`"${name}"`, result.columnType(i))}), 0)`,
  )
  const [row] = (await connection.runAndReadAll(`SELECT ${figures} FROM (${query})`)).getRows()
  for (const [i, name] of names.entries()) digest.columns[name] = { count: row[2 * i], weight: row[2 * i + 1] }
}

/** DuckDB at its best: it decodes and drops everything inside the engine. */
async function run(query, threads, digest) {
  await connection.run(`SET threads = ${threads}`)
  await (digest ? digestOf(query, digest) : connection.run(`EXPLAIN ANALYZE ${query}`))
}

export const vectors = (workload, digest) => run(selectOf(workload, from(workload.path)), workload.threads, digest)

export const take = ({ path, positions, threads }, digest) =>
  run(`SELECT * ${from(path)} WHERE file_row_number IN (${positions})`, threads, digest)

async function answer(query, { threads, asObjects }, digest) {
  if (digest || !asObjects) return run(query, threads, digest)
  await connection.run(`SET threads = ${threads}`)
  ;(await connection.runAndReadAll(query)).getRowObjects()
}

export const aggregate = (workload, digest) => answer(selectOf(workload, from(workload.path)), workload, digest)

export const question = (workload, digest) =>
  answer(workload.sql.replace(/FROM t\b/, from(workload.path)), workload, digest)

/** Without its Iceberg extension, it is given the files, and joins them. */
export function table({ path, threads }, digest) {
  const [deletes, key] = path.endsWith('equality') ? ['equality', 'trip_id'] : ['positions', 'file_row_number']
  const trips = `(SELECT *, file_row_number ${from(`${path}/data/00001.parquet`)}) t`
  const deleted = `(SELECT ${key === 'trip_id' ? key : 'pos'} AS key ${from(join(path, '..', deletes, 'data/deletes'))}) d`
  return run(
    `SELECT * EXCLUDE (file_row_number) FROM ${trips} ANTI JOIN ${deleted} ON t.${key} = d.key`,
    threads,
    digest,
  )
}

export async function copy({ path, codec, threads }, digest) {
  const target = outputOf('duckdb', codec)
  await connection.run(`SET threads = ${threads}; COPY (${from(path)}) TO ${quote(target)} (COMPRESSION ${codec})`)
  return assess(target, digest)
}

const RUN_SQL = `
  const { DuckDBInstance } = await import(${JSON.stringify(import.meta.resolve('@duckdb/node-api'))})
  const result = await (await (await DuckDBInstance.create()).connect()).runAndReadAll(process.argv[1])
  if (process.argv[2]) console.log(JSON.stringify(result.getRowObjectsJson()[0]))`

const program = (threads, sql) => ['--input-type=module', '-e', RUN_SQL, `SET threads = ${threads}; ${sql}`]

export function print({ path, format, limit, threads }, digest) {
  const copy = `COPY (${from(path)} LIMIT ${limit}) TO '/dev/stdout' (FORMAT ${format === 'csv' ? 'csv' : 'json'})`
  return pipeNode(program(threads, copy), digest)
}

export async function aggregateProcess(workload, digest) {
  const { stdout } = await runNode([...program(workload.threads, selectOf(workload, from(workload.path))), 'print'])
  digest?.add('results', Object.values(JSON.parse(stdout)).map(Number))
}

export async function convertProcess({ path, codec, threads }, digest) {
  const target = outputOf('duckdb', codec)
  await runNode(program(threads, `COPY (${from(path)}) TO ${quote(target)}${codec ? ` (COMPRESSION ${codec})` : ''}`))
  return assess(target, digest)
}
