import type { StoredBytes } from '../../base/bytes.js'
import { type PageHeader, parsePageHeader } from '../../format/page-header.js'

export interface FramedHeader {
  readonly value: PageHeader
  /** As it is stored. */
  readonly length: number
}

/** Gets a chunk's headers and bodies out of its stored bytes. After `'pending'`, ask again once `settle` has. */
export interface PageFraming {
  /** Of the header at `position`, with which `bytes` start. Undefined if it runs past their end. */
  header(bytes: Uint8Array, position: number, ordinal: number): FramedHeader | 'pending' | undefined
  /** Of the page whose header was last given. */
  open(header: PageHeader, body: StoredBytes, ordinal: number): { header: PageHeader; body: StoredBytes } | 'pending'
  settle?(): Promise<void>
}

export const PLAIN_FRAMING: PageFraming = {
  header: bytes => parsePageHeader(bytes),
  open: (header, body) => ({ header, body }),
}
