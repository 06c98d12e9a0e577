export type Bytes = ArrayLike<number>

export function concat(parts: readonly Bytes[]): Uint8Array {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0))
  let offset = 0
  for (const part of parts) {
    joined.set(part, offset)
    offset += part.length
  }
  return joined
}

export const utf8 = (text: string): Uint8Array => new TextEncoder().encode(text)

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)

/** Two's complement, for a negative value. */
export function littleEndian(value: number | bigint, width: number): Uint8Array {
  const bytes = new Uint8Array(width)
  for (let i = 0, rest = BigInt(value); i < width; i++, rest >>= 8n) bytes[i] = Number(rest & 0xffn)
  return bytes
}

export const bigEndian = (value: number | bigint, width: number): Uint8Array => littleEndian(value, width).reverse()

export const unsignedOf = (littleEndianBytes: Uint8Array): bigint =>
  littleEndianBytes.reduceRight((value, byte) => (value << 8n) | BigInt(byte), 0n)

export const signedOf = (littleEndianBytes: Uint8Array): bigint =>
  BigInt.asIntN(8 * littleEndianBytes.length, unsignedOf(littleEndianBytes))

export const lengthPrefixed = (bytes: Bytes): Uint8Array => concat([littleEndian(bytes.length, 4), bytes])

export function varint(value: number | bigint): number[] {
  const bytes: number[] = []
  let rest = BigInt(value)
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80)
  return [...bytes, Number(rest)]
}

export const zigzag = (value: number | bigint): number[] =>
  varint(value < 0 ? -2n * BigInt(value) - 1n : 2n * BigInt(value))

export const bitWidthOf = (value: number | bigint): number => (value > 0 ? value.toString(2).length : 0)

/** Cuts a list or bytes into parts of `size`, of which the last may be shorter. */
export function inPartsOf<T extends { length: number; slice(start: number, end: number): T }>(
  size: number,
  whole: T,
): T[] {
  const parts: T[] = []
  for (let start = 0; start < whole.length; start += size) parts.push(whole.slice(start, start + size))
  return parts
}

export function crc32(bytes: Uint8Array): number {
  let crc = -1
  for (const byte of bytes) {
    crc ^= byte
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0xedb88320 : crc >>> 1
  }
  return ~crc
}
