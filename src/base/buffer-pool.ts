// Buffers that a batch has done with, kept for the next. A fresh one costs page faults, and brings a collection nearer.

/** Below this, a fresh buffer is as cheap. */
const LEAST_BYTES = 4 << 10
const MOST_KEPT_BYTES = 32 << 20

/** Eight sizes to each doubling, so that buffers of text fit one another, and waste an eighth at most. */
function roundedUp(bytes: number): number {
  const step = 2 ** (28 - Math.clz32(bytes))
  return Math.ceil(bytes / step) * step
}

export class BufferPool {
  readonly #bySize = new Map<number, ArrayBuffer[]>()
  readonly #mostBytes: number
  #keptBytes = 0

  constructor(mostBytes: number = MOST_KEPT_BYTES) {
    this.#mostBytes = mostBytes
  }

  /** A buffer that starts with a copy of `bytes`, and has only zeros after that. */
  copyOf(bytes: Uint8Array): ArrayBuffer {
    const { length } = bytes
    if (length < LEAST_BYTES) return new Uint8Array(bytes).buffer
    const size = roundedUp(length)
    const buffer = this.take(size) ?? new ArrayBuffer(size)
    new Uint8Array(buffer).fill(0, length).set(bytes)
    return buffer
  }

  /** One of just this size, if there is one. */
  take(size: number): ArrayBuffer | undefined {
    const buffer = this.#bySize.get(size)?.pop()
    if (buffer) this.#keptBytes -= size
    return buffer
  }

  /** Nothing may use these afterwards. */
  put(buffers: Iterable<ArrayBuffer>): void {
    for (const buffer of buffers) {
      const size = buffer.byteLength
      if (size < LEAST_BYTES || size !== roundedUp(size)) continue
      // Starting afresh also gets rid of sizes that are no longer asked for.
      if (this.#keptBytes > this.#mostBytes) {
        this.#bySize.clear()
        this.#keptBytes = 0
      }
      this.#keptBytes += size
      this.#bySize
        .set(size, this.#bySize.get(size) ?? [])
        .get(size)
        ?.push(buffer)
    }
  }
}
