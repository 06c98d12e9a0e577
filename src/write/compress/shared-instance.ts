import { LimitExceededError, messageOf } from '../../base/errors.js'
import { once } from '../../base/once.js'
import { compileEmbedded } from '../../wasm/module.js'

/**
 * Compressing never waits, so all writers share one instance of a module. Its memory never shrinks, and so it lives only as
 * long as they do.
 */
export function sharedInstance<T extends object>(
  embedded: string,
  wrap: (exports: WebAssembly.Exports) => T,
  imports?: WebAssembly.Imports,
): () => Promise<T> {
  const compiled = once(() => compileEmbedded(embedded))
  let shared: WeakRef<T> | undefined
  return async () => {
    const module = await compiled()
    const live = shared?.deref()
    if (live) return live
    const { exports } = await WebAssembly.instantiate(module, imports).catch(cause => {
      throw new LimitExceededError(`no WebAssembly memory is left for a compressor: ${messageOf(cause)}`, { cause })
    })
    const instance = shared?.deref() ?? wrap(exports)
    shared = new WeakRef(instance)
    return instance
  }
}
