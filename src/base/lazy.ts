/** Loads something on first use. After a failure, such as a chunk that could not be fetched, it tries again. */
export function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined
  return () => {
    loading ??= load().catch(error => {
      loading = undefined
      throw error
    })
    return loading
  }
}

/** Code that few files need, for callers that cannot wait: whoever starts them must have awaited `load`. */
export interface Lazy<T> {
  load(): Promise<void>
  readonly loaded: T
}

export function lazy<T>(load: () => Promise<T>): Lazy<T> {
  const holder = {
    loaded: undefined as T,
    load: once(async () => {
      holder.loaded = await load()
    }),
  }
  return holder
}

function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true
  return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, i) => isSame(item, b[i]))
}

/** Gives an owner's last result again while the other arguments are the same objects, or arrays of those. */
export function memoized<Owner extends object, Args extends unknown[], Result>(
  compute: (owner: Owner, ...args: Args) => Result,
): (owner: Owner, ...args: Args) => Result {
  const latest = new WeakMap<Owner, { args: Args; result: Result }>()
  return (owner, ...args) => {
    const last = latest.get(owner)
    if (last && isSame(last.args, args)) return last.result
    const result = compute(owner, ...args)
    latest.set(owner, { args, result })
    return result
  }
}
