import { BLOOM_BLOCK_BYTES } from '../../format/bloom-header.js'
import type { EncodeContext } from './context.js'
import { Dictionary } from './dictionary.js'
import { Values } from './values.js'

const DEFAULT_RATE = 0.01
/** The most that parquet-java and Arrow read. */
const MAX_FILTER_BYTES = 128 << 20

/** The chance of a false positive where a block has `load` keys on average. Their number varies as Poisson's law has it. */
function falsePositiveRate(load: number): number {
  let rate = 0
  for (let keys = 0, chance = Math.exp(-load); keys < 4 * load + 40; chance *= load / ++keys) {
    rate += chance * (1 - (31 / 32) ** keys) ** 8
  }
  return rate
}

/** More keys than this fill a block, whatever the rate. */
const MAX_LOAD = 256

/** A power of two, as some readers insist. */
function blocksFor(keys: number, rate: number): number {
  let blocks = 1
  const isTooFew = (): boolean => keys > MAX_LOAD * blocks || falsePositiveRate(keys / blocks) > rate
  while (blocks * BLOOM_BLOCK_BYTES < MAX_FILTER_BYTES && isTooFew()) blocks *= 2
  return blocks
}

/** Keeps a chunk's distinct hashes, so that its filter has just the size that they need. */
export class BloomBuilder {
  readonly #context: EncodeContext
  readonly #rate: number
  readonly #hashes: Values
  readonly #distinct: Dictionary

  constructor(context: EncodeContext, rate: number | true) {
    this.#context = context
    this.#rate = rate === true ? DEFAULT_RATE : rate
    this.#hashes = new Values(context.arena, 8)
    this.#distinct = new Dictionary(context, 8)
  }

  get heldBytes(): number {
    return this.#distinct.heldBytes
  }

  add({ bytes, offsets, width, count }: Values): void {
    this.#hashes.clear()
    this.#context.kernels.hashValues(bytes, offsets, width, count, this.#hashes.reserveBytes(8 * count))
    this.#hashes.grow(count)
    this.#distinct.intern(this.#hashes, this.#context.ids.reserve(4 * count))
  }

  /** Gives the chunk's bitset, and starts the next. */
  finish(): Uint8Array {
    const { kernels, arena, body } = this.#context
    const { bytes, count } = this.#distinct.entries
    const blocks = blocksFor(count, this.#rate)
    kernels.fillBloomFilter(bytes, count, body.reserve(blocks * BLOOM_BLOCK_BYTES), blocks)
    this.#distinct.clear()
    return arena.copyOut(Uint8Array, body.address, blocks * BLOOM_BLOCK_BYTES)
  }
}
