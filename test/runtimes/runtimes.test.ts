import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { build } from 'esbuild'
import * as vite from 'vite'
import { describe, expect, it } from 'vitest'
import webpack from 'webpack'
import { CODECS } from '../../src/write/compress/compressor.js'
import { encryptedFile, FOOTER, ROWS } from '../encryption/files.js'
import { CODEC_NAMES, smallRows, writeCodecFiles } from '../support/codec-files.js'
import { LARGE_ANSWERS, LARGE_SUMMARY, userProject } from '../support/user-project.js'

const project = userProject()
await writeCodecFiles(project.path, ['zstd'])
project.write('secret.parquet', encryptedFile({ ctr: true, plaintextFooter: true, columnKeys: {} }))
const main = project.write(
  'main.mjs',
  `import { createWriteStream } from 'node:fs'
  import { answersOf, copiesOf, rowsOf, secretRowsOf, summarise, write } from './app.mjs'
  async function main() {
    const codecs = []
    for (const codec of ${JSON.stringify(CODEC_NAMES)}) codecs.push(await rowsOf(codec + '.parq*'))
    const copies = []
    for (const codec of ${JSON.stringify(CODECS)}) copies.push(...await copiesOf('snappy.parquet', codec, 'copy.parquet'))
    await write(createWriteStream('streamed.parquet'), [{ name: 'one' }])
    const streamed = await rowsOf('streamed.parquet')
    const secret = await secretRowsOf('secret.parquet', [${FOOTER}])
    const [large, answers] = [await summarise('large.zstd.parquet'), await answersOf('large.zstd.parquet')]
    console.log(JSON.stringify({ secret, codecs, copies, streamed, large, answers }))
  }
  main()`,
)

/** The program in the package for this platform, which npm has chosen. */
function binary(scope: string, path: string): string {
  const folder = join(import.meta.dirname, 'node_modules', scope)
  return readdirSync(folder)
    .map(name => join(folder, name, path))
    .find(existsSync) as string
}

function expectToWork(program: string, ...args: string[]): void {
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: '1', DENO_DIR: join(project.path, 'cache'), DO_NOT_TRACK: '1' }
  const output = execFileSync(program, args, {
    cwd: project.path,
    env,
    encoding: 'utf8',
    maxBuffer: 1 << 26,
    timeout: 50_000,
  })
  expect(JSON.parse(output)).toEqual({
    codecs: CODEC_NAMES.map(() => smallRows),
    copies: CODECS.flatMap(() => [smallRows, smallRows, smallRows]),
    secret: ROWS,
    streamed: [{ name: 'one' }],
    large: LARGE_SUMMARY,
    answers: LARGE_ANSWERS,
  })
}

describe('reads and writes every codec, reads globs and a large file, and answers queries', () => {
  it('on Bun', () => expectToWork(binary('@oven', 'bin/bun'), '--no-install', main))

  it('in Node without require(esm)', () => expectToWork(process.execPath, '--no-experimental-require-module', main))

  it('on Deno', () => {
    project.write('package.json', '{}')
    expectToWork(
      binary('@deno', 'deno'),
      'run',
      '--no-remote',
      '--allow-read',
      '--allow-write=.',
      '--allow-env',
      '--allow-sys',
      main,
    )
  })

  it.each(['cjs', 'esm'] as const)('in a single %s file for Node', async format => {
    const outfile = join(project.path, `lambda/index.${format === 'cjs' ? 'cjs' : 'mjs'}`)
    await build({
      entryPoints: [main],
      outfile,
      bundle: true,
      platform: 'node',
      format,
      logLevel: 'error',
    })
    expectToWork(process.execPath, outfile)
  })

  it('in a bundle of webpack for Node', async () => {
    const output = { path: join(project.path, 'webpack'), filename: 'index.cjs', chunkFilename: '[id].cjs' }
    const options = { entry: main, mode: 'none', target: 'node', output } as const
    const stats = await promisify<webpack.Configuration, webpack.Stats>(webpack as never)(options)
    expect(stats.toString('errors-only')).toBe('')
    expectToWork(process.execPath, join(output.path, output.filename))
  })

  it("in a bundle of Vite's SSR", async () => {
    const build = { ssr: main, outDir: 'ssr', rolldownOptions: { output: { entryFileNames: 'index.mjs' } } }
    await vite.build({ root: project.path, configFile: false, logLevel: 'error', ssr: { noExternal: true }, build })
    expectToWork(process.execPath, join(project.path, 'ssr/index.mjs'))
  })
})
