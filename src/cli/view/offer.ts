import type { ByteSource } from '../../io/byte-source.js'
import type { Contents } from './protocol.js'

/** All that the page may have. */
export interface Offer {
  readonly contents: Contents
  /** Undefined for anything that was not named. An id is only ever looked up, and never made into a path. */
  fileFor(id: string): Promise<ByteSource> | undefined
}

/** A remote file that is open holds its last bytes. */
const KEPT_OPEN = 256

/** Returns a function that opens a file, unless it is among those that were lately opened without a fault. */
export function keptOpen(): (id: string, open: () => Promise<ByteSource>) => Promise<ByteSource> {
  const kept = new Map<string, Promise<ByteSource>>()
  return (id, open) => {
    const source = kept.get(id) ?? open()
    kept.delete(id)
    kept.set(id, source)
    source.catch(() => kept.delete(id))
    if (kept.size > KEPT_OPEN) kept.delete(kept.keys().next().value as string)
    return source
  }
}
