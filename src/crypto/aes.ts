// AES by `node:crypto`, which is synchronous. Node's Web Crypto would wait for a thread for each page and header.

import { createCipheriv, createDecipheriv } from 'node:crypto'

const TAG_BYTES = 16

const gcmOf = (key: Uint8Array): 'aes-128-gcm' => `aes-${8 * key.length}-gcm` as 'aes-128-gcm'

/** `sealed` ends in its tag. Undefined if that does not authenticate it. */
export async function decryptGcm(
  key: Uint8Array,
  nonce: Uint8Array,
  sealed: Uint8Array,
  aad: Uint8Array,
): Promise<Uint8Array | undefined> {
  const decipher = createDecipheriv(gcmOf(key), key, nonce)
  decipher.setAAD(aad)
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES))
  const plain = decipher.update(sealed.subarray(0, -TAG_BYTES))
  try {
    decipher.final()
  } catch {
    return undefined
  }
  return new Uint8Array(plain.buffer, plain.byteOffset, plain.length)
}

export async function tagOfGcm(
  key: Uint8Array,
  nonce: Uint8Array,
  plain: Uint8Array,
  aad: Uint8Array,
): Promise<Uint8Array> {
  const cipher = createCipheriv(gcmOf(key), key, nonce)
  cipher.setAAD(aad)
  cipher.update(plain)
  cipher.final()
  return cipher.getAuthTag()
}

export async function decryptCtr(key: Uint8Array, counter: Uint8Array, encrypted: Uint8Array): Promise<Uint8Array> {
  return createDecipheriv(`aes-${8 * key.length}-ctr`, key, counter).update(encrypted)
}
