import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { LARGE_ROWS } from './codec-files.js'
import { type TempFolder, tempFolder } from './temp-folder.js'

/** What the app's `summarise` must give. */
export const LARGE_SUMMARY = { rows: LARGE_ROWS, isInOrder: true, total: (LARGE_ROWS * (LARGE_ROWS - 1)) / 2 }

/** What the app's `answersOf` must give. */
// biome-ignore format: a question a line
export const LARGE_ANSWERS = {
  computed: [[2], [1_000_002], [2_000_002]],
  matched: [[0], [123_456], [123_457]],
  top: [[999_999, 999_999], [1_999_999, 1_999_999]],
  sorted: [[2, 2], [1, 1], [0, 0]],
  distinct: [[0], [1], [2]],
  groups: [[1, 1_500_000, 5, 1_500_000], [0, 1_500_000, 5, 1_499_999]],
  sql: [[0, 1_999_998], [1, 1_999_999]],
}

/** A folder in which the built package is installed, with `app.mjs` that uses it. */
export function userProject(): TempFolder {
  const folder = tempFolder()
  mkdirSync(join(folder.path, 'node_modules'))
  symlinkSync(fileURLToPath(new URL('../..', import.meta.url)), join(folder.path, 'node_modules/marquet'))
  copyFileSync(new URL('user-app.mjs', import.meta.url), join(folder.path, 'app.mjs'))
  return folder
}
