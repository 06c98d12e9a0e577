// What a page downloads to open and scan a file, minified and gzipped as an application's bundler would leave it.
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'

const LIMIT_BYTES = 70_000
/** Loaded only for a codec, a source or a feature that needs them. */
const ON_DEMAND = /\/(gzip|brotli|runtime|explain|lines|local-files|[\w-]*s3[\w-]*)[.-][^/]*$|^node_modules\//

const { metafile, outputFiles } = await build({
  stdin: { contents: "export { open } from 'marquet'", resolveDir: '.' },
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  outdir: 'out',
  metafile: true,
  write: false,
})

const { outputs } = metafile
const loaded = new Set(Object.keys(outputs).filter(path => outputs[path].entryPoint === '<stdin>'))
for (const path of loaded) {
  for (const { path: imported, kind, external } of outputs[path].imports) {
    if (!external && (kind !== 'dynamic-import' || !ON_DEMAND.test(outputs[imported].entryPoint))) loaded.add(imported)
  }
}

let total = 0
for (const path of Object.keys(outputs).filter(path => outputs[path].bytes > 0)) {
  const bytes = gzipSync(outputFiles.find(file => file.path.endsWith(path)).contents, { level: 9 }).length
  if (loaded.has(path)) total += bytes
  if (process.argv.includes('--verbose'))
    console.log(bytes, loaded.has(path) ? 'counted' : 'on demand', Object.keys(outputs[path].inputs)[0])
}
console.log(`import { open } takes ${total} bytes gzipped, of ${LIMIT_BYTES} allowed.`)
process.exitCode = total > LIMIT_BYTES ? 1 : 0
