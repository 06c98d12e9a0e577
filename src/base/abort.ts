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
