import { execFileSync } from 'node:child_process'
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { buildKernels } from './build-kernels.mjs'
import { buildViewer } from './build-viewer.mjs'
import { buildWorker } from './build-worker.mjs'
import { browserVariant, bundle } from './bundle.mjs'
import { ENTRY_POINTS } from './entry-points.mjs'

const inputOf = entries => Object.fromEntries(entries.map(({ name, source }) => [name, source]))

/** Of the packages that the codecs, the worker and the viewer embed. The codecs' own, which those omit, are in `licences/`. */
const LICENCES = ['brotli-dec-wasm/LICENSE-MIT.txt', 'brotli-wasm/LICENSE', 'fflate/LICENSE', 're2js/LICENSE']

const browserVariants = {
  name: 'browser-variants',
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, ({ path, resolveDir }) => ({ path: browserVariant(resolveDir, path) }))
  },
}
const FOR_BROWSERS = { platform: 'browser', target: 'es2022', plugins: [browserVariants] }

rmSync('dist', { recursive: true, force: true })
await buildKernels()
const { version } = JSON.parse(readFileSync('package.json', 'utf8'))
writeFileSync('src/write/version.generated.ts', `export const VERSION: string = '${version}'\n`)
await buildWorker()

const programs = { cli: 'src/cli/main.ts', 'marquet-worker': 'src/worker.ts' }
await bundle({ ...inputOf(ENTRY_POINTS), ...programs }, 'dist', 'node')
await bundle(inputOf(ENTRY_POINTS.filter(entry => entry.isForBrowsers)), 'dist/browser', 'browser')
await buildViewer(FOR_BROWSERS)
chmodSync('dist/cli.js', 0o755)
cpSync('licences', 'dist/licences', { recursive: true })
for (const licence of LICENCES) cpSync(`node_modules/${licence}`, `dist/licences/${licence}`)

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' })
