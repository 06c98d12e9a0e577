// Rust's Brotli decoder, as `brotli-dec-wasm` builds it, since that can be stopped at a page's size. The build embeds the
// module and this calls it, so the package's version is pinned.

/*! Includes Rust's brotli-decompressor (Dropbox, BSD licence), built by brotli-dec-wasm (MIT or Apache licence 2.0). */

import { joinPieces } from '../base/bytes.js'
import { once } from '../base/lazy.js'
import type { Address } from '../wasm/kernels.js'
import { instantiate, sharedModule } from '../wasm/module.js'
import { EMBEDDED } from './brotli.generated.js'
import type { LibraryCodec } from './library-codec.js'
import { tooMuchOutput } from './library-codec.js'

interface Library {
  readonly memory: WebAssembly.Memory
  brotlidecstream_new(): Address
  /** Frees the source. */
  brotlidecstream_dec(
    stream: Address,
    source: Address,
    length: number,
    room: number,
  ): [result: Address, error: number, hasFailed: number]
  __wbg_brotlidecstream_free(stream: Address, isCollected: 0): void
  __wbg_get_brotlistreamresult_code(result: Address): number
  __wbg_get_brotlistreamresult_input_offset(result: Address): number
  __wbg_get_brotlistreamresult_buf(result: Address): [bytes: Address, length: number]
  __wbg_brotlistreamresult_free(result: Address, isCollected: 0): void
  __externref_table_dealloc(error: number): void
  __wbindgen_malloc(size: number, alignment: 1): Address
  __wbindgen_free(address: Address, size: number, alignment: 1): void
  __wbindgen_start(): void
}

const ENDED = 1
const NEEDS_INPUT = 2
/** The module's memory never shrinks, so it is given and asked for only this much at a time. */
const STEP_BYTES = 256 << 10
/** The first seven bits of a stream whose window may be 1 GB. RFC 7932 forbids them, but this decoder does not. */
const LARGE_WINDOW = 0x11

function fail(): never {
  throw new WebAssembly.RuntimeError('the decoder gave up')
}

const IMPORTS = {
  './brotli_dec_wasm_bg.js': {
    __wbg_Error_83742b46f01ce22d: () => null,
    __wbindgen_init_externref_table: () => {},
    // The rest only report a panic.
    __wbg_new_227d7c05414eb861: fail,
    __wbg_stack_3b0d974bbf31e44f: fail,
    __wbg_error_a6fa202b58aa1cd3: fail,
    __wbg___wbindgen_throw_6ddd609b62940d55: fail,
  },
}

interface Step {
  readonly code: number
  /** How many bytes of the input it took. */
  readonly taken: number
  readonly output: Uint8Array
}

function step(library: Library, stream: Address, input: Uint8Array, room: number): Step {
  const source = library.__wbindgen_malloc(input.length, 1)
  new Uint8Array(library.memory.buffer).set(input, source)
  const [result, error, hasFailed] = library.brotlidecstream_dec(stream, source, input.length, room)
  if (hasFailed) {
    library.__externref_table_dealloc(error)
    throw new Error('it is damaged')
  }
  const code = library.__wbg_get_brotlistreamresult_code(result)
  const taken = library.__wbg_get_brotlistreamresult_input_offset(result)
  const [bytes, length] = library.__wbg_get_brotlistreamresult_buf(result)
  const output = new Uint8Array(library.memory.buffer, bytes, length).slice()
  library.__wbindgen_free(bytes, length, 1)
  library.__wbg_brotlistreamresult_free(result, 0)
  return { code, taken, output }
}

function decompress(library: Library, input: Uint8Array, size: number): Uint8Array {
  if ((input[0] & 0x7f) === LARGE_WINDOW) throw new Error('its window is too large')
  const pieces: Uint8Array[] = []
  const stream = library.brotlidecstream_new()
  try {
    for (let at = 0, left = size; ; ) {
      const part = input.subarray(at, at + STEP_BYTES)
      const { code, taken, output } = step(library, stream, part, Math.min(left + 1, STEP_BYTES))
      at += taken
      left -= output.length
      if (left < 0) throw tooMuchOutput()
      pieces.push(output)
      if (code === ENDED) return joinPieces(pieces)
      if (code === NEEDS_INPUT && at === input.length) throw new Error('it is cut short')
    }
  } finally {
    library.__wbg_brotlidecstream_free(stream, 0)
  }
}

const brotliModule = sharedModule('brotli', () => EMBEDDED)

export const loadUnbrotli: () => Promise<LibraryCodec> = once(async () => {
  const library = await instantiate<Library>(await brotliModule(), 'Brotli', IMPORTS)
  library.__wbindgen_start()
  return (input, size) => decompress(library, input, size)
})
