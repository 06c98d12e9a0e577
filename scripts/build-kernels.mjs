// Compiles the kernels and embeds the module in a source file, so that bundlers need no set-up for it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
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
  const forms = { KERNELS_BASE64: Buffer.from(binary), KERNELS_GZIP_BASE64: gzipSync(binary, { level: 9 }) }
  const lines = Object.entries(forms).map(
    ([name, bytes]) => `export const ${name}: string = '${bytes.toString('base64')}'\n`,
  )
  writeFileSync('src/wasm/binary.generated.ts', lines.join(''))
}
