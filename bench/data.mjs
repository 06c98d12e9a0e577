import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export const DATA = join(import.meta.dirname, 'data')
const RECIPE = readFileSync(join(import.meta.dirname, 'datasets.sql'), 'utf8')
/** Written last, so that a changed recipe or an interrupted run makes the data again. */
const STAMP = join(DATA, 'recipe.sql')

async function runRecipe() {
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const database = await DuckDBInstance.create()
  const connection = await database.connect()
  await connection.run(RECIPE)
  connection.closeSync()
  database.closeSync()
}

/** DuckDB writes huge pages. Arrow's writers, like Spark's, write small ones, with a page index and dictionary fallback. */
async function rewriteWithSmallPages() {
  const { Compression, readParquet, WriterPropertiesBuilder, writeParquet } = await import('parquet-wasm/node')
  const properties = new WriterPropertiesBuilder().setCompression(Compression.SNAPPY).build()
  writeFileSync('trips.pages.parquet', writeParquet(readParquet(readFileSync('trips.snappy.parquet')), properties))
}

export async function makeData() {
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === RECIPE) return
  console.error('Making the data…')
  rmSync(DATA, { recursive: true, force: true })
  mkdirSync(DATA)
  const folder = process.cwd()
  process.chdir(DATA)
  await runRecipe()
  await rewriteWithSmallPages()
  process.chdir(folder)
  writeFileSync(STAMP, RECIPE)
}
