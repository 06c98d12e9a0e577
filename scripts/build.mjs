import { execFileSync } from 'node:child_process'
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { build } from 'esbuild'
import { buildKernels } from './build-kernels.mjs'
import { buildViewer } from './build-viewer.mjs'

const LIBRARIES = {
  index: 'src/index.ts',
  arrow: 'src/arrow/index.ts',
  iceberg: 'src/iceberg/index.ts',
  inspect: 'src/inspect/index.ts',
  write: 'src/write/index.ts',
  parquetjs: 'src/compat/parquetjs/index.ts',
  'parquet-java': 'src/compat/parquet-java/index.ts',
}

/** esbuild renames a class that refers to itself, which shows when one is logged. Its `keepNames` slows every closure. */
function withClassNames(code) {
  const names = Array.from(code.matchAll(/var (\w+) = class _\1\b/g), match => match[1])
  return names.reduce((fixed, name) => fixed.replace(new RegExp(`\\b_${name}\\b`, 'g'), name), code)
}

/** Takes `x.browser.ts` in place of each `x.ts` that has one. */
const browserVariants = {
  name: 'browser-variants',
  setup({ onResolve }) {
    onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const variant = join(resolveDir, path.replace(/\.js$/, '.browser.ts'))
      return existsSync(variant) ? { path: variant } : undefined
    })
  },
}
const FOR_BROWSERS = { platform: 'browser', target: 'es2022', plugins: [browserVariants] }

/** A worker is given the compiled kernels, and so needs no copy of them. */
const withoutKernels = {
  name: 'without-kernels',
  setup: ({ onLoad }) => onLoad({ filter: /binary\.generated/ }, () => ({ contents: "export const EMBEDDED = ''" })),
}

async function embedWorker() {
  const { outputFiles } = await build({
    ...FOR_BROWSERS,
    plugins: [browserVariants, withoutKernels],
    entryPoints: ['src/scan/threads/browser-worker.ts'],
    bundle: true,
    minify: true,
    format: 'iife',
    write: false,
  })
  const source = `export const WORKER_SOURCE: string = ${JSON.stringify(outputFiles[0].text)}\n`
  writeFileSync('src/scan/threads/worker-source.generated.ts', source)
}

/** A few bundled files start faster than a hundred modules. Dependencies stay outside. */
async function bundle(options) {
  const { outputFiles } = await build({
    ...options,
    // All in one folder, where any chunk finds the worker.
    chunkNames: '[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    packages: 'external',
    write: false,
  })
  for (const { path, text } of outputFiles) {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, withClassNames(text))
  }
}

rmSync('dist', { recursive: true, force: true })
await buildKernels()
const { version } = JSON.parse(readFileSync('package.json', 'utf8'))
writeFileSync('src/write/version.generated.ts', `export const VERSION: string = '${version}'\n`)
await embedWorker()

const programs = { cli: 'src/cli/main.ts', 'marquet-worker': 'src/scan/threads/node-worker.ts' }
await bundle({
  entryPoints: { ...LIBRARIES, bullmq: 'src/bullmq/index.ts', ...programs },
  outdir: 'dist',
  platform: 'node',
  target: 'node20',
})
await bundle({ entryPoints: LIBRARIES, outdir: 'dist/browser', ...FOR_BROWSERS })
await buildViewer(FOR_BROWSERS)
chmodSync('dist/cli.js', 0o755)

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' })
