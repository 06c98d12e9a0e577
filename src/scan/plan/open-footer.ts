import { orAborted } from '../../base/abort.js'
import { DecryptionError } from '../../base/errors.js'
import type { Limits } from '../../base/limits.js'
import { once } from '../../base/once.js'
import type { FileDecryptor } from '../../crypto/file-decryptor.js'
import type { KeyOptions } from '../../crypto/key-options.js'
import type { Precedent } from '../../format/compact-reader.js'
import { parseInFooter, readFooter } from '../../format/footer.js'
import { fileMetadata } from '../../format/footer-thrift.js'
import type { FileMetadata } from '../../format/metadata.js'
import { type ByteSource, readExactly } from '../../io/byte-source.js'

/** How the files of one table are opened. */
export interface Opening {
  readonly limits: Limits
  readonly keys?: KeyOptions
  /** Files that are opened with one share their schema, where it is the same. */
  readonly precedent?: Precedent
  /** Whether the schema takes in what key-value metadata says of geometries and of Arrow's types. */
  readonly readsKeyValues?: boolean
}

export interface OpenFooter {
  readonly metadata: FileMetadata
  /** As they are stored. */
  readonly bytes: Uint8Array
  readonly start: number
  readonly bytesRead: number
  /** Present for an encrypted file. */
  readonly decryptor?: FileDecryptor
}

const loadDecryption = once(() => import('../../crypto/file-decryptor.js'))

export async function openFooter(
  name: string,
  source: ByteSource,
  signal: AbortSignal | undefined,
  { limits, keys, precedent }: Opening,
): Promise<OpenFooter> {
  let bytesRead = 0
  function read(offset: number, length: number): Promise<Uint8Array> {
    bytesRead += length
    return readExactly(source, offset, length, signal)
  }
  const stored = await readFooter(source.size, read, limits)
  const { start, bytes } = stored
  const plain = stored.isEncrypted ? undefined : parseInFooter(fileMetadata, stored.bytes, limits, precedent).value
  if (plain && !plain.encryptionAlgorithm) {
    // Otherwise anyone could put a file of their own in an encrypted one's place.
    if (keys && !keys.allowPlaintext)
      throw new DecryptionError(
        'keys were given, but the file is not encrypted; allowPlaintext (--allow-plaintext) reads it',
      )
    return { metadata: plain, bytes, start, bytesRead }
  }
  const { openEncrypted } = await loadDecryption()
  const decrypted = await orAborted(openEncrypted(name, stored, plain, keys ?? {}, limits), signal)
  return { ...decrypted, bytes, start, bytesRead }
}
