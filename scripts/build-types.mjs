// Builds the declarations. They are marked as CommonJS, which both kinds of module can import, so a program that mixes
// `import` and `require` sees each class once. An ES module's `import` takes them through an `index.d.mts`.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { ENTRY_POINTS } from './entry-points.mjs'

const FOLDER = join('dist', 'types')
const folderOf = ({ source }) => join(FOLDER, dirname(source).slice('src'.length))

/** flechette's declarations are an ES module, which CommonJS may import only in this form. */
const withResolutionMode = text =>
  text.replace(
    /^import (?:type )?(.*) from '@uwdata\/flechette'/gm,
    (_, names) =>
      `import type ${names.replaceAll('type ', '')} from '@uwdata/flechette' with { 'resolution-mode': 'import' }`,
  )

export async function buildTypes() {
  const [status] = await once(
    spawn(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' }),
    'exit',
  )
  if (status !== 0) throw new Error('The source has type errors.')

  // Only the declarations that an entry point leads to are kept.
  const reached = new Set(ENTRY_POINTS.map(entry => join(folderOf(entry), 'index.d.ts')))
  for (const file of reached) {
    const text = readFileSync(file, 'utf8')
    for (const [, path] of text.matchAll(/(?:from |import[ (])['"](\.[^'"]*)\.js['"]/g))
      reached.add(join(dirname(file), `${path}.d.ts`))
    writeFileSync(file, withResolutionMode(text))
  }
  const files = readdirSync(FOLDER, { recursive: true }).map(name => join(FOLDER, name))
  for (const file of files) if (file.endsWith('.d.ts') && !reached.has(file)) rmSync(file)

  writeFileSync(join(FOLDER, 'package.json'), '{ "type": "commonjs" }\n')
  for (const folder of ENTRY_POINTS.map(folderOf)) {
    const lines = ["export * from './index.js'"]
    // A default export repeats the named ones.
    if (/^export default /m.test(readFileSync(join(folder, 'index.d.ts'), 'utf8')))
      lines.push(
        "import * as all from './index.js'",
        "declare const named: Omit<typeof all, 'default'>",
        'export default named',
      )
    writeFileSync(join(folder, 'index.d.mts'), `${lines.join('\n')}\n`)
  }
}
