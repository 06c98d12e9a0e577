import { cpSync, existsSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import * as esbuild from 'esbuild'
import { chromium, type Page } from 'playwright-core'
import * as vite from 'vite'
import { afterAll, describe, expect, it } from 'vitest'
import { CODECS } from '../../src/write/compress/compressor.js'
import { DeltaBuilder, ID, metadata, protocol } from '../delta/tables.js'
import { encryptedFile, FOOTER, key, ROWS } from '../encryption/files.js'
import { CODEC_NAMES, smallRows, writeCodecFiles } from '../support/codec-files.js'
import { startDuckDb } from '../support/duckdb.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { fileOf } from '../support/one-column.js'
import { rangeServer } from '../support/range-server.js'
import { range } from '../support/reading.js'
import { SAMPLE_ROWS, writeSample } from '../support/sample-delta.js'
import { LARGE_ANSWERS, LARGE_SUMMARY, userProject } from '../support/user-project.js'
import * as w from '../support/writer/index.js'
import { serveFolder } from './static-server.js'

const project = userProject()
const sql = await startDuckDb()
const root = project.path
await writeCodecFiles(root, ['snappy', 'gzip'])
const main = project.write('main.js', "import * as app from './app.mjs'\nglobalThis.app = app")
const html = (script: string): string =>
  `<!doctype html><input type="file"><script type="module" src="${script}"></script>`

project.write('index.html', html('./main.js'))
const viteBuild = { root, base: './', logLevel: 'error', configFile: false } as const

async function warningsOfVite(build: vite.BuildEnvironmentOptions): Promise<string[]> {
  const warnings: string[] = []
  const warn = (message: string): void => void warnings.push(message)
  const customLogger = { ...vite.createLogger('error'), warn, warnOnce: warn }
  await vite.build({ ...viteBuild, logLevel: 'warn', customLogger, build })
  return warnings
}

// This app imports nearly all of Marquet up front. The size of others' chunks is tested below, at Vite's own limit.
const viteWarnings = await warningsOfVite({ outDir: 'vite', chunkSizeWarningLimit: 700 })
const bundling = { entryPoints: [main], bundle: true, minify: true, format: 'esm' } as const
const bundled = [
  await esbuild.build({ ...bundling, outdir: join(root, 'split'), splitting: true }),
  await esbuild.build({ ...bundling, outdir: join(root, 'single') }),
]
for (const folder of ['split', 'single']) project.write(`${folder}/index.html`, html('main.js'))

const [site, otherSite] = [await serveFolder(root), await serveFolder(root)]
const onPath = (process.env.PATH ?? '').split(delimiter).map(folder => join(folder, 'chromium'))
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
  args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
})
afterAll(() => browser.close())

async function visit(url: string): Promise<Page> {
  const page = await browser.newPage()
  await page.goto(url)
  await page.waitForFunction('globalThis.app')
  return page
}

const call = (page: Page, name: string, source: string): Promise<unknown> => page.evaluate(`app.${name}(${source})`)
const withQuery = (url: string, headers: Record<string, string>): string => `${url}?${new URLSearchParams(headers)}`
const blobAt = (path: string): string => `fetch('${path}').then(response => response.blob())`

/** Has the page leave every task to its workers, so that one which lacks some code fails the scan. */
const forceThreads = (page: Page): Promise<unknown> =>
  page.evaluate("globalThis.process = { env: { MARQUET_FORCE_THREADS: '1' } }")

it('bundles without a warning', () => {
  expect(bundled.flatMap(({ warnings }) => warnings)).toEqual([])
  expect(viteWarnings).toEqual([])
})

it.each([
  ['write', 'arrow'],
  ['write', 'sql'],
  ['iceberg', 'delta'],
  ['import', 'write', 'sql'],
  ['inspect', 'compat/parquetjs'],
])('Vite has no warning for an app that takes the reader with %s', async (...subpaths) => {
  const names = ['marquet', ...subpaths.map(subpath => `marquet/${subpath}`)]
  const lines = names.map((name, i) => `import * as entry${i} from '${name}'\nconsole.log(entry${i})`)
  const input = project.write('some.js', lines.join('\n'))
  expect(await warningsOfVite({ write: false, rolldownOptions: { input } })).toEqual([])
})

it.each(['vite', 'split'])(
  'the %s bundle gives a LoadError for a part that it cannot download, and tries again',
  async bundle => {
    const page = await visit(`${site.origin}/${bundle}/index.html`)
    const read = (codec: string): Promise<unknown> => call(page, 'failureOf', `'/${codec}.parquet'`)
    expect(await read('snappy')).toBe('none')
    await page.route('**/*.js', route => route.abort())
    for (const codec of ['zstd', 'gzip', 'brotli'])
      expect(await read(codec)).toMatch(/^LoadError: .*a part of Marquet could not be loaded: .*http:.*\.js/)
    expect(await read('snappy')).toBe('none')
    await page.unrouteAll()
    for (const codec of ['zstd', 'gzip', 'brotli']) expect(await read(codec)).toBe('none')
  },
)

describe.each(['vite', 'split', 'single'])('the %s bundle', bundle => {
  it('reads every codec from a URL', async () => {
    const page = await visit(`${site.origin}/${bundle}/index.html`)
    for (const codec of CODEC_NAMES)
      expect(await call(page, 'rowsOf', `'../${codec}.parquet'`), codec).toEqual(smallRows)
    expect(page.workers()).toEqual([])
  })

  it('filters after a scan without a filter', async () => {
    const page = await visit(`${site.origin}/${bundle}/index.html`)
    expect(await call(page, 'rowsOf', "'../snappy.parquet'")).toEqual(smallRows)
    expect(await call(page, 'rowsWhere', `'../snappy.parquet', "name like '%3' and id < 20"`)).toEqual(
      [3, 10, 17].map(id => smallRows[id]),
    )
  })

  it('writes every codec, to bytes and to a stream', async () => {
    const page = await visit(`${site.origin}/${bundle}/index.html`)
    for (const codec of CODECS)
      expect(await call(page, 'copiesOf', `'../snappy.parquet', '${codec}'`), codec).toEqual([smallRows, smallRows])
  })

  it('decodes a large file on Web Workers, without cross-origin isolation', async () => {
    const page = await visit(`${site.origin}/${bundle}/index.html`)
    expect(await call(page, 'summarise', "'/large.snappy.parquet'")).toEqual(LARGE_SUMMARY)
    expect(page.workers()).toHaveLength(1)
    expect(await page.evaluate('crossOriginIsolated')).toBe(false)
  })

  it('computes, matches, orders, groups and runs SQL', async () => {
    const page = await visit(`${site.origin}/${bundle}/index.html`)
    expect(await call(page, 'answersOf', "'/large.snappy.parquet'")).toEqual(LARGE_ANSWERS)
  })
})

describe('a page', () => {
  const app = `${site.origin}/split/index.html`

  it('decodes a File on workers, with a codec that is not a kernel', async () => {
    const page = await visit(app)
    await page.setInputFiles('input', join(root, 'large.gzip.parquet'))
    expect(await call(page, 'summarise', "document.querySelector('input').files[0]")).toEqual(LARGE_SUMMARY)
    expect(page.workers()).toHaveLength(1)
  })

  it.each(Object.entries(LARGE_ANSWERS))('gives new workers the code that "%s" needs', async (name, rows) => {
    const page = await visit(app)
    await forceThreads(page)
    expect(await call(page, 'answersOf', `'/large.snappy.parquet', ['${name}']`)).toEqual({ [name]: rows })
    expect(page.workers()).not.toEqual([])
  })

  it('replaces the workers that lack some code, once they have finished their tasks', async () => {
    const policy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; worker-src blob:"
    const page = await visit(withQuery(app, { 'content-security-policy': policy }))
    await forceThreads(page)
    expect(await call(page, 'rowsOf', "'/snappy.parquet', undefined, { threads: 2 }")).toEqual(smallRows)
    const first = page.workers()
    const atOnce = "Promise.all([app.summarise, app.answersOf].map(run => run('/large.snappy.parquet')))"
    expect(await page.evaluate(atOnce)).toEqual([LARGE_SUMMARY, LARGE_ANSWERS])
    await expect.poll(() => page.workers(), { timeout: 20_000 }).toHaveLength(2)
    expect(first.map(worker => page.workers().includes(worker))).toEqual([false, false])
  })

  it("runs tasks on its own thread if the workers' functions cannot be downloaded", async () => {
    const page = await visit(app)
    await forceThreads(page)
    let refused = 0
    await page.route('**/worker-compute*', route => route.abort().then(() => refused++))
    expect(await call(page, 'answersOf', "'/large.snappy.parquet', ['computed']")).toEqual({
      computed: LARGE_ANSWERS.computed,
    })
    expect([refused, page.workers()]).toEqual([1, []])
  })

  it.each([{}, { ctr: true, plaintextFooter: true }])('decrypts with %o, and refuses another key', async encryption => {
    project.write('secret.parquet', encryptedFile({ ...encryption, columnKeys: {} }))
    const page = await visit(app)
    expect(await call(page, 'secretRowsOf', `'/secret.parquet', [${FOOTER}]`)).toEqual(ROWS)
    await expect(call(page, 'secretRowsOf', `'/secret.parquet', [${key(9)}]`)).rejects.toThrow(/the key or the AAD/)
  })

  it('reads a Blob, and a blob: URL', async () => {
    const page = await visit(app)
    expect(await page.evaluate(`${blobAt('/zstd.parquet')}.then(app.rowsOf)`)).toEqual(smallRows)
    expect(await page.evaluate(`${blobAt('/zstd.parquet')}.then(URL.createObjectURL).then(app.rowsOf)`)).toEqual(
      smallRows,
    )
  })

  it('reads a Delta table with a checkpoint and a deletion vector', async () => {
    const table = new DeltaBuilder()
    table.checkpoint([protocol('deletionVectors'), metadata([ID]), table.without(table.ids([0, 1]), [0])])
    cpSync(table.commit(table.ids([2])).write(), join(root, 'delta'), { recursive: true })
    expect(await call(await visit(app), 'deltaRowsOf', "'/delta'")).toEqual([{ id: 1 }, { id: 2 }])
  })

  it.each(['deflate', 'snappy', 'zstandard'] as const)(
    'reads an Iceberg table with deletes, from %s manifests',
    async codec => {
      const table = new TableBuilder({ fields: [field(1, 'id', 'int')], formatVersion: 3, avro: { codec } })
      const file = table.dataFile(range(4).map(id => ({ id })))
      table.commit({ add: [file] })
      table.commit({ add: [table.deletionVector(file, [0]), table.equalityDeletes([1], [{ id: 2 }])] })
      table.writeTo(join(root, `table-${codec}`))
      expect(await call(await visit(app), 'tableRowsOf', `'/table-${codec}'`)).toEqual([{ id: 1 }, { id: 3 }])
    },
  )

  it('reads a Delta table with a checkpoint and deletion vectors', async () => {
    writeSample(root, 'delta')
    expect(await call(await visit(app), 'deltaRowsOf', "'/delta'")).toEqual(SAMPLE_ROWS)
  })

  it.each([
    ['zstd', 1],
    ['zstd', 19],
    ['gzip', 9],
    ['brotli', 0],
    ['brotli', 11],
  ])('writes %s at level %i for DuckDB to read', async (codec, compressionLevel) => {
    const rows = range(3000).map(i => ({ name: `row ${i}`, nothing: i === 0 ? '' : null }))
    const written = `app.writeBytes(${JSON.stringify(rows)}, ${JSON.stringify({ codec, compressionLevel, pageRows: 1000 })})`
    const bytes = await (await visit(app)).evaluate<number[]>(`${written}.then(bytes => [...bytes])`)
    expect(
      await sql(`from '${project.write(`written-${codec}-${compressionLevel}.parquet`, Uint8Array.from(bytes))}'`),
    ).toEqual(rows)
  })

  it('writes to a file of its own, which a failed write leaves as it was', async () => {
    const outcome = await (await visit(app)).evaluate(`(async () => {
      const file = await (await navigator.storage.getDirectory()).getFileHandle('out.parquet', { create: true })
      await app.write(await file.createWritable(), [{ name: 'old' }])
      const bad = [{ name: 'new' }, { name: 'new' }, { nome: true }]
      const schema = await app.schemaOf(await file.getFile())
      const failure = await app.write(await file.createWritable(), bad, { schema, rowGroupRows: 1 }).catch(error => error.code)
      return [failure, await app.rowsOf(await file.getFile())]
    })()`)
    expect(outcome).toEqual(['INVALID_ARGUMENT', [{ name: 'old' }]])
  })

  it('has no paths to write to', async () => {
    const failure = await (await visit(app)).evaluate("app.write('out.parquet', [{ name: 'x' }]).catch(String)")
    expect(failure).toMatch(/^UnsupportedError: a browser has no paths/)
  })

  it('gives Arrow and JSON Lines', async () => {
    const page = await visit(app)
    expect(await call(page, 'arrowIdsOf', "'/zstd.parquet'")).toEqual(smallRows.map(({ id }) => id))
    expect(await call(page, 'jsonLinesOf', "'/zstd.parquet'")).toBe(
      smallRows.map(row => `${JSON.stringify(row)}\n`).join(''),
    )
  })

  it('reads legacy LZ4 and several gzip members, and refuses a page that is cut short', async () => {
    const page = await visit(app)
    const read = (name: string, codec: w.Codec): Promise<unknown> => {
      project.write('odd.parquet', fileOf(w.required('n', w.INT32), range(300), { codec }))
      return call(page, name, "'/odd.parquet'")
    }
    const members: w.Codec = {
      name: 'GZIP',
      compress: input => w.concat(w.inPartsOf(500, input).map(part => gzipSync(part))),
    }
    for (const codec of [w.CODECS.lz4Hadoop, members])
      expect(await read('rowsOf', codec)).toEqual(range(300).map(n => ({ n })))
    for (const { name, compress } of [w.CODECS.gzip, w.CODECS.brotli]) {
      const cut = { name, compress: (input: Uint8Array) => compress(input).subarray(0, -40) }
      expect(await read('failureOf', cut)).toMatch(new RegExp(`^CorruptFileError.*page 0.*${name}`))
    }
  })

  it.each([
    ['allows', 'worker-src blob:', 1],
    ['forbids', "worker-src 'none'", 0],
  ])('works under a policy without unsafe-eval that %s workers', async (_, directive, workers) => {
    const policy = `default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; ${directive}`
    const page = await visit(withQuery(app, { 'content-security-policy': policy }))
    expect(await call(page, 'rowsOf', "'/snappy.parquet'")).toEqual(smallRows)
    expect(await call(page, 'copiesOf', "'/snappy.parquet', 'zstd'")).toEqual([smallRows, smallRows])
    expect(await call(page, 'summarise', "'/large.snappy.parquet'")).toEqual(LARGE_SUMMARY)
    expect(page.workers()).toHaveLength(workers)
  })

  it('says what a policy that forbids WebAssembly lacks', async () => {
    const page = await visit(withQuery(app, { 'content-security-policy': "default-src 'self'" }))
    expect(await call(page, 'failureOf', "'/snappy.parquet'")).toMatch(/^UnsupportedError.*wasm-unsafe-eval/)
  })

  it.each([
    ['allows the Range header', { 'access-control-allow-headers': 'range' }],
    ['allows no header', {}],
  ])('reads ranges from an origin that exposes only Content-Length and %s', async (_, headers) => {
    const page = await visit(app)
    const urlOf = (name: string): string =>
      JSON.stringify(withQuery(`${otherSite.origin}/${name}`, { 'access-control-allow-origin': '*', ...headers }))
    otherSite.requests.length = 0
    expect(await call(page, 'rowsOf', urlOf('snappy.parquet'))).toEqual(smallRows)
    expect(await call(page, 'summarise', urlOf('large.snappy.parquet'))).toEqual(LARGE_SUMMARY)
    // One request for each file may only learn its size.
    expect(otherSite.requests.filter(({ method, range }) => method === 'GET' && !range).length).toBeLessThanOrEqual(2)
    expect(otherSite.requests.map(({ method }) => method)).not.toContain('HEAD')
  })

  it('follows a redirect only with credentials that the browser drops', async () => {
    const cors = { 'access-control-allow-origin': '*', 'access-control-allow-headers': 'range,authorization,x-api-key' }
    const preflight = { status: 204, headers: cors }
    const store = await rangeServer(readFileSync(join(root, 'snappy.parquet')), ({ method }) =>
      method === 'OPTIONS' ? preflight : { headers: cors },
    )
    const front = await rangeServer({}, ({ method }) =>
      method === 'OPTIONS' ? preflight : { status: 302, headers: { ...cors, location: store.url() } },
    )
    const page = await visit(app)
    const withHeader = (name: string): string => `'${front.url()}', { headers: { '${name}': 'SECRET' } }`
    expect(await call(page, 'rowsOf', withHeader('authorization'))).toEqual(smallRows)
    expect(await call(page, 'failureOf', withHeader('x-api-key'))).toMatch(
      /^SourceError.*would pass the header x-api-key/,
    )
    expect(JSON.stringify(front.hits)).toContain('SECRET')
    expect(JSON.stringify(store.hits)).not.toContain('SECRET')
  })

  it('runs under the Vite development server', async () => {
    const server = await vite.createServer({
      ...viteBuild,
      server: { host: '127.0.0.1', port: 0, fs: { strict: false } },
    })
    try {
      const page = await visit((await server.listen()).resolvedUrls?.local[0] as string)
      const bytes = `Uint8Array.from(${JSON.stringify([...readFileSync(join(root, 'gzip.parquet'))])})`
      expect(await call(page, 'rowsOf', bytes)).toEqual(smallRows)
    } finally {
      await server.close()
    }
  })
})
