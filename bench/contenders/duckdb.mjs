import { DuckDBInstance } from '@duckdb/node-api'
import { SQL_WEIGHTS } from '../digest.mjs'

const connection = await (await DuckDBInstance.create()).connect()
await connection.run('SET threads = 1; SET enable_external_file_cache = false')

const from = path => `FROM read_parquet('${path.replaceAll("'", "''")}')`

async function digestOf(query, digest) {
  const names = (await connection.runAndReadAll(`${query} LIMIT 0`)).columnNames()
  const figures = names.map(name => `count(${name})::DOUBLE, sum(${SQL_WEIGHTS[name] ?? name})::DOUBLE`)
  const [row] = (await connection.runAndReadAll(`SELECT ${figures} FROM (${query})`)).getRows()
  for (const [i, name] of names.entries()) digest.columns[name] = { count: row[2 * i], weight: row[2 * i + 1] }
}

/** DuckDB at its best: it decodes and drops everything inside the engine. */
export async function vectors({ path }, digest) {
  const query = `SELECT * ${from(path)}`
  await (digest ? digestOf(query, digest) : connection.run(`EXPLAIN ANALYZE ${query}`))
}
