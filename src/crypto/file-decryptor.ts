// The footer of an encrypted file, and the metadata of its chunks.

import { joinPieces, toBase64 } from '../base/bytes.js'
import { DecryptionError, UnsupportedError } from '../base/errors.js'
import type { Limits } from '../base/limits.js'
import { fileMetadata, type LazyMetadata, parseInFooter, type StoredFooter } from '../format/footer.js'
import type { ColumnChunk, EncryptionAlgorithm } from '../format/metadata.js'
import { columnMetadata, fileCryptoMetadata } from '../format/parquet-thrift.js'
import type { KeyOptions } from './key-options.js'
import { type KeyName, Keyring, keyName } from './keyring.js'
import { type ChunkEncryption, ModuleCipher, notAuthentic } from './modules.js'

const NO_BYTES = new Uint8Array(0)

/** A chunk whose key is at hand. */
export interface UnlockedChunk {
  /** The chunk, with its decrypted metadata. */
  readonly chunk: ColumnChunk
  readonly encryption: ChunkEncryption
  readonly cipher: ModuleCipher
}

function fileAadOf(algorithm: EncryptionAlgorithm, given: Uint8Array | undefined): Uint8Array {
  if (algorithm.type === 'UNKNOWN') throw new UnsupportedError('the file is encrypted with an unknown algorithm')
  const { aadPrefix: stored, aadFileUnique = NO_BYTES, supplyAadPrefix } = algorithm
  if (supplyAadPrefix && !given)
    throw new DecryptionError('the file was encrypted with an AAD prefix that it does not store, and none was given')
  if (given && !supplyAadPrefix && toBase64(given) !== toBase64(stored ?? NO_BYTES))
    throw new DecryptionError(
      stored ? 'the file has another AAD prefix than the one given' : 'an AAD prefix was given, but the file has none',
    )
  return joinPieces([given ?? stored ?? NO_BYTES, aadFileUnique])
}

export class FileDecryptor {
  readonly keyring: Keyring
  readonly #fileAad: Uint8Array
  readonly #hasCtrPages: boolean
  readonly #footerKey: KeyName
  readonly #limits: Limits
  #isUnverified = false

  constructor(keyring: Keyring, algorithm: EncryptionAlgorithm, keyMetadata: Uint8Array | undefined, limits: Limits) {
    this.keyring = keyring
    this.#fileAad = fileAadOf(algorithm, keyring.aadPrefix())
    this.#hasCtrPages = algorithm.type === 'AES_GCM_CTR_V1'
    this.#footerKey = keyName(keyMetadata)
    this.#limits = limits
  }

  async decryptFooter(module: Uint8Array): Promise<LazyMetadata> {
    const cipher = new ModuleCipher(await this.keyring.require(this.#footerKey), this.#fileAad)
    const plain = await cipher.decryptIfAuthentic('footer', module)
    if (plain) return parseInFooter(fileMetadata, plain, this.#limits).value
    if (this.#fileAad.length > 0) throw notAuthentic('footer')
    throw new UnsupportedError("its encryption has no file identifier: that is DuckDB's own scheme, and not Parquet's")
  }

  async verifyFooter(footer: Uint8Array): Promise<void> {
    const key = await this.keyring.find(this.#footerKey)
    this.#isUnverified = !key
    if (!key && this.keyring.mayLackFooterKey) return
    if (!key)
      throw new DecryptionError("no key was found to check the footer's signature; allowPlaintext reads it unchecked")
    if (!(await new ModuleCipher(key, this.#fileAad).hasSigned(footer)))
      throw new DecryptionError(
        "the footer's signature does not match: the key or the AAD prefix is wrong, or the file was changed",
      )
  }

  /** Checks that a plaintext chunk may be read. Without a verified signature, it could have replaced an encrypted one. */
  checkPlaintext(path: readonly string[]): void {
    if (!this.#isUnverified || !this.keyring.insistsOnKey(path)) return
    throw new DecryptionError(
      'its key was given, but it is not encrypted; the footer key, or allowPlaintext (--allow-plaintext), reads it',
    )
  }

  async unlock(
    stored: ColumnChunk,
    path: readonly string[],
    ordinals: ChunkEncryption['ordinals'],
  ): Promise<UnlockedChunk> {
    const { cryptoMetadata, encryptedColumnMetadata } = stored
    if (cryptoMetadata?.type === 'UNKNOWN') throw new UnsupportedError('the column is encrypted in an unknown way')
    const key =
      cryptoMetadata?.type === 'ENCRYPTION_WITH_COLUMN_KEY'
        ? keyName(cryptoMetadata.keyMetadata, path)
        : this.#footerKey
    const cipher = new ModuleCipher(await this.keyring.require(key), this.#fileAad, ordinals)
    const plain = encryptedColumnMetadata && (await cipher.decrypt('column metadata', encryptedColumnMetadata))
    const metaData = plain ? parseInFooter(columnMetadata, plain, this.#limits).value : stored.metaData
    const encryption = { key, fileAad: toBase64(this.#fileAad), ordinals, hasCtrPages: this.#hasCtrPages }
    return { chunk: { ...stored, metaData }, encryption, cipher }
  }
}

/** `plain` is what a plaintext footer says. */
export async function openEncrypted(
  file: string,
  { bytes }: StoredFooter,
  plain: LazyMetadata | undefined,
  keys: KeyOptions,
  limits: Limits,
): Promise<{ metadata: LazyMetadata; decryptor: FileDecryptor }> {
  const keyring = new Keyring(keys, file)
  if (plain?.encryptionAlgorithm) {
    const decryptor = new FileDecryptor(keyring, plain.encryptionAlgorithm, plain.footerSigningKeyMetadata, limits)
    await decryptor.verifyFooter(bytes)
    return { metadata: plain, decryptor }
  }
  const { value, length } = parseInFooter(fileCryptoMetadata, bytes, limits)
  const decryptor = new FileDecryptor(keyring, value.encryptionAlgorithm, value.keyMetadata, limits)
  return { metadata: await decryptor.decryptFooter(bytes.subarray(length)), decryptor }
}
