import { spawnSync } from 'node:child_process'
import { cpSync, readFileSync, symlinkSync } from 'node:fs'
import { join, posix } from 'node:path'
import { transformSync } from 'esbuild'
import { describe, expect, it } from 'vitest'
import { CODECS } from '../../src/write/compress/compressor.js'
import { encryptedFile, FOOTER, ROWS } from '../encryption/files.js'
import { CODEC_NAMES, smallRows, writeCodecFiles } from '../support/codec-files.js'
import { LARGE_ANSWERS, LARGE_SUMMARY, userProject } from '../support/user-project.js'

const here = (path: string): string => join(import.meta.dirname, path)
const entryPoints = Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).exports)
  .filter(subpath => subpath !== './package.json')
  .map(subpath => posix.join('marquet', subpath))

const project = userProject()
project.write('package.json', '{}')

/** Gives all that the program printed, and its status unless that is 0. */
function run(...args: string[]): string {
  // With no variable of AWS, nothing but the suite's own options can name an endpoint.
  const env = { HOME: project.path, PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: 'true' }
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: project.path, env, encoding: 'utf8' })
  return `${status === 0 ? '' : `exit ${status}\n`}${stdout}${stderr}`.trim()
}

describe('Jest', async () => {
  await writeCodecFiles(project.path, ['zstd'])
  project.write('secret.parquet', encryptedFile({ ctr: true, plaintextFooter: true, columnKeys: {} }))
  project.write('app.cjs', transformSync(readFileSync(join(project.path, 'app.mjs')), { format: 'cjs' }).code)
  project.write('user.test.js', readFileSync(here('jest-suite.cjs')))
  const expected = {
    // BullMQ itself does not load in jsdom.
    entryPoints: entryPoints.filter(name => name !== 'marquet/bullmq'),
    codecsRead: CODEC_NAMES,
    codecsWritten: CODECS,
    smallRows,
    key: [...FOOTER],
    secretRows: ROWS,
    summary: LARGE_SUMMARY,
    answers: LARGE_ANSWERS,
  }
  project.write('expected.json', JSON.stringify(expected))

  it.each(['node', 'jsdom'])("passes a user's tests in its %s environment", { timeout: 180_000 }, name => {
    // The package is a link here. Installed, it would be in node_modules, where Jest transforms nothing.
    const asInstalled = '--transformIgnorePatterns=/node_modules/|/dist/'
    const environment = `--env=${here(`node_modules/jest-environment-${name}`)}`
    const output = run(here('node_modules/jest/bin/jest.js'), environment, asInstalled, '--no-watchman', '--no-cache')
    expect(output).not.toMatch(/^exit|did not exit/)
    expect(output).toMatch(/Tests: +(\d+) passed, \1 total/)
  })
})

const FLAGS = ['--experimental-require-module', '--no-experimental-require-module']

it.each(FLAGS)('import and require give the same objects, with %s', flag => {
  const program = project.write(
    'both.cjs',
    `const assert = require('node:assert/strict')
      async function main() {
        for (const name of ${JSON.stringify(entryPoints)}) {
          const [required, imported] = [require(name), await import(name)]
          assert.deepEqual(Object.keys(required).filter(key => key !== '__esModule').sort(), Object.keys(imported))
          for (const key of Object.keys(imported)) assert.equal(required[key], imported[key], name + ' ' + key)
        }
        const { writeBytes } = await import('marquet/write')
        const { open } = require('marquet')
        const copy = await writeBytes((await open(await writeBytes([{ name: 'Ada' }]))).scan())
        console.log(JSON.stringify(await (await open(copy)).scan().toArray()))
      }
      main()`,
  )
  expect(run(flag, '--no-warnings', program)).toBe('[{"name":"Ada"}]')
})

it.each(FLAGS)('a missing part gives a LoadError, and loads once it is back, with %s', flag => {
  const copy = join(project.path, flag.slice(2))
  const installed = join(copy, 'node_modules/marquet')
  const isForNode = (path: string): boolean => !/(browser|types|viewer)$/.test(path)
  for (const name of ['package.json', 'dist'])
    cpSync(name, join(installed, name), { recursive: true, filter: isForNode })
  symlinkSync(here('../../node_modules'), join(installed, 'node_modules'))
  const program = project.write(
    `${flag.slice(2)}/deploy.cjs`,
    `const { readdirSync, renameSync } = require('node:fs')
    const { LoadError, open } = require('marquet')
    const dist = __dirname + '/node_modules/marquet/dist/'
    const parts = readdirSync(dist).filter(name => name.startsWith('brotli-'))
    const read = async () => (await open('brotli.parquet')).scan().toArray()
    async function main() {
      for (const name of parts) renameSync(dist + name, dist + 'gone-' + name)
      const error = await read().catch(error => error)
      for (const name of parts) renameSync(dist + 'gone-' + name, dist + name)
      console.log(error instanceof LoadError, error.code, /MODULE_NOT_FOUND/.test(error.cause.code), (await read()).length)
    }
    main()`,
  )
  expect(run(flag, '--no-warnings', program)).toBe(`true LOAD true ${smallRows.length}`)
})

describe('TypeScript', () => {
  const use = `${entryPoints.map((name, i) => `export * as entry${i} from '${name}'`).join('\n')}
  import { open } from 'marquet'
  import { toArrowTable } from 'marquet/arrow'
  import parquet from 'marquet/compat/parquetjs'
  export async function main(): Promise<void> {
    const table = await toArrowTable((await open('trips.parquet')).scan())
    // @ts-expect-error A number is not a string, unless the types have fallen back to any.
    const rows: string = table.numRows
    // @ts-expect-error Nor is a class.
    const reader: string = parquet.ParquetReader
    console.log(rows, reader)
  }`
  for (const name of ['use.ts', 'use.mts']) project.write(name, use)
  project.write('scan.cts', "import { open } from 'marquet'\nexport const scan = async () => (await open('a')).scan()")
  project.write(
    'write.mts',
    "import { write } from 'marquet/write'\nimport { scan } from './scan.cjs'\nwrite('b', await scan())",
  )

  it.each([
    ['node10', 'commonjs', ['use.ts']],
    ['node16', 'node16', ['use.ts', 'use.mts', 'write.mts']],
    ['bundler', 'esnext', ['use.ts']],
  ])('finds the types of every entry point under moduleResolution %s', (resolution, module, files) => {
    const flags = ['--strict', '--noEmit', '--esModuleInterop', '--target', 'es2022', '--module', module]
    const types = ['--typeRoots', here('../../node_modules/@types'), '--types', 'node']
    const output = run(
      here('node_modules/typescript/bin/tsc'),
      ...flags,
      '--moduleResolution',
      resolution,
      ...types,
      ...files,
    )
    // Declarations are checked too, and flechette's have a fault of their own.
    expect(output.replace(/^exit 2\n.*flechette.dist.*TS7008.*$/, '')).toBe('')
  })
})
