import { execFileSync } from 'node:child_process'
import { chmodSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'
import { buildKernels } from './build-kernels.mjs'

/** esbuild renames a class that refers to itself, which shows when one is logged. Its `keepNames` slows every closure. */
function withClassNames(code) {
  const names = Array.from(code.matchAll(/var (\w+) = class _\1\b/g), match => match[1])
  return names.reduce((fixed, name) => fixed.replace(new RegExp(`\\b_${name}\\b`, 'g'), name), code)
}

rmSync('dist', { recursive: true, force: true })
await buildKernels()

// A few bundled files start faster than a hundred modules. Dependencies stay outside.
const { outputFiles } = await build({
  entryPoints: {
    index: 'src/index.ts',
    arrow: 'src/arrow/index.ts',
    cli: 'src/cli/main.ts',
    'marquet-worker': 'src/scan/threads/node-worker.ts',
  },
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
  write: false,
})
mkdirSync('dist')
for (const { path, text } of outputFiles) writeFileSync(path, withClassNames(text))
chmodSync('dist/cli.js', 0o755)

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' })
