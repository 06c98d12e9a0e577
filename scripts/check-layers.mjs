// Each folder of `src/` may import only from itself and from those before it here.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'

const LAYERS = [
  'base',
  'wasm',
  'time',
  'schema',
  'format',
  'crypto',
  'codec',
  'vector',
  'variant',
  'geo',
  'text',
  'expr',
  'decode',
  'io',
  'scan',
  'dataset',
  'iceberg',
  'tasks',
  'index',
  'arrow',
  'inspect',
  'write',
  'import',
  'compat',
  'bullmq',
  'cli',
]

const layerOf = path =>
  relative('src', path)
    .split(sep)[0]
    .replace(/\.[jt]s$/, '')

const faults = []
for (const entry of readdirSync('src', { recursive: true })) {
  if (!entry.endsWith('.ts')) continue
  const file = join('src', entry)
  const rank = LAYERS.indexOf(layerOf(file))
  if (rank < 0) faults.push(`${file} is in no layer`)
  for (const [, specifier] of readFileSync(file, 'utf8').matchAll(/(?:from|import)\s*\(?['"](\.[^'"]+)['"]/g)) {
    const target = layerOf(join(dirname(file), specifier))
    if (!LAYERS.slice(0, rank + 1).includes(target))
      faults.push(`${file} imports from ${target}, which is not before it`)
  }
}
console.log(faults.join('\n') || 'Every import follows the layers.')
process.exitCode = faults.length > 0 ? 1 : 0
