// Rewrites the reading kernels so that each load, store, copy and fill first reports its range to the host.

import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const ROOT = fileURLToPath(new URL('../../..', import.meta.url))
export const CACHE = join(ROOT, 'node_modules/.cache/marquet-fuzz')

const ACCESS = /\(((?:[if]32|[if]64|v128)\.(?:load|store)\w*(?: \w+=\d+)*(?: \d+)?|memory\.(?:copy|fill))/g

const touch = (address, offset, length, isWrite) =>
  `(call $touch (local.get ${address}) (i32.const ${offset}) ${length} (i32.const ${Number(isWrite)}))`

/** A function that reports, and then does what the instruction does. */
function wrapperOf(instruction, name) {
  if (instruction.startsWith('memory')) {
    const read = instruction.endsWith('copy') ? touch(1, 0, '(local.get 2)', false) : ''
    const work = `(${instruction} (local.get 0) (local.get 1) (local.get 2))`
    return `(func ${name} (param i32 i32 i32) ${read} ${touch(0, 0, '(local.get 2)', true)} ${work})`
  }
  const [, type, typeBits, verb, bits = typeBits, lanes = 1] = /^(.(\d+))\.(load|store)(\d+)?(?:x(\d+))?/.exec(
    instruction,
  )
  const [, offset = 0] = /offset=(\d+)/.exec(instruction) ?? []
  const takesValue = verb === 'store' || instruction.includes('_lane')
  const signature = `(param i32 ${takesValue ? type : ''}) ${verb === 'load' ? `(result ${type})` : ''}`
  const report = touch(0, offset, `(i32.const ${(bits * lanes) / 8})`, verb === 'store')
  return `(func ${name} ${signature} ${report} (${instruction} (local.get 0) ${takesValue ? '(local.get 1)' : ''}))`
}

async function instrument(binary) {
  const { default: binaryen } = await import('assemblyscript/binaryen')
  const names = new Map()
  const text = binaryen
    .readBinary(binary)
    .emitText()
    .replace(ACCESS, (_, instruction) => {
      if (!names.has(instruction)) names.set(instruction, `$checked${names.size}`)
      return `(call ${names.get(instruction)}`
    })
    .replace('(module', '(module (import "host" "touch" (func $touch (param i32 i32 i32 i32)))')
    .replace(/\)\s*$/, () => `${Array.from(names, entry => wrapperOf(...entry)).join('\n')})`)
  return binaryen.parseText(text).emitBinary()
}

/** Whoever reads the path meanwhile sees all of it or nothing. */
export function publish(path, contents) {
  mkdirSync(CACHE, { recursive: true })
  writeFileSync(`${path}.${process.pid}`, contents)
  renameSync(`${path}.${process.pid}`, path)
  return path
}

export const cachePathOf = (contents, extension) =>
  join(CACHE, `${createHash('sha256').update(contents).digest('hex').slice(0, 16)}.${extension}`)

async function instrumentedPath(stem) {
  const [, embedded] = /'(.*)'/.exec(readFileSync(join(ROOT, `src/${stem}.generated.ts`), 'utf8'))
  const path = cachePathOf(embedded + readFileSync(new URL(import.meta.url)), 'wasm')
  return existsSync(path) ? path : publish(path, await instrument(Buffer.from(embedded, 'base64')))
}

/** The paths of the instrumented modules, the core first, for the kernels as they were last built. */
export const instrumentedKernels = () =>
  Promise.all(['wasm/binary', 'wasm/zstd-binary', 'scan/aggregate/binary'].map(instrumentedPath))

export async function kernelNames() {
  const modules = (await instrumentedKernels()).map(path => new WebAssembly.Module(readFileSync(path)))
  const exports = modules.flatMap(WebAssembly.Module.exports)
  return exports.filter(({ kind }) => kind === 'function').map(({ name }) => name)
}
