import fc from 'fast-check'

/** Draws from one seed. Bulk data comes far faster this way than from an arbitrary for each byte. */
export class Random {
  #state: number

  constructor(seed: number) {
    this.#state = seed
  }

  /** Mulberry32. */
  uint32(): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1)
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)
    return (mixed ^ (mixed >>> 14)) >>> 0
  }

  /** Both ends included. */
  between(lowest: number, highest: number): number {
    return lowest + (this.uint32() % (highest - lowest + 1))
  }

  chance(probability: number): boolean {
    return this.uint32() < probability * 2 ** 32
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)]
  }

  /** From 0 to `highest`, and often near the size of a SIMD step, where loops hand over to their tails. */
  size(highest: number): number {
    return this.between(0, Math.min(highest, this.pick([3, 18, 70, highest])))
  }

  /** An unsigned integer of up to 64 bits, now and then the largest. */
  bits(width: number): bigint {
    return BigInt.asUintN(width, this.chance(0.1) ? -1n : (BigInt(this.uint32()) << 32n) | BigInt(this.uint32()))
  }

  bytes(length: number): Uint8Array {
    const bytes = new Uint8Array(length)
    for (let i = 0; i < length; i++) bytes[i] = this.uint32()
    return bytes
  }

  /** Positive step sizes that add up to `total`. */
  steps(total: number): number[] {
    const steps: number[] = []
    for (let left = total; left > 0; left -= steps[steps.length - 1]) steps.push(1 + this.size(left - 1))
    return steps
  }

  /** A copy with a few bytes overwritten, and sometimes with its end cut off. */
  damage(bytes: ArrayLike<number>): Uint8Array {
    const damaged = Uint8Array.from(bytes)
    for (let hits = this.between(1, 3); hits > 0 && damaged.length > 0; hits--) {
      damaged[this.size(damaged.length - 1)] = this.pick([0, 0x7f, 0x80, 0xff, this.uint32(), this.uint32()])
    }
    return this.chance(0.3) ? damaged.subarray(0, this.between(0, damaged.length)) : damaged
  }
}

export function times<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index))
}

/** Checks a property under the same seeds on every run. A failure names its seed. */
export function forSeeds(numRuns: number, check: (random: Random) => void): void {
  const property = fc.property(fc.noShrink(fc.noBias(fc.integer())), seed => check(new Random(seed)))
  fc.assert(property, { seed: 1, numRuns })
}
