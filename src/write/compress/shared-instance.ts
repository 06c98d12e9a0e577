// Compressing never waits, so all writers share one instance of a codec. Its memory never shrinks, and so it lives only as
// long as they do.

import { LimitExceededError, messageOf } from '../../base/errors.js'
import { once } from '../../base/once.js'
import { compileEmbedded } from '../../wasm/module.js'

export function weaklyShared<T extends object>(
  create: () => Promise<T>,
  isFit: (instance: T) => boolean = () => true,
): () => Promise<T> {
  let shared: WeakRef<T> | undefined
  let creating: Promise<T> | undefined
  async function renew(): Promise<T> {
    try {
      const instance = await create()
      shared = new WeakRef(instance)
      return instance
    } catch (cause) {
      throw new LimitExceededError(`no memory is left for a compressor: ${messageOf(cause)}`, { cause })
    }
  }
  return async () => {
    const live = shared?.deref()
    if (live && isFit(live)) return live
    creating ??= renew().finally(() => {
      creating = undefined
    })
    return creating
  }
}

export function sharedInstance<T extends object>(
  embedded: string,
  wrap: (exports: WebAssembly.Exports) => T,
  imports?: WebAssembly.Imports,
): () => Promise<T> {
  const compiled = once(() => compileEmbedded(embedded))
  const instance = weaklyShared(async () => wrap((await WebAssembly.instantiate(await compiled(), imports)).exports))
  // Compiling comes first, as its failure has another meaning.
  return () => compiled().then(instance)
}
