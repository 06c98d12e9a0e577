import { once } from './once.js'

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
