// The reference Zstandard library, as `@bokuweb/zstd-wasm` builds it. That package's loader looks for a file that bundlers
// leave behind, so the build embeds the module, and this calls it.

/*! Includes Zstandard (Meta Platforms, BSD licence), built by @bokuweb/zstd-wasm (bokuweb, MIT licence). */

import { LimitExceededError } from '../../base/errors.js'
import type { Address } from '../../wasm/kernels.js'
import { sharedModule } from '../../wasm/module.js'
import type { Compressor } from './compressor.js'
import { type Host, sharedInstance } from './shared-instance.js'
import { EMBEDDED } from './zstd.generated.js'

const WASM_PAGE_BYTES = 65_536

interface Library {
  readonly memory: WebAssembly.Memory
  initialize(): void
  malloc(size: number): Address
  free(address: Address): void
  isError(result: number): number
  compressBound(length: number): number
  createContext(): Address
  compressUsingDictionary(
    context: Address,
    target: Address,
    capacity: number,
    source: Address,
    length: number,
    dictionary: Address,
    dictionaryLength: number,
    level: number,
  ): number
}

/** The module's names are minified, and so the package's version is pinned. */
function named(exports: WebAssembly.Exports): Library {
  const { f, g, h, i, j, l, s, t } = exports
  const library = { memory: f, initialize: g, isError: h, compressBound: i, createContext: j, malloc: s, free: t }
  return { ...library, compressUsingDictionary: l } as unknown as Library
}

function exit(): never {
  throw new Error('the zstd library gave up')
}

class Zstd implements Host {
  /** The first four serve `abort` and timers. */
  readonly imports = { a: { a: exit, b: exit, c: exit, d: exit, e: (size: number) => this.#growTo(size >>> 0) } }
  #library!: Library
  #context: Address = 0
  /** The memory of the latest page, in which its result lies. */
  #latest: Address = 0

  attach(exports: WebAssembly.Exports): void {
    this.#library = named(exports)
    this.#library.initialize()
  }

  compress(page: Uint8Array, level: number): Uint8Array {
    const library = this.#library
    const { length } = page
    const tooLarge = (): Error => new LimitExceededError(`zstd has too little memory for a page of ${length} bytes`)
    this.#context ||= library.createContext()
    const capacity = library.compressBound(length) >>> 0
    library.free(this.#latest)
    const source = length + capacity < 2 ** 31 ? library.malloc(length + capacity) : 0
    this.#latest = source
    if (source === 0 || this.#context === 0) throw tooLarge()
    const target = source + length
    new Uint8Array(library.memory.buffer).set(page, source)
    const size = library.compressUsingDictionary(this.#context, target, capacity, source, length, 0, 0, level)
    if (library.isError(size)) throw tooLarge()
    return new Uint8Array(library.memory.buffer, target, size)
  }

  #growTo(size: number): boolean {
    const { memory } = this.#library
    try {
      memory.grow(Math.ceil((size - memory.buffer.byteLength) / WASM_PAGE_BYTES))
      return true
    } catch {
      return false
    }
  }
}

const loadInstance = sharedInstance(
  sharedModule('zstd-compress', () => EMBEDDED),
  () => new Zstd(),
)

export async function loadZstd(level: number): Promise<Compressor> {
  const zstd = await loadInstance()
  return page => zstd.compress(page, level)
}
