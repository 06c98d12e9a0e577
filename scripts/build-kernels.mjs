// Compiles the kernels and embeds each module in a source file, so that bundlers need no set-up for it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import asc from 'assemblyscript/asc'
import binaryen from 'assemblyscript/binaryen'

/** TypeScript tools reject a decorator on a function, so the kernels write `@inline` in a comment. */
const readKernel = path => (existsSync(path) ? readFileSync(path, 'utf8').replace(/\/\/ @inline$/gm, '@inline') : null)

async function compile(entry, ...ownFlags) {
  let binary
  const flags = ['-O3', '--enable', 'simd', '--runtime', 'stub', '--noAssert', '--use', 'abort=', ...ownFlags]
  // Names make a profile readable.
  if (process.env.KERNEL_NAMES) flags.push('--debug')
  // Warning 201 is about mixing addresses and u32, which only matters for 64-bit WebAssembly.
  flags.push('--disableWarning', '201')
  const { error } = await asc.main([entry, '--outFile', 'kernels.wasm', ...flags], {
    stderr: process.stderr,
    readFile: readKernel,
    writeFile(_name, contents) {
      binary = contents
    },
  })
  if (error) throw error
  return Buffer.from(binary)
}

/** The kernels that write, inspect and import are modules apart, so that a page which only reads need not download them. */
const MODULES = {
  'kernels/encode/index.ts': 'src/write/encode',
  'kernels/compress/index.ts': 'src/write/compress',
  'kernels/text/index.ts': 'src/text',
  'kernels/inspect/index.ts': 'src/inspect',
  'kernels/import/index.ts': 'src/import',
  'kernels/long-list.ts': 'src/expr',
}

const sourceOf = bytes => `export const EMBEDDED: string = '${bytes.toString('base64')}'\n`

const fileBeside = (entry, path) => readFileSync(new URL(path, import.meta.resolve(entry)))

/** Zstandard comes built for size, and Node 20 inlines no WebAssembly. This saves a quarter of its time, and changes no output. */
function inlined(binary) {
  const module = binaryen.readBinary(binary)
  const { BulkMemory, BulkMemoryOpt, MutableGlobals, NontrappingFPToInt, SignExt } = binaryen.Features
  module.setFeatures(BulkMemory | BulkMemoryOpt | MutableGlobals | NontrappingFPToInt | SignExt)
  const before = binaryen.getAlwaysInlineMaxSize()
  binaryen.setAlwaysInlineMaxSize(100)
  module.runPasses(['inlining'])
  binaryen.setAlwaysInlineMaxSize(before)
  return Buffer.from(module.emitBinary())
}

function embed(binary, stem, forNode = binary) {
  writeFileSync(`${stem}.generated.ts`, sourceOf(forNode))
  writeFileSync(`${stem}.generated.browser.ts`, sourceOf(gzipSync(binary, { level: 9 })))
}

/** For a module that would be past 500 kB, the size of a file at which Vite warns. */
function embedInHalves(binary, folder, name) {
  for (const [suffix, bytes] of Object.entries({ ts: binary, 'browser.ts': gzipSync(binary, { level: 9 }) })) {
    // Base64 can be joined at a multiple of three bytes.
    const middle = 3 * Math.floor(bytes.length / 6)
    writeFileSync(`${folder}/start-of-${name}.generated.${suffix}`, sourceOf(bytes.subarray(0, middle)))
    writeFileSync(`${folder}/end-of-${name}.generated.${suffix}`, sourceOf(bytes.subarray(middle)))
  }
}

/** These work in the memory of the core kernels. */
const GUESTS = {
  'kernels/zstd/index.ts': 'src/wasm/zstd-binary',
  'kernels/holistic/index.ts': 'src/scan/aggregate/holistic/binary',
  'kernels/aggregate/index.ts': 'src/scan/aggregate/binary',
  'kernels/compute/index.ts': 'src/compute/binary',
  'kernels/order/index.ts': 'src/scan/order/binary',
}

/** The modules that read share one memory, in which the tables of each follow those of the one before. */
async function buildReaders() {
  let base = []
  for (const [entry, stem] of Object.entries(GUESTS)) {
    const binary = await compile(entry, '--importMemory', '--noExportMemory', '--zeroFilledMemory', ...base)
    const { instance } = await WebAssembly.instantiate(binary, {
      env: { memory: new WebAssembly.Memory({ initial: 64 }) },
    })
    base = ['--memoryBase', String(instance.exports.tablesEnd.value)]
    embed(binary, stem)
  }
  embed(await compile('kernels/index.ts', ...base), 'src/wasm/binary')
}

export async function buildKernels() {
  await buildReaders()
  for (const [entry, folder] of Object.entries(MODULES)) embed(await compile(entry), `${folder}/binary`)
  const zstd = fileBeside('@bokuweb/zstd-wasm', 'zstd.wasm')
  embed(zstd, 'src/write/compress/zstd', inlined(zstd))
  embedInHalves(fileBeside('brotli-wasm', 'pkg.web/brotli_wasm_bg.wasm'), 'src/write/compress', 'brotli')
  embed(fileBeside('brotli-dec-wasm/web', 'brotli_dec_wasm_bg.wasm'), 'src/codec/brotli')
}
