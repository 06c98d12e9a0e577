// What a page downloads, minified and gzipped. Each figure comes from bundling an application, running it, and adding up
// the files that it has loaded.
import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { gzipSync } from 'node:zlib'
import * as esbuild from 'esbuild'
import * as vite from 'vite'
import { writeBytes } from '../dist/write.js'

const READ_LIMIT_BYTES = 90_000
const WRITE_LIMIT_BYTES = 75_000

/** What a page must download only if it uses it, each with some text that shows it in a minified file. */
const MARKS = {
  aggregates: 'listNewCodes',
  functions: 'multiplyIntegers',
  regexps: 'error parsing regexp',
  order: 'sortEntries',
  take: 'take was given',
  sql: 'leave out EXPLAIN',
  delta: 'minReaderVersion',
}

const ROWS = [{ name: 'a', price: 1.5, isSold: true, tags: ['x', null], place: { x: 1 } }]
const scratch = mkdtempSync(join(tmpdir(), 'marquet-size-'))
mkdirSync(join(scratch, 'node_modules'))
symlinkSync(resolve('.'), join(scratch, 'node_modules/marquet'))

const BUNDLERS = {
  esbuild(entry, outdir) {
    const bundling = { bundle: true, splitting: true, minify: true, format: 'esm', outExtension: { '.js': '.mjs' } }
    return esbuild.build({ ...bundling, entryPoints: [entry], outdir })
  },
  Vite(input, outDir) {
    const output = { entryFileNames: '[name].mjs', chunkFileNames: '[name]-[hash].mjs' }
    const rolldownOptions = { input, output, preserveEntrySignatures: 'strict' }
    const build = { outDir, rolldownOptions, modulePreload: false, reportCompressedSize: false }
    return vite.build({ root: scratch, configFile: false, logLevel: 'error', build })
  },
}

/** Gives a function that runs a program, and gives the files that it has loaded. It can use `source`'s exports, as `app`. */
async function application(source, bundler) {
  const [entry, outdir] = [join(scratch, 'app.js'), mkdtempSync(join(scratch, 'page-'))]
  writeFileSync(entry, source)
  await BUNDLERS[bundler](entry, outdir)
  const files = new Map(readdirSync(outdir).map(name => [name, readFileSync(join(outdir, name), 'utf8')]))
  for (const [name, code] of files) writeFileSync(join(outdir, name), `console.log('${name}');${code}`)
  return program => {
    const args = ['--input-type=module', '-e', `import * as app from './app.mjs'\n${program}`]
    const loaded = execFileSync(process.execPath, args, { cwd: outdir, encoding: 'utf8' })
    return loaded
      .trim()
      .split('\n')
      .map(name => files.get(name))
  }
}

const sizeOf = files => files.reduce((total, code) => total + gzipSync(code, { level: 9 }).length, 0)

function fail(message) {
  console.error(message)
  process.exitCode = 1
}

/**
 * Each page has the application's source, a program, and the marks that it loads. Checks the first against the limit, and says
 * what each of the others loads beyond that.
 */
async function report(limit, pages) {
  const built = new Map()
  let first
  for (const [what, [source, program, ...expected]] of Object.entries(pages)) {
    for (const bundler of Object.keys(BUNDLERS)) {
      if (!built.has(bundler + source)) built.set(bundler + source, await application(source, bundler))
      const files = built.get(bundler + source)(program)
      const found = Object.keys(MARKS).filter(name => files.some(code => code.includes(MARKS[name])))
      if (found.toSorted().join() !== expected.toSorted().join())
        fail(`With ${bundler}, "${what.trim()}" loads [${found}], and should load [${expected}].`)
      if (bundler !== 'esbuild') continue
      const size = sizeOf(files)
      const beside = first ? `${size > first ? '+' : ''}${size - first}` : `${limit} allowed`
      console.log(`${what}: ${size} bytes in ${files.length} files (${beside})`)
      first ??= size
    }
  }
  if (first > limit) fail(`That is ${first - limit} bytes too many.`)
}

async function bytesIn(codec) {
  const bytes = await writeBytes(ROWS, { codec })
  return `new Uint8Array([${bytes}])`
}
const opened = async codec => `(await app.open(new Blob([${await bytesIn(codec)}])))`
const reading = async codec => `await ${await opened(codec)}.scan().where("name like '%a'").toArray()`
const writing = codec => `await app.writeBytes(${JSON.stringify(ROWS)}, { codec: '${codec}' })`
const onWorkers = program => `process.env.MARQUET_FORCE_THREADS = '1'\n${program}`

/** Reads a table of one commit and one file, from a `fetch` that makes no request. */
async function readingDelta() {
  const schemaString = JSON.stringify({ type: 'struct', fields: [{ name: 'name', type: 'string' }] })
  const actions = [
    { protocol: { minReaderVersion: 1 } },
    { metaData: { schemaString } },
    { add: { path: 'a', size: 1 } },
  ]
  const commit = JSON.stringify(actions.map(action => JSON.stringify(action)).join('\n'))
  const files = `{ a: ${await bytesIn('snappy')}, '${'0'.repeat(20)}.json': ${commit} }`
  const fetch = `async url => {
    const body = ${files}[String(url).split('/').pop()]
    return new Response(body, { status: body ? 200 : 404 })
  }`
  return `await (await app.openDeltaTable('http://127.0.0.1/t', { fetch: ${fetch} })).scan().toArray()`
}

const READER = "export { open } from 'marquet'"
const BUILDERS =
  "export { and, asc, count, countDistinct, desc, gt, isIn, median, open, stringify, sum } from 'marquet'"
const EXPR = "export { expr, open } from 'marquet'"
const SQL = `${READER}\nexport { query } from 'marquet/sql'`
const DELTA = `${READER}\nexport { openDeltaTable } from 'marquet/delta'`
const WRITER = "export * from 'marquet/write'"

try {
  const snappy = await opened('snappy')
  const fetch = `async () => new Response(${await bytesIn('snappy')})`
  const rows = steps => `await ${snappy}.scan().${steps}.toArray()`
  const built = rows("where(app.and(app.gt('price', 1), app.isIn('name', ['a', 'b'])))")
  const summed = `await ${snappy}.scan().aggregate({ total: app.sum('price') })`
  const computed = rows('where("length(name) < price")')
  const matched = rows(`where("regexp_matches(name, 'a+')")`)
  const asked = `await (await app.query('select name from t', { tables: { t: ${snappy} } })).toArray()`
  // biome-ignore format: a page a line
  await report(READ_LIMIT_BYTES, {
    'A filtered scan of a Snappy file in a Blob': [READER, await reading('snappy')],
    '  with builders such as gt and sum imported': [BUILDERS, built],
    '  from a URL': [READER, `await (await app.open('http://127.0.0.1/a.parquet', { fetch: ${fetch} })).scan().toArray()`],
    '  of a Delta table at a URL': [DELTA, await readingDelta(), 'delta'],
    '  in zstd': [READER, await reading('zstd')],
    '  in gzip': [READER, await reading('gzip')],
    '  in Brotli': [READER, await reading('brotli')],
    '  with an aggregate': [BUILDERS, summed, 'aggregates'],
    '  with an expression in a filter': [READER, computed, 'functions'],
    '  with a computed column': [EXPR, rows('select({ twice: app.expr`2 * price` })'), 'functions'],
    '  with a regular expression': [READER, matched, 'functions', 'regexps'],
    '  with an order': [BUILDERS, rows("orderBy(app.desc('price'))"), 'order'],
    '  with take': [READER, rows('take([0])'), 'order', 'take'],
    '  with distinct': [READER, rows("select('name').distinct()"), 'aggregates', 'order'],
    '  in SQL': [SQL, asked, 'functions', 'sql'],
    '  on workers': [READER, onWorkers(await reading('snappy'))],
    '  on workers, with builders': [BUILDERS, onWorkers(built)],
    '  on workers, with an aggregate': [BUILDERS, onWorkers(summed), 'aggregates'],
    '  on workers, with an expression': [READER, onWorkers(computed), 'functions'],
    '  on workers, with a regular expression': [READER, onWorkers(matched), 'functions', 'regexps'],
  })
  await report(WRITE_LIMIT_BYTES, {
    'Writing a Snappy file': [WRITER, writing('snappy')],
    '  in zstd': [WRITER, writing('zstd')],
    '  in gzip': [WRITER, writing('gzip')],
    '  in Brotli': [WRITER, writing('brotli')],
  })
} finally {
  rmSync(scratch, { recursive: true })
}
