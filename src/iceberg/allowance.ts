import { type Limits, limitExceeded } from '../base/limits.js'

/** However low the limit is set, a file within it is never refused for making this much. */
const LEAST_BYTES = 16 << 20

/**
 * The memory for what is made of one file. A byte or two there can become an object here, so holding the file itself
 * to `manifestBytes` is not enough.
 */
export class Allowance {
  readonly #what: string
  readonly #limits: Limits
  #left: number

  /** `what` is a plural, such as "its records". */
  constructor(what: string, limits: Limits) {
    this.#what = what
    this.#limits = limits
    this.#left = Math.max(limits.manifestBytes, LEAST_BYTES)
  }

  covers(bytes: number): boolean {
    return bytes <= this.#left
  }

  spend(bytes: number): void {
    this.#left -= bytes
    if (this.#left < 0) throw limitExceeded(`${this.#what} would take too much memory`, this.#limits, 'manifestBytes')
  }
}
