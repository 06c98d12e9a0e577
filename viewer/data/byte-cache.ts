// Keeps what was read lately, since scrolling comes back to the same pages again and again.

import { orAborted } from '../../src/base/abort.js'
import { UnsupportedError } from '../../src/base/errors.js'
import { once } from '../../src/base/lazy.js'
import { type ByteSource, readExactly } from '../../src/io/byte-source.js'
import type { Storage } from '../../src/table/storage.js'

const BLOCK_BYTES = 8 << 10
const KEPT_BYTES = 128 << 20

class ByteCache {
  /** Hears of each read that the cache could not spare. */
  onRead: ((bytes: number) => void) | undefined
  readonly #kept = new Map<string, Uint8Array>()
  readonly #underWay = new Map<string, Promise<unknown>>()
  #keptBytes = 0
  #owners = 0

  wrap(source: ByteSource): ByteSource {
    const owner = this.#owners++
    const { name, size, fetchedFrom } = source
    return {
      name,
      size,
      fetchedFrom,
      read: (offset, length, signal) => this.#read(source, owner, offset, length, signal),
    }
  }

  /** For files that are read whole, by their paths. */
  wrapWhole<Rest extends unknown[]>(
    readAll: (path: string, ...rest: Rest) => Promise<Uint8Array>,
  ): (path: string, ...rest: Rest) => Promise<Uint8Array> {
    const owner = this.#owners++
    return async (path, ...rest) => {
      const key = `${owner} ${path}`
      return this.#keep(key, this.#kept.get(key) ?? this.#counted(await readAll(path, ...rest)))
    }
  }

  async #read(
    source: ByteSource,
    owner: number,
    offset: number,
    length: number,
    signal?: AbortSignal,
  ): Promise<Uint8Array> {
    const first = Math.floor(offset / BLOCK_BYTES)
    const keys = Array.from(
      { length: Math.ceil((offset + length) / BLOCK_BYTES) - first },
      (_, i) => `${owner} ${first + i}`,
    )
    // The grid and the profiles often want the same pages at once.
    const shared = new Set(keys.flatMap(key => this.#underWay.get(key) ?? []))
    if (shared.size > 0) await orAborted(Promise.allSettled(shared), signal)
    const reading = this.#readBlocks(source, first, keys, signal)
    const missing = keys.filter(key => !this.#kept.has(key))
    for (const key of missing) this.#underWay.set(key, reading)
    try {
      return (await reading).subarray(offset % BLOCK_BYTES, (offset % BLOCK_BYTES) + length)
    } finally {
      for (const key of missing) this.#underWay.delete(key)
    }
  }

  /** One read fills all the gaps, so that there are never more requests than without a cache. */
  async #readBlocks(
    source: ByteSource,
    first: number,
    keys: readonly string[],
    signal?: AbortSignal,
  ): Promise<Uint8Array> {
    const held = keys.map(key => this.#kept.get(key))
    const [from, to] = [held.indexOf(undefined), held.lastIndexOf(undefined) + 1]
    const [start, end] = [from, to].map(block => Math.min((first + block) * BLOCK_BYTES, source.size))
    const fresh = from < 0 ? new Uint8Array(0) : this.#counted(await readExactly(source, start, end - start, signal))
    const bytes = new Uint8Array(keys.length * BLOCK_BYTES)
    for (const [i, key] of keys.entries()) {
      const block = held[i] ?? fresh.slice((i - from) * BLOCK_BYTES, (i - from + 1) * BLOCK_BYTES)
      bytes.set(this.#keep(key, block), i * BLOCK_BYTES)
    }
    return bytes
  }

  #counted(bytes: Uint8Array): Uint8Array {
    this.onRead?.(bytes.length)
    return bytes
  }

  #keep(key: string, bytes: Uint8Array): Uint8Array {
    if (!this.#kept.delete(key)) this.#keptBytes += bytes.length
    this.#kept.set(key, bytes)
    if (this.#keptBytes > KEPT_BYTES) this.#dropOldest()
    return bytes
  }

  /** Many at once, since each look at a map's start passes all that was deleted there. */
  #dropOldest(): void {
    for (const [key, { length }] of this.#kept) {
      if (this.#keptBytes <= KEPT_BYTES * 0.75) return
      this.#kept.delete(key)
      this.#keptBytes -= length
    }
  }
}

export const byteCache = new ByteCache()

/** A table's files, read through the cache. */
export function cachedStorage(storage: Omit<Storage, 'resolve'>): Storage {
  const openers = new Map<string, () => Promise<ByteSource>>()
  return {
    ...storage,
    resolve() {
      throw new UnsupportedError('the viewer only reads')
    },
    readAll: byteCache.wrapWhole(storage.readAll),
    open(path) {
      const open = openers.get(path) ?? once(async () => byteCache.wrap(await storage.open(path, undefined)))
      openers.set(path, open)
      return open()
    },
  }
}
