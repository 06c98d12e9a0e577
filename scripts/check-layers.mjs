// Each folder of `src/` may import only from itself and from those before it here. No file may import itself by way of
// others, even for a type or lazily.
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
  'on-demand',
  'text',
  'expr',
  'compute',
  'decode',
  'io',
  'file',
  'threads',
  'scan',
  'dataset',
  'table',
  'write',
  'iceberg',
  'delta',
  'import',
  'table-formats',
  'tasks',
  'index',
  'sql',
  'arrow',
  'inspect',
  'worker',
  'low-level',
  'compat',
  'bullmq',
  'cli',
]

/** All that `src/compat` may import from outside itself: two public entry points, and one internal module. */
const OPEN_TO_COMPAT = ['src/index.ts', 'src/write/index.ts', 'src/low-level/index.ts'].map(file => join(file))

const layerOf = path =>
  relative('src', path)
    .split(sep)[0]
    .replace(/(\.browser)?\.[jt]s$/, '')

const importsOf = file =>
  Array.from(readFileSync(file, 'utf8').matchAll(/(?:from|import)\s*\(?['"](\.[^'"]+)\.js['"]/g), ([, specifier]) =>
    join(dirname(file), `${specifier}.ts`),
  )

const filesIn = folder =>
  readdirSync(folder, { recursive: true })
    .filter(entry => entry.endsWith('.ts'))
    .map(entry => join(folder, entry))

const faults = []
for (const file of filesIn('src')) {
  const rank = LAYERS.indexOf(layerOf(file))
  if (rank < 0) faults.push(`${file} is in no layer`)
  for (const target of importsOf(file).map(layerOf)) {
    if (!LAYERS.slice(0, rank + 1).includes(target))
      faults.push(`${file} imports from ${target}, which is not before it`)
  }
  if (layerOf(file) !== 'compat') continue
  for (const target of importsOf(file)) {
    if (layerOf(target) !== 'compat' && !OPEN_TO_COMPAT.includes(target))
      faults.push(`${file} imports ${target}, but may import only ${OPEN_TO_COMPAT.join(', ')}`)
  }
}

const graph = new Map(['src', 'viewer'].flatMap(filesIn).map(file => [file, importsOf(file)]))
const visited = new Set()
function findCycles(file, path) {
  if (path.includes(file)) faults.push(`an import cycle: ${[...path.slice(path.indexOf(file)), file].join(' > ')}`)
  if (visited.has(file)) return
  visited.add(file)
  // A browser's build takes the variant in place of the file.
  for (const target of new Set(graph.get(file)?.flatMap(name => [name, name.replace(/\.ts$/, '.browser.ts')])))
    findCycles(target, [...path, file])
}
for (const file of graph.keys()) findCycles(file, [])

console.log(faults.join('\n') || 'Every import follows the layers, and none is part of a cycle.')
process.exitCode = faults.length > 0 ? 1 : 0
