// Runs every code block of the README and the docs against the built package, each page in a folder of its own.
// What a page takes for granted is in `preludes/`, under its name: a module's exports, or a script for the shell.

import { execFile, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { basename, delimiter, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, describe, expect, it } from 'vitest'
import { tempFolder } from '../support/temp-folder.js'
import { userProject } from '../support/user-project.js'
import { inProject } from '../types/compile.js'
import { writeFixtures } from './fixtures.js'
import { startHosts } from './hosts.js'
import { type Block, blocksOf, isApiReference, PAGES } from './pages.js'
import { programOf } from './program.js'

/** Each is known by some of its text. It is still compiled, or parsed if it is for the shell. */
const NOT_RUN = [
  { page: 'README.md', text: 'npm install', reason: 'test:package installs the tarball' },
  { page: 'docs/guides/query-in-a-web-page.md', text: 'npx vite', reason: 'test:browser runs that page' },
]
/** Commands that serve until they are stopped. Each has started once it prints something. */
const SERVERS = ['node server.mjs\n', 'npx marquet view trips.parquet\n', 'marquet view trips.parquet\n']
const NOT_CODE = ['', 'text', 'json', 'mermaid']

const blocks = PAGES.filter(page => !isApiReference(page))
  .flatMap(blocksOf)
  .filter(({ language }) => !NOT_CODE.includes(language))
const isModule = ({ language, file }: Block): boolean => !file && (language === 'ts' || language === 'js')
const isFor = (entry: (typeof NOT_RUN)[number], block: Block): boolean =>
  entry.page === block.page && block.code.includes(entry.text)
const folderOf = ({ page }: Block): string => basename(page, '.md')
/** Its reader has the package and nothing else, so it starts in an empty folder. */
const isWalkthrough = ({ page }: Block): boolean => /^docs\/(tutorial|guides\/)/.test(page)

function preludeOf(block: Block): string {
  const path = inProject(`test/docs/preludes/${folderOf(block)}.${isModule(block) ? 'ts' : 'sh'}`)
  return existsSync(path) ? readFileSync(path, 'utf8') : ''
}

const fixtures = tempFolder()
await writeFixtures(fixtures)
const hostsForTest = await startHosts(fixtures.path)

const project = userProject()
const inside = (...names: string[]): string => join(project.path, ...names)
// The viewer would otherwise open a browser.
for (const name of ['xdg-open', 'open']) chmodSync(project.write(`bin/${name}`, '#!/bin/sh\n'), 0o755)
mkdirSync(inside('node_modules/.bin'))
for (const folder of ['bin', 'node_modules/.bin']) symlinkSync(inProject('dist/cli.js'), inside(folder, 'marquet'))
symlinkSync(inProject('node_modules/bullmq'), inside('node_modules/bullmq'))
for (const [name, block] of new Map(blocks.map(block => [folderOf(block), block]))) {
  if (!isWalkthrough(block)) cpSync(fixtures.path, inside(name), { recursive: true })
  mkdirSync(inside(name), { recursive: true })
  symlinkSync(inside('node_modules'), inside(name, 'node_modules'))
}
const PATH = [inside('bin'), dirname(process.execPath), process.env.PATH].join(delimiter)

/** Gives the compiler's complaints. Each module is named for its block's page and line. */
function compileModules(): string {
  const rowType = ['schema', join(fixtures.path, 'trips'), '--format', 'typescript']
  project.write('row.ts', spawnSync(process.execPath, [inProject('dist/cli.js'), ...rowType]).stdout)
  project.write('shown.ts', readFileSync(inProject('test/docs/shown.ts')))
  project.write('package.json', '{ "type": "module" }')
  for (const block of blocks.filter(isModule)) {
    project.write(`${folderOf(block)}/prelude.ts`, `${preludeOf(block)}\nexport {}`)
    project.write(`${folderOf(block)}/line-${block.line}.ts`, programOf(block.code, preludeOf(block)))
  }
  const types = { types: ['node'], typeRoots: [inProject('node_modules/@types')], skipLibCheck: true }
  const compilerOptions = { strict: true, target: 'es2023', module: 'nodenext', ...types }
  project.write('tsconfig.json', JSON.stringify({ compilerOptions }))
  const args = [inProject('node_modules/typescript/bin/tsc'), '--pretty', 'false']
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: project.path, encoding: 'utf8' })
  return status === 0 ? '' : `exit ${status}\n${stdout}${stderr}`
}
const complaints = compileModules()

const servers = new AbortController()
afterAll(() => servers.abort())

/** A page shows what its reader sees, which is a terminal. */
const AS_TERMINAL = {
  NODE_OPTIONS: '--import=data:text/javascript,Object.assign(process.stdout,{isTTY:true,columns:120})',
  MARQUET_PAGER: '',
  NO_COLOR: '1',
}

/** Gives what the block prints. */
async function run(block: Block): Promise<string> {
  const { rewrite, variables } = await hostsForTest()
  const cwd = inside(folderOf(block))
  const env = { PATH, HOME: cwd, ...variables, ...(block.output && block.language === 'sh' && AS_TERMINAL) }
  const execute = async (command: string, ...args: string[]): Promise<string> =>
    (await promisify(execFile)(command, args, { cwd, env, timeout: 50_000 })).stdout
  if (block.file) {
    project.write(`${folderOf(block)}/${block.file}`, rewrite(block.code))
    return ''
  }
  if (SERVERS.includes(block.code)) {
    const server = spawn('bash', ['-c', block.code], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'], detached: true })
    servers.signal.addEventListener('abort', () => process.kill(-(server.pid as number)))
    return String(await once(server.stdout, 'data'))
  }
  if (block.language === 'sh')
    return execute('bash', '--norc', '-euo', 'pipefail', '-c', rewrite(`${preludeOf(block)}\n${block.code}`))
  expect(isModule(block), `a block of ${block.language} must be listed in NOT_RUN`).toBe(true)
  for (const name of ['prelude.js', `line-${block.line}.js`]) {
    const compiled = readFileSync(join(cwd, name), 'utf8')
    project.write(`${folderOf(block)}/local-${name}`, rewrite(compiled).replace('./prelude.js', './local-prelude.js'))
  }
  return execute(process.execPath, `local-line-${block.line}.js`)
}

const patternOf = (output: string): RegExp =>
  new RegExp(`^${output.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…\n', '(.*\\n)*')}$`)

it('compiles every ts and js block', () => expect(complaints).toBe(''))

it.each(NOT_RUN)('leaves out one block of $page, since $reason', entry => {
  const matching = blocks.filter(block => isFor(entry, block))
  expect(matching).toHaveLength(1)
  if (matching[0].language === 'sh') expect(spawnSync('bash', ['-n', '-c', matching[0].code]).status).toBe(0)
})

describe('runs', () => {
  for (const block of blocks.filter(block => !NOT_RUN.some(entry => isFor(entry, block)))) {
    it(`${block.page}:${block.line}`, async () => {
      const printed = await run(block)
      if (block.output) expect(printed).toMatch(patternOf(block.output))
    })
  }
})
