// What is loaded for an encrypted file: the decryption of its footer and of its pages.

import { joinPieces, type StoredBytes } from '../base/bytes.js'
import { CorruptFileError, DecryptionError } from '../base/errors.js'
import { type ChunkEncryption, damagedLength, ModuleCipher, moduleBytesAt } from '../crypto/modules.js'
import { checkChecksum } from '../decode/page-bytes.js'
import { parsePageHeader } from '../format/page-header.js'
import type { PageHeader } from '../format/parquet-thrift.js'
import type { Quirks } from '../format/quirks.js'
import { Workspace } from '../wasm/workspace.js'
import type { Chunk, FramedHeader, PageFraming } from './page-reader.js'

export { openEncrypted } from '../crypto/file-decryptor.js'

export { copyKeys } from '../crypto/key-options.js'

type OpenPage = { header: PageHeader; body: StoredBytes }

interface Options {
  readonly quirks: Quirks
  readonly verifyChecksums: boolean
}

/** Decrypts each page and its header while the decoders are paused. */
export class EncryptedFraming implements PageFraming {
  readonly #options: Options
  readonly #chunk: Chunk
  readonly #hasCtrPages: boolean
  readonly #cipher: ModuleCipher
  #current: { readonly position: number; readonly header: FramedHeader; page?: OpenPage } | undefined
  #work: (() => Promise<void>) | undefined

  constructor(chunk: Chunk, encryption: ChunkEncryption, key: Uint8Array, options: Options) {
    this.#options = options
    this.#chunk = chunk
    this.#hasCtrPages = encryption.hasCtrPages
    this.#cipher = ModuleCipher.ofChunk(key, encryption)
  }

  header(bytes: Uint8Array, position: number, ordinal: number): FramedHeader | 'pending' | undefined {
    if (this.#current?.position === position) return this.#current.header
    const length = moduleBytesAt(bytes)
    if (length !== undefined && position + length > this.#chunk.end) throw damagedLength('data page header')
    if (length === undefined || length > bytes.length) return undefined
    this.#work = async () => {
      const value = await this.#decryptHeader(bytes.subarray(0, length), position, ordinal)
      this.#current = { position, header: { value, length } }
    }
    return 'pending'
  }

  open(header: PageHeader, body: StoredBytes, ordinal: number): OpenPage | 'pending' {
    const current = this.#current
    if (current?.page) return current.page
    this.#work = async () => {
      const stored = new Uint8Array(body.length)
      body.copyTo(stored, 0)
      const plain = await this.#decryptBody(header, stored, ordinal)
      const copyTo: StoredBytes['copyTo'] = (target, start) => target.set(plain.subarray(start, start + target.length))
      // The checksum is that of the encrypted bytes.
      if (current) current.page = { header: { ...header, crc: undefined }, body: { length: plain.length, copyTo } }
    }
    return 'pending'
  }

  async settle(): Promise<void> {
    const work = this.#work
    this.#work = undefined
    await work?.()
  }

  async #decryptHeader(module: Uint8Array, position: number, ordinal: number): Promise<PageHeader> {
    const parsed = parsePageHeader(
      await this.#cipher.decryptPageHeader(module, position === this.#chunk.start, ordinal),
    )
    if (!parsed) throw new CorruptFileError('the page header is damaged: it ends in the middle of a value')
    return parsed.value
  }

  async #decryptBody(header: PageHeader, stored: Uint8Array, ordinal: number): Promise<Uint8Array> {
    const { crc, v2, type } = header
    // parquet-java leaves a version 2 page's levels in plaintext before the module. Arrow encrypts the whole page.
    const levelBytes = v2 ? v2.repetitionLevelsByteLength + v2.definitionLevelsByteLength : 0
    const start = moduleBytesAt(stored, levelBytes) === stored.length - levelBytes ? levelBytes : 0
    const isAuthenticated = start === 0 && !this.#hasCtrPages
    if (crc !== undefined && this.#options.verifyChecksums && !isAuthenticated)
      await Workspace.use(workspace =>
        checkChecksum(workspace.kernels, workspace.region().loadArray(stored), stored.length, crc),
      )

    const [kind, page] = type === 'DICTIONARY_PAGE' ? (['dictionary page'] as const) : (['data page', ordinal] as const)
    const module = stored.subarray(start)
    const values = await (this.#hasCtrPages
      ? this.#cipher.decryptUnauthenticated(kind, module)
      : this.#cipher.decrypt(kind, module, page))
    const plain = start === 0 ? values : joinPieces([stored.subarray(0, start), values])
    // Nothing authenticates the algorithm's name. A GCM page that is taken for a CTR one is noise, and a tag too long.
    if (this.#isUncompressed(header) && plain.length !== header.uncompressedSize)
      throw new DecryptionError(
        `the ${kind} decrypts to ${plain.length} bytes, not ${header.uncompressedSize}: the file was changed`,
      )
    return plain
  }

  #isUncompressed({ v2 }: PageHeader): boolean {
    return (
      this.#chunk.codec === 'UNCOMPRESSED' || (v2?.isCompressed === false && !this.#options.quirks.v2AlwaysCompressed)
    )
  }
}
