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
