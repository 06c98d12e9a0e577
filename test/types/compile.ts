import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { inspect } from 'node:util'
import type { TempFolder } from '../support/temp-folder.js'

export const inProject = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url))

/** The compiler's complaints about files that import the built package, as a user's would. */
export function compile(folder: TempFolder, files: readonly string[], settings: object = {}): string {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    target: 'es2023',
    module: 'preserve',
    types: [],
    skipLibCheck: true,
    paths: {
      marquet: [inProject('dist/types/index.d.ts')],
      'marquet/sql': [inProject('dist/types/sql/index.d.ts')],
      'marquet/delta': [inProject('dist/types/delta/index.d.ts')],
      'marquet/iceberg': [inProject('dist/types/iceberg/index.d.ts')],
      'marquet/write': [inProject('dist/types/write/index.d.ts')],
      'marquet/arrow': [inProject('dist/types/arrow/index.d.ts')],
    },
    ...settings,
  }
  const project = folder.write('tsconfig.json', JSON.stringify({ compilerOptions, files }))
  const args = [inProject('node_modules/typescript/bin/tsc'), '--project', project, '--pretty', 'false']
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' })
  return status === 0 ? '' : `exit ${status}\n${stdout}${stderr}`
}

/** Code that makes a value of the same type. */
export function codeOf(value: unknown): string {
  if (ArrayBuffer.isView(value) || value instanceof Date) return `new ${value.constructor.name}(0)`
  if (value instanceof Map) return `new Map(${codeOf([...value])})`
  if (Array.isArray(value)) return `[${value.map(codeOf)}]`
  if (typeof value !== 'object' || value === null) return inspect(value)
  if ('epochSeconds' in value) return 'timestamp'
  return `{${Object.entries(value).map(([name, item]) => `${JSON.stringify(name)}: ${codeOf(item)}`)}}`
}
