import { countAtOrBelow } from '../../base/search.js'
import type { Key } from '../../expr/keys.js'

export interface Counted {
  readonly key: Key
  count: number
}

/** An even sample of any number of values, with about one to two times `size` of them. It is the same on every run. */
export class Sample {
  readonly #size: number
  #taken: (readonly [hash: number, key: Key])[] = []
  /** About one value in so many is taken. */
  #stride = 1
  #untilNext = 0
  #random = 0x2545f491

  constructor(size: number) {
    this.#size = size
  }

  get length(): number {
    return this.#taken.length
  }

  get counted(): Counted[] {
    const byHash = new Map<number, Counted>()
    for (const [hash, key] of this.#taken) byHash.set(hash, { key, count: (byHash.get(hash)?.count ?? 0) + 1 })
    return [...byHash.values()]
  }

  /** `totals` are the running sums of some entries' weights, and `halves` those of their hashes. */
  add(totals: ArrayLike<number>, halves: Int32Array, keyAt: (index: number) => Key): void {
    const values = totals[totals.length - 1]
    while (this.#taken.length + values / this.#stride >= 2 * this.#size) this.#thin()
    let next = this.#untilNext
    while (next < values) {
      const i = countAtOrBelow(totals, next)
      this.#taken.push([halves[2 * i] * 2 ** 20 + (halves[2 * i + 1] >>> 12), keyAt(i)])
      // Uneven steps, so that no period in the data is mistaken for its whole.
      next += 1 + Math.floor(this.#draw() * (2 * this.#stride - 1))
    }
    this.#untilNext = next - values
  }

  #thin(): void {
    this.#taken = this.#taken.filter(() => this.#draw() < 0.5)
    this.#stride *= 2
  }

  /** From 0 to 1, by xorshift. */
  #draw(): number {
    this.#random ^= this.#random << 13
    this.#random ^= this.#random >>> 17
    this.#random ^= this.#random << 5
    return (this.#random >>> 0) / 2 ** 32
  }
}
