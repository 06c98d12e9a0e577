// What a page downloads to read or write a file, minified and gzipped as an application's bundler would leave it.
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'

const IMPORT_LIMIT_BYTES = 70_000
const SCAN_LIMIT_BYTES = 100_000
const WRITE_LIMIT_BYTES = 56_000

/** Bundles a program. Gives the function that measures the chunks which it takes to load the entry points that match. */
async function bundle(contents) {
  const { metafile, outputFiles } = await build({
    stdin: { contents, resolveDir: '.' },
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    outdir: 'out',
    metafile: true,
    write: false,
  })
  const { outputs } = metafile
  return entryPoints => {
    const loaded = new Set(Object.keys(outputs).filter(path => entryPoints.test(outputs[path].entryPoint)))
    for (const path of loaded) {
      for (const { path: imported, kind } of outputs[path].imports)
        if (kind === 'import-statement') loaded.add(imported)
    }
    const files = outputFiles.filter(file => [...loaded].some(path => file.path.endsWith(path)))
    return files.reduce((sum, { contents }) => sum + gzipSync(contents, { level: 9 }).length, 0)
  }
}

function check(what, bytes, limit) {
  console.log(`${what} takes ${bytes} bytes gzipped, of ${limit} allowed.`)
  if (bytes > limit) process.exitCode = 1
}

const reading = await bundle("export { open } from 'marquet'")
check('import { open }', reading(/<stdin>/), IMPORT_LIMIT_BYTES)
check('That and the engine, which the first scan loads,', reading(/<stdin>|\/execute-[A-Z\d]+\.js/), SCAN_LIMIT_BYTES)

const writing = await bundle("export * from 'marquet/write'")
const writerBytes = writing(/<stdin>/)
check('marquet/write', writerBytes, WRITE_LIMIT_BYTES)
for (const codec of ['gzip', 'zstd', 'brotli']) {
  console.log(`Writing ${codec} loads ${writing(new RegExp(`<stdin>|/${codec}\\.browser-`)) - writerBytes} more.`)
}
