import { spawnSync } from 'node:child_process'
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, it } from 'vitest'
import { CLI } from '../cli/marquet.js'
import { tempFolder } from '../support/temp-folder.js'
import { program } from './catalog/seaweed.js'

const folder = tempFolder()
const script = fileURLToPath(new URL('data_frames.py', import.meta.url))

it.each([
  ['pandas_copy', "pandas' dtypes and index survive a copy"],
  ['pandas_part', 'and a copy of some columns and rows'],
  ['pandas_folder', 'and a copy of a folder whose categories differ'],
  ['pandas_many_categories', 'and a copy of many categories in small row groups, which stays small'],
  ['pandas_arrow', 'and Arrow output'],
  ['fastparquet_copy', 'fastparquet reads categoricals from many row groups'],
  ['polars_copy', "Polars' dtypes survive a copy and Arrow output"],
  ['polars_folder', 'files that disagree on an enum, a unit and a column give one that opens'],
  ['pyarrow_copy', "pyarrow's other types survive a copy"],
])('%s: %s', check => {
  const args = [script, check, mkdtempSync(join(folder.path, 'check-')), process.execPath, CLI]
  const { status, stderr } = spawnSync(program('python'), args, { encoding: 'utf8' })
  expect(status, stderr).toBe(0)
})
