import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { build } from 'esbuild'
import { expect, it } from 'vitest'
import { userProject } from '../support/user-project.js'
import { inProject } from '../types/compile.js'

const project = userProject()
const ENTRY = "'marquet/compat/parquetjs'"

const PROGRAM = `(async () => {
  const writer = await ParquetWriter.openFile(new ParquetSchema({ a: { type: 'INT64' } }), 'a.parquet')
  await writer.appendRow({ a: 7 })
  await writer.close()
  for await (const row of await ParquetReader.openFile('a.parquet')) console.log(String(row.a))
})()`
const NAMES = '{ ParquetReader, ParquetSchema, ParquetWriter }'

const run = (...args: string[]) => execFileSync(process.execPath, args, { cwd: project.path, encoding: 'utf8' })

it.each([
  ['named.mjs', `import ${NAMES} from ${ENTRY};`],
  ['default.mjs', `import parquet from ${ENTRY}; const ${NAMES} = parquet;`],
  ['required.cjs', `const ${NAMES} = require(${ENTRY});`],
])('runs from %s', (name, start) => {
  expect(run(project.write(name, start + PROGRAM))).toBe('7\n')
})

it('has types', () => {
  const program = `import parquet, { ParquetSchema, type SchemaDefinition } from ${ENTRY}
    const definition: SchemaDefinition = { a: { type: 'INT64' }, b: parquet.ParquetFieldBuilder.createStringField() }
    const writer = await parquet.ParquetWriter.openStream(new ParquetSchema(definition), process.stdout)
    await writer.appendRow({ a: 1n })
    process.stdin.pipe(new parquet.ParquetTransformer(writer.schema))
    const reader = await parquet.ParquetReader.openS3({}, { Bucket: 'b', Key: 'k', VersionId: 'v' })
    export const a: bigint | undefined = (await reader.getCursor<{ a: bigint }>(['a', ['b']]).next())?.a
    // @ts-expect-error
    new ParquetSchema({ a: { type: 'STRING' } })`
  const options = [
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
    '--typeRoots',
    inProject('node_modules/@types'),
  ]
  expect(run(inProject('node_modules/typescript/bin/tsc'), ...options, project.write('typed.mts', program))).toBe('')
})

it('loads the writer only when one is opened', () => {
  const loaded = new Set(['parquetjs.js'])
  const codeOf = (name: string) => readFileSync(inProject(`dist/${name}`), 'utf8')
  for (const name of loaded)
    for (const [, chunk] of codeOf(name).matchAll(/(?:from|import) "\.\/(.+)"/g)) loaded.add(chunk)
  const code = [...loaded].map(codeOf).join('')
  expect(code).toContain('// src/compat/parquetjs/reader.ts')
  expect(code).not.toContain('// src/write/')
})

it('bundles for browsers', async () => {
  const entry = project.write('page.mjs', `export { default } from ${ENTRY}`)
  const { warnings, outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: 'browser',
    format: 'esm',
    write: false,
  })
  expect(warnings).toEqual([])
  expect(outputFiles[0].text).toContain('ParquetReader')
})
