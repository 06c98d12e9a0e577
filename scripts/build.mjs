import { createHash } from 'node:crypto'
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { buildCommonJs } from './build-commonjs.mjs'
import { buildTypes } from './build-types.mjs'
import { buildViewer } from './build-viewer.mjs'
import { buildWorker } from './build-worker.mjs'
import { browserVariant, bundle } from './bundle.mjs'
import { ENTRY_POINTS } from './entry-points.mjs'

const inputOf = entries => Object.fromEntries(entries.map(({ name, source }) => [name, source]))

/** Of the packages that the codecs, the worker, the viewer and the CommonJS build embed. The codecs' own, which those omit, are in `licences/`. */
const LICENCES = [
  'aws4fetch/LICENSE',
  'brotli-dec-wasm/LICENSE-MIT.txt',
  'brotli-wasm/LICENSE',
  'fflate/LICENSE',
  're2js/LICENSE',
]

const browserVariants = {
  name: 'browser-variants',
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, ({ path, resolveDir }) => ({ path: browserVariant(resolveDir, path) }))
  },
}
const FOR_BROWSERS = { platform: 'browser', target: 'es2022', plugins: [browserVariants] }

/** The kernels take half of a build's time, so they are compiled only when something that they are made of has changed. */
async function updateKernels() {
  const sources = readdirSync('kernels', { recursive: true }).filter(name => name.endsWith('.ts'))
  const hash = createHash('sha256').update(process.env.KERNEL_NAMES ?? '')
  for (const path of ['package-lock.json', 'scripts/build-kernels.mjs', ...sources.map(name => `kernels/${name}`)])
    hash.update(path).update(readFileSync(path))
  const [path, stamp] = ['src/wasm/kernels-hash.generated.ts', `// ${hash.digest('hex')}\n`]
  if (existsSync(path) && readFileSync(path, 'utf8') === stamp) return
  rmSync(path, { force: true })
  await (await import('./build-kernels.mjs')).buildKernels()
  writeFileSync(path, stamp)
}

rmSync('dist', { recursive: true, force: true })
await updateKernels()
const { version } = JSON.parse(readFileSync('package.json', 'utf8'))
writeFileSync('src/write/version.generated.ts', `export const VERSION: string = '${version}'\n`)
await buildWorker()
// The compiler is a process of its own, and runs beside the bundlers.
const types = buildTypes()

const programs = { cli: 'src/cli/main.ts', 'marquet-worker': 'src/worker.ts' }
await bundle({ ...inputOf(ENTRY_POINTS), ...programs }, 'dist', 'node')
await buildCommonJs(inputOf(ENTRY_POINTS))
await bundle(inputOf(ENTRY_POINTS.filter(entry => entry.isForBrowsers)), 'dist/browser', 'browser')
await buildViewer(FOR_BROWSERS)
chmodSync('dist/cli.js', 0o755)
cpSync('licences', 'dist/licences', { recursive: true })
for (const licence of LICENCES) cpSync(`node_modules/${licence}`, `dist/licences/${licence}`)
await types
