// A module is one encrypted part of a file: its length, a nonce, the ciphertext and, under GCM, a tag.

import { fromBase64, joinPieces, viewOf } from '../base/bytes.js'
import { DecryptionError } from '../base/errors.js'
import { decryptCtr, decryptGcm, tagOfGcm } from './aes.js'
import type { KeyName } from './keyring.js'

const LENGTH_BYTES = 4
const NONCE_BYTES = 12
const TAG_BYTES = 16
export const SIGNATURE_BYTES: number = NONCE_BYTES + TAG_BYTES

/** The kinds of module, in the order of their codes. */
const MODULES = [
  'footer',
  'column metadata',
  'data page',
  'dictionary page',
  'data page header',
  'dictionary page header',
  'column index',
  'offset index',
  'Bloom filter header',
  'Bloom filter',
] as const

export type ModuleKind = (typeof MODULES)[number]

/** All that it takes to decrypt a chunk, except its key. Plain data. */
export interface ChunkEncryption {
  readonly key: KeyName
  /** In base64: the AAD prefix, and the file's own identifier. */
  readonly fileAad: string
  readonly ordinals: readonly [rowGroup: number, column: number]
  readonly hasCtrPages: boolean
}

/** The size of a module, its length prefix included. Undefined if the bytes end within the prefix. */
export function moduleBytesAt(bytes: Uint8Array, start = 0): number | undefined {
  return start + LENGTH_BYTES > bytes.length ? undefined : LENGTH_BYTES + viewOf(bytes).getUint32(start, true)
}

function partsOf(kind: ModuleKind, module: Uint8Array, leastBytes: number): [nonce: Uint8Array, rest: Uint8Array] {
  const start = LENGTH_BYTES + NONCE_BYTES
  if (moduleBytesAt(module) !== module.length || module.length < start + leastBytes) throw damagedLength(kind)
  return [module.subarray(LENGTH_BYTES, start), module.subarray(start)]
}

export const damagedLength = (kind: ModuleKind): DecryptionError =>
  new DecryptionError(`the ${kind} cannot be decrypted: its length is damaged`)

export const notAuthentic = (kind: ModuleKind): DecryptionError =>
  new DecryptionError(`the ${kind} cannot be decrypted: the key or the AAD prefix is wrong, or the file was changed`)

/** Decrypts the modules of one footer or chunk. Each is bound to its file, kind and position, so none can stand in for another. */
export class ModuleCipher {
  readonly #key: Uint8Array
  readonly #fileAad: Uint8Array
  readonly #ordinals: readonly number[]

  constructor(key: Uint8Array, fileAad: Uint8Array, ordinals: readonly number[] = []) {
    this.#key = key
    this.#fileAad = fileAad
    this.#ordinals = ordinals
  }

  static ofChunk(key: Uint8Array, { fileAad, ordinals }: ChunkEncryption): ModuleCipher {
    return new ModuleCipher(key, fromBase64(fileAad), ordinals)
  }

  /** Only data pages and their headers have a `page`. */
  async decrypt(kind: ModuleKind, module: Uint8Array, page?: number): Promise<Uint8Array> {
    const plain = await this.decryptIfAuthentic(kind, module, page)
    if (!plain) throw notAuthentic(kind)
    return plain
  }

  decryptIfAuthentic(kind: ModuleKind, module: Uint8Array, page?: number): Promise<Uint8Array | undefined> {
    return decryptGcm(this.#key, ...partsOf(kind, module, TAG_BYTES), this.#aad(kind, page))
  }

  /** Footers do not reliably say whether a chunk starts with a dictionary, but only the right guess authenticates. */
  async decryptPageHeader(module: Uint8Array, isFirst: boolean, page: number): Promise<Uint8Array> {
    const ofDictionary = isFirst && (await this.decryptIfAuthentic('dictionary page header', module))
    return ofDictionary || this.decrypt('data page header', module, page)
  }

  decryptUnauthenticated(kind: ModuleKind, module: Uint8Array): Promise<Uint8Array> {
    const [nonce, encrypted] = partsOf(kind, module, 0)
    return decryptCtr(this.#key, Uint8Array.of(...nonce, 0, 0, 0, 1), encrypted)
  }

  /** Whether a plaintext footer ends in the nonce and the tag with which the rest of it would be encrypted. */
  async hasSigned(footer: Uint8Array): Promise<boolean> {
    if (footer.length < SIGNATURE_BYTES) return false
    const nonce = footer.subarray(-SIGNATURE_BYTES, -TAG_BYTES)
    const tag = await tagOfGcm(this.#key, nonce, footer.subarray(0, -SIGNATURE_BYTES), this.#aad('footer'))
    // Every byte is compared, so that the time taken does not reveal where they differ.
    return footer.subarray(-TAG_BYTES).reduce((differences, byte, i) => differences | (byte ^ tag[i]), 0) === 0
  }

  #aad(kind: ModuleKind, page?: number): Uint8Array {
    const ordinals = page === undefined ? this.#ordinals : [...this.#ordinals, page]
    const suffix = Uint8Array.of(MODULES.indexOf(kind), ...ordinals.flatMap(ordinal => [ordinal, ordinal >> 8]))
    return joinPieces([this.#fileAad, suffix])
  }
}
