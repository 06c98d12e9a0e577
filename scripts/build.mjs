import { execFileSync } from 'node:child_process'
import { chmodSync, rmSync } from 'node:fs'
import { build } from 'esbuild'
import { buildKernels } from './build-kernels.mjs'

rmSync('dist', { recursive: true, force: true })
await buildKernels()

// A few bundled files start faster than a hundred modules. Dependencies stay outside.
await build({
  entryPoints: { index: 'src/index.ts', cli: 'src/cli/main.ts', 'marquet-worker': 'src/scan/threads/node-worker.ts' },
  outdir: 'dist',
  // All in one folder, where any chunk finds the worker.
  chunkNames: '[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  logLevel: 'warning',
})
chmodSync('dist/cli.js', 0o755)

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' })
