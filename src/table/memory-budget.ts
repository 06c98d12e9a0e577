import { type Limits, limitExceeded } from '../base/limits.js'

/** The smallest budget, so that a low `manifestBytes` does not refuse ordinary files that are within it. */
const LEAST_BYTES = 16 << 20

/**
 * Limits the memory taken by what is parsed from one of a table's metadata or delete files. A byte or two in the file can
 * become an object, so limiting the file's own size to `manifestBytes` is not enough.
 */
export class MemoryBudget {
  readonly #what: string
  readonly #limits: Limits
  #left: number

  /** `what` names the parsed things in the error, as a plural: "its records". */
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
