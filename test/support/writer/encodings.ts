// The encodings of Encodings.md, written for plainness and not for speed.

import {
  type Bytes,
  bitWidthOf,
  concat,
  inPartsOf,
  lengthPrefixed,
  littleEndian,
  signedOf,
  varint,
  zigzag,
} from './bytes.js'
import type { PhysicalType } from './parquet-thrift.js'

export interface EncodingOptions {
  /** The shortest repeat that gets an RLE run: 1 never bit-packs, and `Infinity` always does. 8 by default. */
  readonly shortestRun?: number
  readonly deltaBlock?: readonly [values: number, miniblocks: number]
  /** Fills padding and the widths of unused miniblocks with set bits, which readers must accept. */
  readonly junkPadding?: boolean
}

/** Least significant bit first. */
export function packBits(values: readonly (number | bigint)[], width: number): number[] {
  const bytes: number[] = []
  let pending = 0n
  let bits = 0
  for (const value of values) {
    pending |= BigInt.asUintN(width, BigInt(value)) << BigInt(bits)
    for (bits += width; bits >= 8; bits -= 8, pending >>= 8n) bytes.push(Number(pending & 0xffn))
  }
  return bits > 0 ? [...bytes, Number(pending)] : bytes
}

/** The deprecated BIT_PACKED: most significant bit first. */
export function legacyBitPacked(values: readonly number[], width: number): number[] {
  const bits = values.map(value => value.toString(2).padStart(width, '0')).join('')
  return inPartsOf(8, bits).map(byte => Number.parseInt(byte.padEnd(8, '0'), 2))
}

function padded<T>(values: readonly T[], multiple: number, filler: T): T[] {
  return [...values, ...new Array<T>((multiple - (values.length % multiple)) % multiple).fill(filler)]
}

export const rleRun = (value: number, count: number, width: number): Uint8Array =>
  concat([varint(count * 2), littleEndian(value, Math.ceil(width / 8))])

export const packedRun = (values: readonly number[], width: number, filler = 0): Uint8Array =>
  concat([varint(Math.ceil(values.length / 8) * 2 + 1), packBits(padded(values, 8, filler), width)])

/** The hybrid of RLE and bit-packing, without a length before it. */
export function hybrid(values: readonly number[], width: number, options: EncodingOptions = {}): Uint8Array {
  const { shortestRun = 8, junkPadding } = options
  const repeatsFrom = new Array<number>(values.length).fill(1)
  for (let i = values.length - 2; i >= 0; i--) if (values[i] === values[i + 1]) repeatsFrom[i] += repeatsFrom[i + 1]

  const runs: Bytes[] = []
  for (let start = 0, end = 0; start < values.length; start = end) {
    while (end < values.length && repeatsFrom[end] < shortestRun) end += 8
    if (end > start) runs.push(packedRun(values.slice(start, end), width, junkPadding ? -1 : 0))
    else {
      runs.push(rleRun(values[start], repeatsFrom[start], width))
      end += repeatsFrom[start]
    }
  }
  return concat(runs)
}

export function deltaBinaryPacked(values: readonly bigint[], bits: number, options: EncodingOptions = {}): Uint8Array {
  const { deltaBlock: [blockSize, miniblockCount] = [128, 4], junkPadding } = options
  const miniblockSize = blockSize / miniblockCount
  const deltas = values.slice(1).map((value, i) => BigInt.asIntN(bits, value - values[i]))
  const blocks = inPartsOf(blockSize, deltas).flatMap(block => {
    const minimum = block.toSorted((a, b) => Number(a - b))[0]
    const excesses = block.map(delta => delta - minimum)
    const miniblocks = inPartsOf(miniblockSize, excesses)
    const widths = miniblocks.map(miniblock => Math.max(...miniblock.map(bitWidthOf)))
    return [
      zigzag(minimum),
      padded(widths, miniblockCount, junkPadding ? 0xff : 0),
      ...miniblocks.map((miniblock, i) =>
        packBits(padded(miniblock, miniblockSize, junkPadding ? -1n : 0n), widths[i]),
      ),
    ]
  })
  return concat([varint(blockSize), varint(miniblockCount), varint(values.length), zigzag(values[0] ?? 0), ...blocks])
}

function deltaLengthByteArray(values: readonly Uint8Array[], options: EncodingOptions): Uint8Array {
  const lengths = values.map(value => BigInt(value.length))
  return concat([deltaBinaryPacked(lengths, 32, options), ...values])
}

/** The first value takes its prefix from `before`, which a correct writer leaves empty. */
export function deltaByteArray(
  values: readonly Uint8Array[],
  options: EncodingOptions = {},
  before: Bytes = [],
): Uint8Array {
  const prefixLengths = values.map((value, i) => {
    const previous = i > 0 ? values[i - 1] : before
    let shared = 0
    while (shared < value.length && value[shared] === previous[shared]) shared++
    return shared
  })
  const suffixes = values.map((value, i) => value.subarray(prefixLengths[i]))
  return concat([deltaBinaryPacked(prefixLengths.map(BigInt), 32, options), deltaLengthByteArray(suffixes, options)])
}

function byteStreamSplit(values: readonly Uint8Array[]): Uint8Array {
  return concat(Array.from(values[0] ?? [], (_, stream) => values.map(value => value[stream])))
}

/** The encodings that need no dictionary, by the types that the specification allows them for. */
export const VALUE_ENCODINGS = {
  BOOLEAN: ['PLAIN', 'RLE'],
  INT32: ['PLAIN', 'DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT'],
  INT64: ['PLAIN', 'DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT'],
  INT96: ['PLAIN'],
  FLOAT: ['PLAIN', 'BYTE_STREAM_SPLIT'],
  DOUBLE: ['PLAIN', 'BYTE_STREAM_SPLIT'],
  BYTE_ARRAY: ['PLAIN', 'DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY'],
  FIXED_LEN_BYTE_ARRAY: ['PLAIN', 'DELTA_BYTE_ARRAY', 'BYTE_STREAM_SPLIT'],
} as const satisfies Record<PhysicalType, readonly string[]>

export type ValueEncoding = (typeof VALUE_ENCODINGS)[PhysicalType][number]

export function encodeValues(
  encoding: ValueEncoding,
  type: PhysicalType,
  values: readonly Uint8Array[],
  options: EncodingOptions = {},
): Uint8Array {
  const booleans = (): number[] => values.map(value => value[0])
  switch (encoding) {
    case 'PLAIN':
      if (type === 'BOOLEAN') return Uint8Array.from(packBits(booleans(), 1))
      return concat(type === 'BYTE_ARRAY' ? values.map(lengthPrefixed) : values)
    case 'RLE':
      return lengthPrefixed(hybrid(booleans(), 1, options))
    case 'DELTA_BINARY_PACKED':
      return deltaBinaryPacked(values.map(signedOf), type === 'INT32' ? 32 : 64, options)
    case 'DELTA_LENGTH_BYTE_ARRAY':
      return deltaLengthByteArray(values, options)
    case 'DELTA_BYTE_ARRAY':
      return deltaByteArray(values, options)
    case 'BYTE_STREAM_SPLIT':
      return byteStreamSplit(values)
  }
}
