// What a dataset or table keeps of its remote files between scans: footers, indexes and manifests.

import type { FileCache } from '../byte-source.js'

/** What an item's objects take, besides its key and its bytes. */
const ITEM_BYTES = 256

interface Item {
  readonly value: unknown
  readonly bytes: number
  /** The scan that used it last. */
  user: object
}

/**
 * Drops the least recently used items, but none that the scan at hand has used. A scan of more files than fit would
 * otherwise drop each item just before the next scan wants it.
 */
export class MetadataCache {
  readonly #items = new Map<string, Item>()
  #freeBytes: number

  constructor(bytes: number) {
    this.#freeBytes = bytes
  }

  /** The items whose keys start with `prefix`, for one scan. */
  view(prefix: string, scan: object): FileCache {
    return {
      get: <T>(key: string) => this.#get(`${prefix}\n${key}`, scan) as T | undefined,
      set: (key, value, bytes) => this.#set(`${prefix}\n${key}`, value, bytes, scan),
    }
  }

  #get(key: string, user: object): unknown {
    const item = this.#items.get(key)
    if (!item) return undefined
    item.user = user
    this.#items.delete(key)
    this.#items.set(key, item)
    return item.value
  }

  #set(key: string, value: unknown, valueBytes: number, user: object): void {
    const bytes = ITEM_BYTES + key.length + valueBytes
    this.#drop(key)
    const dropped: string[] = []
    let room = this.#freeBytes
    for (const [older, item] of this.#items) {
      if (room >= bytes || item.user === user) break
      dropped.push(older)
      room += item.bytes
    }
    if (room < bytes) return
    for (const older of dropped) this.#drop(older)
    this.#items.set(key, { value, bytes, user })
    this.#freeBytes -= bytes
  }

  #drop(key: string): void {
    this.#freeBytes += this.#items.get(key)?.bytes ?? 0
    this.#items.delete(key)
  }
}
