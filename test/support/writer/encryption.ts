// Modular encryption, from Encryption.md.

import { createCipheriv } from 'node:crypto'
import { type Bytes, concat, crc32, lengthPrefixed, littleEndian, utf8 } from './bytes.js'
import type { Page } from './pages.js'
import {
  type ColumnChunk,
  columnMetaData,
  type FileMetaData,
  fileCryptoMetaData,
  fileMetaData,
  pageHeader,
} from './parquet-thrift.js'
import type { Column } from './schema.js'

export interface Encryption {
  readonly footerKey: Uint8Array
  /** By dotted path; null leaves a column in plaintext. The others take the footer's key. A key's metadata is its path, or "footer". */
  readonly columnKeys?: Readonly<Record<string, Uint8Array | null>>
  readonly ctr?: boolean
  readonly plaintextFooter?: boolean
  readonly aadPrefix?: string
  readonly hidesAadPrefix?: boolean
  /** Leaves the levels of version 2 pages in plaintext, as parquet-java does. */
  readonly plaintextLevels?: boolean
}

const MODULE = {
  footer: 0,
  metadata: 1,
  data: 2,
  dictionary: 3,
  dataHeader: 4,
  dictionaryHeader: 5,
  columnIndex: 6,
  offsetIndex: 7,
  bloomHeader: 8,
  bloomBits: 9,
}
const FILE_ID = utf8('file id!')

export type Seal = (module: keyof typeof MODULE, plain: Bytes, page?: number) => Uint8Array

export class Encryptor {
  readonly #options: Encryption
  #nonces = 0

  constructor(options: Encryption) {
    this.#options = options
  }

  get magic(): Uint8Array {
    return utf8(this.#options.plaintextFooter ? 'PAR1' : 'PARE')
  }

  /** Undefined for a column in plaintext. */
  sealOf({ path }: Column, rowGroup: number, position: number): Seal | undefined {
    const own = this.#options.columnKeys?.[path.join('.')]
    return own === null ? undefined : this.#seal(own ?? this.#options.footerKey, [rowGroup, position])
  }

  /** Gives the page's header and body as they are stored. */
  page({ header, body }: Page, seal: Seal, ordinal: number): [header: Bytes, body: Bytes] {
    const v2 = this.#options.plaintextLevels ? header.data_page_header_v2 : undefined
    const levels = v2 ? v2.repetition_levels_byte_length + v2.definition_levels_byte_length : 0
    const [kind, page] = header.dictionary_page_header ? (['dictionary'] as const) : (['data', ordinal] as const)
    const stored = concat([body.subarray(0, levels), seal(kind, body.subarray(levels), page)])
    const crc = header.crc === undefined ? undefined : crc32(stored)
    return [
      seal(`${kind}Header`, pageHeader.encode({ ...header, compressed_page_size: stored.length, crc }), page),
      stored,
    ]
  }

  hideMetadata(chunk: ColumnChunk, { path }: Column, seal: Seal): void {
    const { columnKeys, plaintextFooter } = this.#options
    const own = columnKeys?.[path.join('.')] && { path_in_schema: [...path], key_metadata: utf8(path.join('.')) }
    chunk.crypto_metadata = own ? { ENCRYPTION_WITH_COLUMN_KEY: own } : { ENCRYPTION_WITH_FOOTER_KEY: {} }
    if (!own && !plaintextFooter) return
    chunk.encrypted_column_metadata = seal('metadata', columnMetaData.encode(chunk.meta_data))
    chunk.meta_data = plaintextFooter ? { ...chunk.meta_data, statistics: undefined } : undefined
  }

  footer(footer: FileMetaData): Bytes {
    const { footerKey, ctr, plaintextFooter, aadPrefix, hidesAadPrefix } = this.#options
    const aad_prefix = aadPrefix === undefined || hidesAadPrefix ? undefined : utf8(aadPrefix)
    const aad = { aad_prefix, aad_file_unique: FILE_ID, supply_aad_prefix: hidesAadPrefix }
    const encryption_algorithm = ctr ? { AES_GCM_CTR_V1: aad } : { AES_GCM_V1: aad }
    const [seal, key_metadata] = [this.#seal(footerKey, []), utf8('footer')]
    if (!plaintextFooter)
      return concat([
        fileCryptoMetaData.encode({ encryption_algorithm, key_metadata }),
        seal('footer', fileMetaData.encode(footer)),
      ])
    const plain = fileMetaData.encode({ ...footer, encryption_algorithm, footer_signing_key_metadata: key_metadata })
    const sealed = seal('footer', plain)
    return concat([plain, sealed.subarray(4, 16), sealed.subarray(-16)])
  }

  #seal(key: Uint8Array, ordinals: number[]): Seal {
    return (module, plain, page) => {
      const nonce = concat([littleEndian(++this.#nonces, 4), utf8('a nonce.')])
      if (this.#options.ctr && (module === 'data' || module === 'dictionary')) {
        const cipher = createCipheriv(`aes-${8 * key.length}-ctr`, key, concat([nonce, [0, 0, 0, 1]]))
        return lengthPrefixed(concat([nonce, cipher.update(concat([plain]))]))
      }
      const positions = (page === undefined ? ordinals : [...ordinals, page]).map(ordinal => littleEndian(ordinal, 2))
      const cipher = createCipheriv(`aes-${8 * key.length}-gcm` as 'aes-128-gcm', key, nonce)
      cipher.setAAD(concat([utf8(this.#options.aadPrefix ?? ''), FILE_ID, [MODULE[module]], ...positions]))
      return lengthPrefixed(concat([nonce, cipher.update(concat([plain])), cipher.final(), cipher.getAuthTag()]))
    }
  }
}
