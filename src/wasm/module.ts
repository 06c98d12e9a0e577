import { messageOf, UnsupportedError } from '../base/errors.js'
import { moduleBytes } from './bytes.js'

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
