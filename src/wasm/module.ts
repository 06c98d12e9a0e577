import { messageOf, UnsupportedError } from '../base/errors.js'
import { EMBEDDED } from './binary.generated.js'
import { moduleBytes } from './bytes.js'

let kernels: Promise<WebAssembly.Module> | undefined

export function compileEmbedded(embedded: string): Promise<WebAssembly.Module> {
  return moduleBytes(embedded)
    .then(bytes => WebAssembly.compile(bytes))
    .catch(cause => {
      throw new UnsupportedError(
        `WebAssembly with SIMD is missing here, or a content security policy lacks 'wasm-unsafe-eval': ${messageOf(cause)}`,
        { cause },
      )
    })
}

export function compiledKernels(): Promise<WebAssembly.Module> {
  kernels ??= compileEmbedded(EMBEDDED)
  return kernels
}

/** A worker takes the module of the thread that started it, and so shares its optimised code. */
export function adoptKernels(module: WebAssembly.Module): void {
  kernels = Promise.resolve(module)
}
