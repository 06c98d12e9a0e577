/**
 * For hot code. In Node 20 each signal has a hidden class of its own, so code that looks at one directly is deoptimised
 * by each of the next few scans.
 */
export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal && Reflect.get(signal, 'aborted')) throw signal.reason
}

/** Settles as `work` does, or with the signal's reason as soon as that aborts. */
export function orAborted<T>(work: Promise<T> | T, signal: AbortSignal | undefined): Promise<T> | T {
  if (!signal) return work
  return new Promise((resolve, reject) => {
    const unlisten = onAbort(signal, () => reject(signal.reason))
    Promise.resolve(work).then(resolve, reject).finally(unlisten)
  })
}

const listeners = new WeakMap<AbortSignal, Set<() => void>>()

/** Returns the function that stops listening. All share one real listener, since Node warns of more than ten. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener()
  if (!signal || signal.aborted) return () => {}
  const all = listeners.get(signal) ?? new Set()
  if (all.size === 0) signal.addEventListener('abort', notify)
  listeners.set(signal, all.add(listener))
  return () => {
    if (all.delete(listener) && all.size === 0) signal.removeEventListener('abort', notify)
  }
}

function notify(this: AbortSignal): void {
  for (const listener of listeners.get(this) ?? []) listener()
}

/** Gives `work` a signal that follows all of these, and leaves no listener on them when it is done. */
export async function withSignals<T>(
  signals: readonly (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController()
  const unlisteners = signals.map(signal => onAbort(signal, () => controller.abort(signal?.reason)))
  try {
    return await work(controller.signal)
  } finally {
    for (const unlisten of unlisteners) unlisten()
  }
}

export async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined
  try {
    await orAborted(new Promise(resume => (timer = setTimeout(resume, ms))), signal)
  } finally {
    clearTimeout(timer)
  }
}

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

  /** Comes before the run hands something to its caller, who may never come back. */
  pause(): void {
    if (this.#link) this.#link.strong = undefined
  }

  resume(): void {
    if (this.#link) this.#link.strong = this.#controller
  }

  end(): void {
    dropped.unregister(this)
    this.#link?.unlisten?.()
    this.#controller.abort()
  }
}
