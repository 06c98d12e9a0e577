// What a page downloads, minified and gzipped. Each figure comes from bundling an application, running it, and adding up
// the files that it has loaded.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { writeBytes } from '../dist/write.js'

const READ_LIMIT_BYTES = 90_000
const WRITE_LIMIT_BYTES = 66_000

const ROWS = [{ name: 'a', price: 1.5, isSold: true, tags: ['x', null], place: { x: 1 } }]
const scratch = mkdtempSync(join(tmpdir(), 'marquet-size-'))

/** The sizes of the files that `program` loads. It can use `entry`'s exports, as `app`. */
async function loadedBy(entry, program) {
  const outdir = mkdtempSync(join(scratch, 'page-'))
  const bundling = { bundle: true, splitting: true, minify: true, format: 'esm', outExtension: { '.js': '.mjs' } }
  await build({ ...bundling, stdin: { contents: entry, resolveDir: '.' }, outdir })
  const sizes = new Map()
  for (const name of readdirSync(outdir)) {
    const code = readFileSync(join(outdir, name), 'utf8')
    sizes.set(name, gzipSync(code, { level: 9 }).length)
    writeFileSync(join(outdir, name), `console.log('${name}');${code}`)
  }
  const page = `import * as app from './stdin.mjs'\n${program}`
  const loaded = execFileSync(process.execPath, ['--input-type=module', '-e', page], { cwd: outdir, encoding: 'utf8' })
  return loaded
    .trim()
    .split('\n')
    .map(name => sizes.get(name))
}

const sum = sizes => sizes.reduce((total, size) => total + size, 0)

/** Checks the first program against the limit, and says what each of the others loads beyond that. */
async function report(entry, limit, programs) {
  let first
  for (const [what, program] of Object.entries(programs)) {
    const sizes = await loadedBy(entry, program)
    const beside = first ? `${sum(sizes) > first ? '+' : ''}${sum(sizes) - first}` : `${limit} allowed`
    console.log(`${what}: ${sum(sizes)} bytes in ${sizes.length} files (${beside})`)
    first ??= sum(sizes)
  }
  if (first > limit) process.exitCode = 1
}

async function bytesIn(codec) {
  const bytes = await writeBytes(ROWS, { codec })
  return `new Uint8Array([${bytes}])`
}
const opened = async codec => `(await app.open(new Blob([${await bytesIn(codec)}])))`
const reading = async codec => `await ${await opened(codec)}.scan().where("name like '%a'").toArray()`
const writing = codec => `await app.writeBytes(${JSON.stringify(ROWS)}, { codec: '${codec}' })`

try {
  const snappy = await opened('snappy')
  const fetch = `async () => new Response(${await bytesIn('snappy')})`
  await report("export { open } from 'marquet'", READ_LIMIT_BYTES, {
    'A filtered scan of a Snappy file in a Blob': await reading('snappy'),
    '  with an aggregate': `await ${snappy}.scan().aggregate({ total: { fn: 'sum', column: 'price' } })`,
    '  from a URL': `await (await app.open('http://127.0.0.1/a.parquet', { fetch: ${fetch} })).scan().toArray()`,
    '  on workers': `process.env.MARQUET_FORCE_THREADS = '1'\n${await reading('snappy')}`,
    '  in zstd': await reading('zstd'),
    '  in gzip': await reading('gzip'),
    '  in Brotli': await reading('brotli'),
  })
  await report("export * from 'marquet/write'", WRITE_LIMIT_BYTES, {
    'Writing a Snappy file': writing('snappy'),
    '  in zstd': writing('zstd'),
    '  in gzip': writing('gzip'),
    '  in Brotli': writing('brotli'),
  })
} finally {
  rmSync(scratch, { recursive: true })
}
