import * as duckdb from '@duckdb/node-api'
import { afterAll } from 'vitest'
import type { Row } from './writer/index.js'

/** DuckDB's value in the form that the reference writer takes. */
function plainValue(value: duckdb.DuckDBValue, type: duckdb.DuckDBType): unknown {
  if (value instanceof duckdb.DuckDBListValue && type instanceof duckdb.DuckDBListType) {
    return value.items.map(item => plainValue(item, type.valueType))
  }
  if (value instanceof duckdb.DuckDBStructValue && type instanceof duckdb.DuckDBStructType) {
    return Object.fromEntries(
      type.entryNames.map((name, i) => [name, plainValue(value.entries[name], type.entryTypes[i])]),
    )
  }
  if (value instanceof duckdb.DuckDBMapValue && type instanceof duckdb.DuckDBMapType) {
    const entries = value.entries.map(entry => [entry.key, plainValue(entry.value, type.valueType)] as const)
    return type.keyType instanceof duckdb.DuckDBVarCharType ? Object.fromEntries(entries) : new Map(entries)
  }
  if (value instanceof duckdb.DuckDBBlobValue) return new Uint8Array(value.bytes)
  if (value instanceof duckdb.DuckDBTimestampTZValue) return value.micros
  if (value instanceof duckdb.DuckDBTimestampValue) return value.micros * 1000n
  if (value instanceof duckdb.DuckDBTimestampNanosecondsValue) return value.nanos
  return typeof value === 'object' && value !== null ? value.toString() : value
}

/** Runs SQL in a database that is closed after the calling file's tests. */
export async function startDuckDb(): Promise<(sql: string) => Promise<Row[]>> {
  const instance = await duckdb.DuckDBInstance.create(':memory:', {
    threads: '1',
    autoinstall_known_extensions: 'false',
  })
  const connection = await instance.connect()
  afterAll(() => {
    connection.closeSync()
    instance.closeSync()
  })
  return async sql => {
    const result = await connection.runAndReadAll(sql)
    const names = result.columnNames()
    const types = result.columnTypes()
    return result.getRows().map(row => Object.fromEntries(names.map((name, i) => [name, plainValue(row[i], types[i])])))
  }
}
