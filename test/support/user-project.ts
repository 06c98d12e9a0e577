import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { LARGE_ROWS } from './codec-files.js'
import { type TempFolder, tempFolder } from './temp-folder.js'

/** What the app's `summarise` must give. */
export const LARGE_SUMMARY = { rows: LARGE_ROWS, isInOrder: true, total: (LARGE_ROWS * (LARGE_ROWS - 1)) / 2 }

/** A folder in which the built package is installed, with `app.mjs` that uses it. */
export function userProject(): TempFolder {
  const folder = tempFolder()
  mkdirSync(join(folder.path, 'node_modules'))
  symlinkSync(fileURLToPath(new URL('../..', import.meta.url)), join(folder.path, 'node_modules/marquet'))
  copyFileSync(new URL('user-app.mjs', import.meta.url), join(folder.path, 'app.mjs'))
  return folder
}
