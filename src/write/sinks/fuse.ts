import { TargetError } from '../../base/errors.js'

/** Holds a sink's first failure, and cuts short the wait that is under way, which a failed target may never end. */
export class Fuse {
  #failure: TargetError | undefined
  #interrupt: ((failure: TargetError) => void) | undefined
  readonly #name: string | undefined
  readonly #explain: (cause: unknown) => TargetError

  constructor(name: string | undefined, explain: (cause: unknown) => TargetError) {
    this.#name = name
    this.#explain = explain
  }

  /** Returns the first failure, which need not be this one. */
  blow(cause: unknown): TargetError {
    this.#failure ??= this.#explain(cause)
    this.#interrupt?.(this.#failure)
    return this.#failure
  }

  abort(reason: unknown): void {
    this.#failure ??= new TargetError('the write was aborted', { file: this.#name, cause: reason })
    this.blow(reason)
  }

  check(): void {
    if (this.#failure) throw this.#failure
  }

  /** Runs one step at a time. Racing each against one lasting promise would keep them all in memory. */
  async guard<T>(step: () => T | Promise<T>): Promise<T> {
    this.check()
    try {
      return await new Promise<T>((resolve, reject) => {
        this.#interrupt = reject
        Promise.resolve(step()).then(resolve, reject)
      })
    } catch (cause) {
      throw this.blow(cause)
    }
  }
}
