// Builds the Web Worker as text. What few tasks need is in parts, which a page downloads when a task first does, and puts
// before the rest. A running worker could take more code only by `eval` or `importScripts`, which policies forbid.
import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'rolldown'
import { browserVariants } from './bundle.mjs'

const ENTRY = resolve('src/worker.browser.ts')

/** The module that each part starts from, by what a task names: the kind of its sink, `compute`, or a function. */
const PARTS = {
  aggregate: resolve('src/scan/aggregate/sink.ts'),
  compute: resolve('src/compute/runtime.ts'),
  regexp_matches: fileURLToPath(import.meta.resolve('re2js')),
}

/** A worker is given the compiled modules, and so needs no copy of them. */
const withoutKernels = {
  name: 'without-kernels',
  load: { filter: { id: /(binary|brotli|zstd)\.generated/ }, handler: () => "export const EMBEDDED = ''" },
}

function reachOf(root, neighboursOf) {
  const reached = new Set([root])
  for (const item of reached) for (const neighbour of neighboursOf(item)) reached.add(neighbour)
  return reached
}

const isPart = id => Object.values(PARTS).includes(id)

async function chunksOfWorker() {
  let base
  function nameOf(id, context) {
    base ??= reachOf(ENTRY, id => {
      const { importedIds, dynamicallyImportedIds } = context.getModuleInfo(id)
      return [...importedIds, ...dynamicallyImportedIds.filter(id => !isPart(id))]
    })
    return base.has(id) ? 'base' : null
  }
  const { output } = await build({
    input: ENTRY,
    platform: 'browser',
    plugins: [browserVariants, withoutKernels],
    transform: { target: 'es2022' },
    checks: { ineffectiveDynamicImport: false },
    write: false,
    output: {
      format: 'cjs',
      dynamicImportInCjs: false,
      minify: true,
      comments: false,
      codeSplitting: { groups: [{ debugName: 'base', name: nameOf }] },
    },
  })
  return new Map(output.map(chunk => [chunk.fileName, chunk]))
}

const define = ({ fileName, code }) => `(self.chunks??={})['./${fileName}']=(exports,require)=>{${code}};`
const start = ({ fileName }) =>
  `{const all={},require=name=>(all[name]||chunks[name](all[name]={},require),all[name]);require('./${fileName}')}`

export async function buildWorker() {
  const chunks = await chunksOfWorker()
  const chunkOf = id => [...chunks.values()].find(({ facadeModuleId }) => facadeModuleId === id)
  const neededBy = id =>
    reachOf(chunkOf(id), ({ imports, dynamicImports }) => [
      ...imports.map(name => chunks.get(name)),
      ...dynamicImports.map(name => chunks.get(name)).filter(({ facadeModuleId }) => !isPart(facadeModuleId)),
    ])
  const embed = (name, text, rest = '') =>
    writeFileSync(
      `src/threads/worker-${name}.generated.ts`,
      `export const SOURCE: string = ${JSON.stringify(text)}\n${rest}`,
    )

  const base = neededBy(ENTRY)
  for (const [name, id] of Object.entries(PARTS))
    embed(name, [...neededBy(id)].flatMap(chunk => (base.has(chunk) ? [] : define(chunk))).join(''))
  const loaders = Object.keys(PARTS).map(name => `['${name}', () => import('./worker-${name}.generated.js')]`)
  embed(
    'source',
    [...base].map(define).join('') + start(chunkOf(ENTRY)),
    `export const PARTS: [string, () => Promise<{ SOURCE: string }>][] = [${loaders.join(', ')}]\n`,
  )
}
