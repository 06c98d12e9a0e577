import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export const DATA = join(import.meta.dirname, 'data')

/** Makes a set of files in the data folder with DuckDB, unless the same SQL has made it already. */
export async function makeFiles(name, sql, finish) {
  // Written last, so that an interrupted run makes the files again.
  const stamp = join(DATA, `${name}.sql`)
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === sql) return
  console.error(`Making the data of ${name}…`)
  mkdirSync(DATA, { recursive: true })
  const folder = process.cwd()
  process.chdir(DATA)
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const database = await DuckDBInstance.create()
  const connection = await database.connect()
  await connection.run(sql.replaceAll('FORMAT parquet, PARTITION_BY', 'FORMAT parquet, OVERWRITE, PARTITION_BY'))
  connection.closeSync()
  database.closeSync()
  await finish?.()
  process.chdir(folder)
  writeFileSync(stamp, sql)
}

/** DuckDB writes huge pages. Arrow's writers, like Spark's, write small ones, with a page index and dictionary fallback. */
export async function rewriteWithSmallPages(source, target) {
  const { Compression, readParquet, WriterPropertiesBuilder, writeParquet } = await import('parquet-wasm/node')
  const properties = new WriterPropertiesBuilder().setCompression(Compression.SNAPPY).build()
  writeFileSync(target, writeParquet(readParquet(readFileSync(source)), properties))
}

const recipe = name => readFileSync(join(import.meta.dirname, `${name}.sql`), 'utf8')

export async function makeData() {
  await makeFiles('datasets', recipe('datasets'), () =>
    rewriteWithSmallPages('trips.snappy.parquet', 'trips.pages.parquet'),
  )
  await makeFiles('shapes', recipe('shapes'))
}
