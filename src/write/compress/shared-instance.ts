import { instantiate } from '../../wasm/module.js'

/** The JavaScript side of one instance of a module. */
export interface Host {
  readonly imports?: WebAssembly.Imports
  /** Set once the instance has trapped, after which its state cannot be trusted. */
  readonly isSpoilt?: boolean
  attach(exports: WebAssembly.Exports): void
}

/**
 * Compressing never waits, so all writers share one instance of a module. Its memory never shrinks, and so it lives only as
 * long as they do.
 */
export function sharedInstance<T extends Host>(
  compiled: () => Promise<WebAssembly.Module>,
  createHost: () => T,
): () => Promise<T> {
  let shared: WeakRef<T> | undefined
  let creating: Promise<T> | undefined

  async function create(): Promise<T> {
    const host = createHost()
    host.attach(await instantiate(await compiled(), 'a compressor', host.imports))
    shared = new WeakRef(host)
    return host
  }

  return async () => {
    const live = shared?.deref()
    if (live && !live.isSpoilt) return live
    creating ??= create().finally(() => {
      creating = undefined
    })
    return creating
  }
}
