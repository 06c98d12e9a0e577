import { onAbort } from '../base/abort.js'

interface Link {
  readonly weak: WeakRef<AbortController>
  /** Set while the caller waits for the run, which nothing but the caller's signal may be able to wake. */
  strong?: AbortController
  unlisten?: () => void
}

const dropped = new FinalizationRegistry<WeakRef<Link>>(link => link.deref()?.unlisten?.())

/** On its own, so that the listener holds nothing but the link. */
function linkTo(outer: AbortSignal, weak: Link['weak']): Link {
  const link: Link = { weak, strong: weak.deref() }
  link.unlisten = onAbort(outer, () => link.weak.deref()?.abort(outer.reason))
  return link
}

/**
 * One run's signal, which aborts with the caller's and when the run ends. A service may give one signal to all its
 * scans, so that one gets a single listener, which does not keep a paused and dropped run from being collected.
 */
export class Lifetime {
  readonly #controller = new AbortController()
  readonly signal: AbortSignal = this.#controller.signal
  readonly #link: Link | undefined

  constructor(outer: AbortSignal | undefined) {
    if (!outer) return
    this.#link = linkTo(outer, new WeakRef(this.#controller))
    dropped.register(this.#controller, new WeakRef(this.#link), this)
  }

  /** Passes on a run's results, and ends with it. */
  async *spanning<T>(results: AsyncIterable<T>): AsyncGenerator<T, void, void> {
    try {
      for await (const result of results) {
        if (this.#link) this.#link.strong = undefined
        yield result
        if (this.#link) this.#link.strong = this.#controller
      }
    } finally {
      this.end()
    }
  }

  end(): void {
    dropped.unregister(this)
    this.#link?.unlisten?.()
    this.#controller.abort()
  }
}
