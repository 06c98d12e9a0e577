// Rust's Brotli encoder, as `brotli-wasm` builds it. As with zstd, the build embeds the module and this calls it, so the
// package's version is pinned. The smaller `brotli` package silently drops all but the start of some inputs.

/*! Includes Rust's brotli (Dropbox, BSD licence), built by brotli-wasm (Apache licence 2.0). */

import { LimitExceededError, messageOf } from '../../base/errors.js'
import type { Address } from '../../wasm/kernels.js'
import { sharedModule } from '../../wasm/module.js'
import type { Compressor } from './compressor.js'
import { type Host, sharedInstance } from './shared-instance.js'

interface Library {
  readonly memory: WebAssembly.Memory
  /** Frees the source. `options` is only passed back to the imports. `result` gets an address and a length. */
  compress(result: Address, source: Address, length: number, options: number): void
  __wbindgen_malloc(size: number): Address
  __wbindgen_free(address: Address, size: number): void
}

const RESULT_BYTES = 16
/** The module calls these only to report a failure. */
const FAILURES = [
  '__wbindgen_string_new',
  '__wbindgen_error_new',
  '__wbindgen_object_drop_ref',
  '__wbindgen_throw',
  '__wbg_new_693216e109162396',
  '__wbg_stack_0ddaca5d1abfb52f',
  '__wbg_error_09919627ac0992f5',
]

function fail(): never {
  throw new Error('the encoder gave up')
}

class Brotli implements Host {
  readonly imports = {
    wbg: {
      ...Object.fromEntries(FAILURES.map(name => [name, fail])),
      __wbindgen_is_undefined: () => false,
      __wbindgen_is_object: () => true,
      __wbindgen_json_serialize: (result: Address, quality: number) => this.#passOptions(result >>> 0, quality),
    },
  }
  isSpoilt = false
  #library!: Library
  #result: Address = 0

  attach(exports: WebAssembly.Exports): void {
    this.#library = exports as unknown as Library
    this.#result = this.#library.__wbindgen_malloc(RESULT_BYTES)
  }

  compress(page: Uint8Array, level: number): Uint8Array {
    const library = this.#library
    try {
      library.compress(this.#result, this.#pass(page), page.length, level)
      const [address, length] = new Uint32Array(library.memory.buffer, this.#result, 2)
      const compressed = new Uint8Array(library.memory.buffer, address, length).slice()
      library.__wbindgen_free(address, length)
      return compressed
    } catch (cause) {
      this.isSpoilt = true
      throw new LimitExceededError(`Brotli failed on a page of ${page.length} bytes: ${messageOf(cause)}`, { cause })
    }
  }

  #pass(bytes: Uint8Array): Address {
    const address = this.#library.__wbindgen_malloc(bytes.length) >>> 0
    new Uint8Array(this.#library.memory.buffer).set(bytes, address)
    return address
  }

  #passOptions(result: Address, quality: number): void {
    const json = new TextEncoder().encode(JSON.stringify({ quality }))
    const address = this.#pass(json)
    new Uint32Array(this.#library.memory.buffer, result, 2).set([address, json.length])
  }
}

/** The module comes in two files, since Vite warns of one that is past 500 kB. */
async function loadEmbedded(): Promise<string> {
  const halves = await Promise.all([import('./start-of-brotli.generated.js'), import('./end-of-brotli.generated.js')])
  return halves.map(half => half.EMBEDDED).join('')
}

const loadInstance = sharedInstance(sharedModule('brotli-compress', loadEmbedded), () => new Brotli())

export async function loadBrotli(level: number): Promise<Compressor> {
  const brotli = await loadInstance()
  return page => brotli.compress(page, level)
}
