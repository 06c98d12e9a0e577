import { UnsupportedError } from '../base/errors.js'

const TAG_BYTES = 16
const COUNTER_BITS = 32

type Bytes = Uint8Array<ArrayBuffer>

async function imported(key: Uint8Array, name: string, use: 'encrypt' | 'decrypt'): Promise<CryptoKey> {
  if (!globalThis.crypto?.subtle) throw new UnsupportedError('a page can decrypt only if it was served over HTTPS')
  try {
    return await crypto.subtle.importKey('raw', key as Bytes, name, false, [use])
  } catch (cause) {
    throw new UnsupportedError(`this browser has no ${name} with keys of ${8 * key.length} bits`, { cause })
  }
}

const gcmOf = (nonce: Uint8Array, aad: Uint8Array): AesGcmParams => ({
  name: 'AES-GCM',
  iv: nonce as Bytes,
  additionalData: aad as Bytes,
})

export async function decryptGcm(
  key: Uint8Array,
  nonce: Uint8Array,
  sealed: Uint8Array,
  aad: Uint8Array,
): Promise<Uint8Array | undefined> {
  const cryptoKey = await imported(key, 'AES-GCM', 'decrypt')
  return crypto.subtle.decrypt(gcmOf(nonce, aad), cryptoKey, sealed as Bytes).then(
    plain => new Uint8Array(plain),
    () => undefined,
  )
}

export async function tagOfGcm(
  key: Uint8Array,
  nonce: Uint8Array,
  plain: Uint8Array,
  aad: Uint8Array,
): Promise<Uint8Array> {
  const cryptoKey = await imported(key, 'AES-GCM', 'encrypt')
  return new Uint8Array(await crypto.subtle.encrypt(gcmOf(nonce, aad), cryptoKey, plain as Bytes)).subarray(-TAG_BYTES)
}

export async function decryptCtr(key: Uint8Array, counter: Uint8Array, encrypted: Uint8Array): Promise<Uint8Array> {
  const cryptoKey = await imported(key, 'AES-CTR', 'decrypt')
  const ctr = { name: 'AES-CTR', counter: counter as Bytes, length: COUNTER_BITS }
  return new Uint8Array(await crypto.subtle.decrypt(ctr, cryptoKey, encrypted as Bytes))
}
