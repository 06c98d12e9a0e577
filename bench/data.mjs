import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const FOLDER = join(import.meta.dirname, 'data')
const RECIPE = readFileSync(join(import.meta.dirname, 'datasets.sql'), 'utf8')
/** Written last, so that a changed recipe or an interrupted run makes the data again. */
const STAMP = join(FOLDER, 'recipe.sql')

export const dataPath = name => join(FOLDER, name)

export async function makeData() {
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === RECIPE) return
  console.error('Making the data…')
  mkdirSync(FOLDER, { recursive: true })
  process.chdir(FOLDER)
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const database = await DuckDBInstance.create()
  const connection = await database.connect()
  await connection.run(RECIPE)
  connection.closeSync()
  database.closeSync()
  writeFileSync(STAMP, RECIPE)
}
