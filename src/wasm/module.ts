import { LimitExceededError, messageOf, UnsupportedError } from '../base/errors.js'
import { once } from '../base/lazy.js'
import { HAS_FILES } from '../base/platform.js'
import { moduleBytes } from './bytes.js'

/** Node reserves about 10 GB of addresses for each memory, so that its accesses need no bounds checks. */
const ADDRESS_ADVICE =
  '. Under a limit on virtual memory, such as ulimit -v, raise it or set NODE_OPTIONS=--disable-wasm-trap-handler'

/**
 * Keeps Node's event loop running while V8 works. With an empty loop, Node blocks until all background tasks have ended,
 * and deadlocks if one of them needs this thread to collect garbage.
 */
function withLoopRunning<T>(work: Promise<T>): Promise<T> {
  const timer = setInterval(() => {}, 60_000)
  return work.finally(() => clearInterval(timer))
}

export function compileEmbedded(embedded: string): Promise<WebAssembly.Module> {
  return moduleBytes(embedded)
    .then(bytes => withLoopRunning(WebAssembly.compile(bytes)))
    .catch(cause => {
      throw new UnsupportedError(
        `WebAssembly with SIMD is missing here, or a content security policy lacks 'wasm-unsafe-eval': ${messageOf(cause)}`,
        { cause },
      )
    })
}

export function noMemoryFor(purpose: string, cause: unknown): LimitExceededError {
  const reason = `no WebAssembly memory is left for ${purpose}: ${messageOf(cause)}${HAS_FILES ? ADDRESS_ADVICE : ''}`
  return new LimitExceededError(reason, { cause })
}

/** Gives the exports of a new instance. `purpose` is what the message names if there is no memory for it. */
export async function instantiate<Exports>(
  module: WebAssembly.Module,
  purpose: string,
  imports?: WebAssembly.Imports,
): Promise<Exports> {
  try {
    return (await withLoopRunning(WebAssembly.instantiate(module, imports))).exports as Exports
  } catch (cause) {
    throw noMemoryFor(purpose, cause)
  }
}

export type SharedModules = readonly (readonly [name: string, module: WebAssembly.Module])[]

const shared = new Map<string, WebAssembly.Module>()

/** A module that workers get from the calling thread. They then need no copy of its bytes, and share its optimised code. */
export function sharedModule(
  name: string,
  embedded: () => string | Promise<string>,
): () => Promise<WebAssembly.Module> {
  return once(async () => {
    const module = shared.get(name) ?? (await compileEmbedded(await embedded()))
    shared.set(name, module)
    return module
  })
}

export const compiledModule = (name: string): WebAssembly.Module | undefined => shared.get(name)

/** The shared modules that this thread has so far. */
export const compiledModules = (): SharedModules => [...shared]

export function adoptModules(modules: SharedModules): void {
  for (const [name, module] of modules) shared.set(name, module)
}
