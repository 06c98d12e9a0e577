/** Keeps what was loaded lately, up to a size beside the latest. Callers that come at once share one load. */
export class Recent {
  readonly #mostBytes: number
  readonly #kept = new Map<object, { value: Promise<unknown>; bytes: number }>()
  #bytes = 0

  constructor(mostBytes: number) {
    this.#mostBytes = mostBytes
  }

  get<T>(key: object, load: () => Promise<T>, sizeOf: (value: T) => number): Promise<T> {
    let item = this.#kept.get(key)
    if (!item) {
      const fresh = { value: load(), bytes: 0 }
      fresh.value.then(
        value => this.#makeRoom(fresh, sizeOf(value)),
        () => {},
      )
      item = fresh
    }
    this.#kept.delete(key)
    this.#kept.set(key, item)
    return item.value as Promise<T>
  }

  #makeRoom(loaded: { bytes: number }, bytes: number): void {
    for (const [key, item] of this.#kept) {
      if (this.#bytes <= this.#mostBytes) break
      if (item.bytes > 0) this.#kept.delete(key)
      this.#bytes -= item.bytes
    }
    loaded.bytes = bytes
    this.#bytes += bytes
  }
}
