import type { Key } from '../../expr/keys.js'
import { storedForms } from '../../expr/stored-keys.js'
import { BLOOM_BLOCK_BYTES, blockOf } from '../../format/bloom-filter.js'
import type { Region } from '../../wasm/arena.js'
import type { Workspace } from '../../wasm/workspace.js'
import type { Entries } from '../entries.js'
import type { Leaf } from '../files.js'

/** So many values that have been found are not probed for again. */
const MAX_REMEMBERED = 1 << 16

/** Probes a Bloom filter for each value of its chunk, as a scan would. */
export class BloomCheck {
  /** The first value that the filter denies. */
  missing: Key | undefined
  readonly #leaf: Leaf
  readonly #workspace: Workspace
  readonly #blockCount: number
  readonly #bits: Region
  readonly #value: Region
  readonly #probed = new Set<Key>()

  constructor(bits: Uint8Array, leaf: Leaf, workspace: Workspace) {
    this.#leaf = leaf
    this.#workspace = workspace
    this.#blockCount = bits.length / BLOOM_BLOCK_BYTES
    this.#bits = workspace.region()
    this.#value = workspace.region()
    this.#bits.loadArray(bits)
  }

  add({ weights, keyAt }: Entries): void {
    if (this.missing !== undefined) return
    const { field, column } = this.#leaf
    const probed = this.#probed
    if (probed.size > MAX_REMEMBERED) probed.clear()
    // All are taken out first, since a probe may move the memory that they lie in.
    const keys: Key[] = []
    for (let i = 0; i < weights.length; i++) {
      const key = weights[i] > 0 && keyAt(i)
      if (key === false || probed.has(key)) continue
      probed.add(key)
      keys.push(key)
    }
    this.missing = keys.find(key => storedForms(key, field.type, column)?.every(form => !this.#has(form)))
  }

  #has(stored: Uint8Array): boolean {
    const { kernels } = this.#workspace
    const hash = kernels.xxHash64(this.#value.loadArray(stored), stored.length)
    const block = this.#bits.address + blockOf(hash, this.#blockCount) * BLOOM_BLOCK_BYTES
    return Boolean(kernels.bloomBlockHas(block, Number(BigInt.asIntN(32, hash))))
  }
}
