// Compiles the kernels and embeds the module in a source file, so that bundlers need no set-up for it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import asc from 'assemblyscript/asc'

/** TypeScript tools reject a decorator on a function, so the kernels write `@inline` in a comment. */
const readKernel = path => (existsSync(path) ? readFileSync(path, 'utf8').replace(/\/\/ @inline$/gm, '@inline') : null)

export async function buildKernels() {
  let binary
  const flags = ['-O3', '--enable', 'simd', '--runtime', 'stub', '--noAssert', '--use', 'abort=']
  // Names make a profile readable.
  if (process.env.KERNEL_NAMES) flags.push('--debug')
  // Warning 201 is about mixing addresses and u32, which only matters for 64-bit WebAssembly.
  flags.push('--disableWarning', '201')
  const { error } = await asc.main(['kernels/index.ts', '--outFile', 'kernels.wasm', ...flags], {
    stderr: process.stderr,
    readFile: readKernel,
    writeFile(_name, contents) {
      binary = contents
    },
  })
  if (error) throw error
  const base64 = Buffer.from(binary).toString('base64')
  writeFileSync('src/wasm/binary.generated.ts', `export const KERNELS_BASE64: string = '${base64}'\n`)
}
