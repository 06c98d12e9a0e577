import type { Key } from '../../expr/keys.js'
import { storedForms } from '../../expr/stored-forms.js'
import { BLOOM_BLOCK_BYTES } from '../../format/bloom-header.js'
import type { Address } from '../../wasm/kernels.js'
import type { Entries, EntrySpace } from '../entries.js'
import type { Leaf } from '../files.js'

/** Values that the filter holds in an unusual form are remembered, up to this many, and not probed for again. */
const MAX_REMEMBERED = 1 << 16
const WORD_BYTES = 8

type WordForm = readonly [width: number, flip: bigint, isFloat: boolean, isBigEndian: boolean]

/** How a writer most likely stored a word. The rest, such as -0, are denied at first and then tried in each form. */
function usualForm({ field: { type }, column: { width, physicalType } }: Leaf): WordForm {
  const isFlipped = type.kind === 'integer' && !type.signed && type.bits === 64
  const isBigEndian = physicalType === 'FIXED_LEN_BYTE_ARRAY'
  return [Math.min(width, WORD_BYTES), isFlipped ? -(2n ** 63n) : 0n, type.kind === 'float', isBigEndian]
}

/** Probes a Bloom filter for each value of its chunk, as a scan would. */
export class BloomCheck {
  /** The first value that the filter denies. */
  missing: Key | undefined
  readonly #leaf: Leaf
  readonly #space: EntrySpace
  readonly #filter: readonly [bits: Address, blocks: number]
  readonly #found = new Set<Key>()

  constructor(bits: Uint8Array, leaf: Leaf, space: EntrySpace) {
    this.#leaf = leaf
    this.#space = space
    this.#filter = [space.bloomBits.loadArray(bits), bits.length / BLOOM_BLOCK_BYTES]
  }

  add(entries: Entries): void {
    this.missing ??= this.firstDenied(entries)
  }

  firstDenied({ keys, offsets, weights, count, keyAt }: Entries): Key | undefined {
    const space = this.#space
    const list = space.results.reserve(4 * count)
    const form = usualForm(this.#leaf)
    const denied = space.kernels.listDenied(keys, offsets, weights, count, ...form, ...this.#filter, list)
    if (this.#found.size > MAX_REMEMBERED) this.#found.clear()
    const first = space.copyOut(Uint32Array, list, denied).find(index => !this.#hasInAnyForm(keyAt(index)))
    return first === undefined ? undefined : keyAt(first)
  }

  #hasInAnyForm(key: Key): boolean {
    if (this.#found.has(key)) return true
    const isFound = storedForms(key, this.#leaf.field.type, this.#leaf.column)?.some(form => this.#has(form)) ?? true
    if (isFound) this.#found.add(key)
    return isFound
  }

  #has(stored: Uint8Array): boolean {
    const { kernels, hashes, results } = this.#space
    // One entry: its two offsets, and its weight.
    const entry = results.loadArray(Uint32Array.of(0, stored.length, 1))
    const form = usualForm(this.#leaf)
    return kernels.listDenied(hashes.loadArray(stored), entry, entry + 8, 1, ...form, ...this.#filter, entry) === 0
  }
}
