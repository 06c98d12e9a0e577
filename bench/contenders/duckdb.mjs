import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { pipeNode } from '../child.mjs'
import { SQL_WEIGHTS } from '../digest.mjs'
import { assess, outputOf } from '../written.mjs'

const connection = await (await DuckDBInstance.create()).connect()
await connection.run('SET enable_external_file_cache = false')

const from = path => `FROM read_parquet('${path.replaceAll("'", "''")}', hive_partitioning = false)`

async function digestOf(query, digest) {
  const result = await connection.runAndReadAll(`SELECT * FROM (${query}) LIMIT 0`)
  const names = result.columnNames()
  const weightOf = (name, i) =>
    SQL_WEIGHTS[name] ?? (`${result.columnType(i)}` === 'VARCHAR' ? `length(${name})` : name)
  const figures = names.map((name, i) => `count(${name})::DOUBLE, sum(${weightOf(name, i)})::DOUBLE`)
  const [row] = (await connection.runAndReadAll(`SELECT ${figures} FROM (${query})`)).getRows()
  for (const [i, name] of names.entries()) digest.columns[name] = { count: row[2 * i], weight: row[2 * i + 1] }
}

/** DuckDB at its best: it decodes and drops everything inside the engine. */
async function run(query, threads, digest) {
  await connection.run(`SET threads = ${threads}`)
  await (digest ? digestOf(query, digest) : connection.run(`EXPLAIN ANALYZE ${query}`))
}

export const vectors = ({ path, where = 'true', threads }, digest) =>
  run(`SELECT * ${from(path)} WHERE ${where}`, threads, digest)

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

export function sums({ path, columns, groupBy = [], threads }, digest) {
  const outputs = columns.map(name => `sum(${name}) AS ${name}`).concat(groupBy)
  return run(`SELECT ${outputs} ${from(path)} GROUP BY ALL`, threads, digest)
}

export async function copy({ path, codec, threads }, digest) {
  const target = outputOf('duckdb')
  await connection.run(
    `SET threads = ${threads}; COPY (${from(path)}) TO '${target.replaceAll("'", "''")}' (COMPRESSION ${codec})`,
  )
  return assess(target, digest)
}

const RUN_SQL = `
  const { DuckDBInstance } = await import(${JSON.stringify(import.meta.resolve('@duckdb/node-api'))})
  await (await (await DuckDBInstance.create()).connect()).run(process.argv[1])`

export function print({ path, format, limit, threads }, digest) {
  const copy = `COPY (${from(path)} LIMIT ${limit}) TO '/dev/stdout' (FORMAT ${format === 'csv' ? 'csv' : 'json'})`
  return pipeNode(['--input-type=module', '-e', RUN_SQL, `SET threads = ${threads}; ${copy}`], digest)
}
