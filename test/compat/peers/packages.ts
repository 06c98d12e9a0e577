// The real packages, and ours installed beside them, where it finds `bson` and the AWS SDK as a user's copy would.

import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { afterAll } from 'vitest'

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))

const project = mkdtempSync(pathOf('node_modules/.project-'))
afterAll(() => rmSync(project, { recursive: true, force: true }))
for (const name of ['dist', 'package.json']) {
  cpSync(pathOf(`../../../${name}`), join(project, 'node_modules/marquet', name), { recursive: true })
}

export const load = createRequire(join(project, 'main.cjs'))
export const ours = load('marquet/compat/parquetjs')
export const dsnp = load('@dsnp/parquetjs')
