// The encodings that need no dictionary.

import type { Encoding as StoredEncoding } from '../../format/metadata.js'
import type { PhysicalType } from '../../schema/parquet-types.js'
import type { StoredColumn } from '../../schema/stored-field.js'
import type { Address } from '../../wasm/kernels.js'
import type { Encoding } from '../options.js'
import type { EncodeContext } from './context.js'
import type { Values } from './values.js'

export interface ValueEncoding {
  readonly name: StoredEncoding
  /** Returns the length, which is at most `roomFor(values)`. */
  encode(values: Values, target: Address, context: EncodeContext): number
}

/** Two lists of lengths at worst, each padded to a whole block. */
export const roomFor = ({ byteLength, count }: Values): number => byteLength + 10 * count + 1024

export const bitWidthOf = (maximum: number): number => Math.max(1, 32 - Math.clz32(maximum))

export const PLAIN: ValueEncoding = {
  name: 'PLAIN',
  encode({ bytes, offsets, width, count, byteLength }, target, { kernels, arena }) {
    if (width === 0) return kernels.encodePlainByteArrays(bytes, offsets, count, target)
    arena.copy(target, bytes, byteLength)
    return byteLength
  },
}

const PLAIN_BOOLEANS: ValueEncoding = {
  name: 'PLAIN',
  encode: ({ bytes, count }, target, { kernels }) => kernels.packBooleans(bytes, count, target),
}

const RLE: ValueEncoding = {
  name: 'RLE',
  encode({ bytes, count }, target, { kernels, arena, scratch }) {
    const widened = scratch[0].reserve(4 * count)
    kernels.widenIntegers(bytes, 1, false, widened, count)
    const length = kernels.encodeHybrid(widened, count, 1, target + 4)
    arena.view.setInt32(target, length, true)
    return 4 + length
  },
}

const DELTAS: ValueEncoding = {
  name: 'DELTA_BINARY_PACKED',
  encode: ({ bytes, width, count }, target, { kernels }) => kernels.encodeDeltas(bytes, width, count, target),
}

const DELTA_LENGTHS: ValueEncoding = {
  name: 'DELTA_LENGTH_BYTE_ARRAY',
  encode({ bytes, offsets, count, byteLength }, target, { kernels, arena, scratch }) {
    const lengths = scratch[0].reserve(4 * count)
    kernels.listLengths(offsets, count, lengths)
    const head = kernels.encodeDeltas(lengths, 4, count, target)
    arena.copy(target + head, bytes, byteLength)
    return head + byteLength
  },
}

const DELTA_PREFIXES: ValueEncoding = {
  name: 'DELTA_BYTE_ARRAY',
  encode({ bytes, offsets, count, byteLength }, target, { kernels, arena, scratch }) {
    const [prefixLengths, suffixLengths] = [scratch[0].reserve(4 * count), scratch[1].reserve(4 * count)]
    const suffixes = scratch[2].reserve(byteLength)
    const suffixBytes = kernels.splitPrefixes(bytes, offsets, count, prefixLengths, suffixLengths, suffixes)
    let head = kernels.encodeDeltas(prefixLengths, 4, count, target)
    head += kernels.encodeDeltas(suffixLengths, 4, count, target + head)
    arena.copy(target + head, suffixes, suffixBytes)
    return head + suffixBytes
  },
}

const BYTE_STREAMS: ValueEncoding = {
  name: 'BYTE_STREAM_SPLIT',
  encode({ bytes, width, count, byteLength }, target, { kernels }) {
    kernels.splitByteStreams(bytes, width, count, target)
    return byteLength
  },
}

type Offers = Partial<Record<Encoding, readonly ValueEncoding[]>>

// Unasked, only PLAIN: Spark refuses byte streams, and fastparquet refuses deltas of text and misreads those of integers.
const ANY: Offers = { auto: [PLAIN], smallest: [PLAIN], dictionary: [PLAIN], plain: [PLAIN] }
// Few readers take byte streams of anything but floats, so even `smallest` does not try those.
const INTEGERS: Offers = { ...ANY, smallest: [PLAIN, DELTAS], delta: [DELTAS], 'byte-stream-split': [BYTE_STREAMS] }
const FLOATS: Offers = { ...ANY, smallest: [PLAIN, BYTE_STREAMS], 'byte-stream-split': [BYTE_STREAMS] }

const OFFERS: Record<PhysicalType, Offers> = {
  BOOLEAN: { auto: [PLAIN_BOOLEANS], smallest: [PLAIN_BOOLEANS], plain: [PLAIN_BOOLEANS], rle: [RLE] },
  INT32: INTEGERS,
  INT64: INTEGERS,
  INT96: ANY,
  FLOAT: FLOATS,
  DOUBLE: FLOATS,
  BYTE_ARRAY: { ...ANY, smallest: [PLAIN, DELTA_LENGTHS, DELTA_PREFIXES], delta: [DELTA_LENGTHS, DELTA_PREFIXES] },
  FIXED_LEN_BYTE_ARRAY: { ...ANY, 'byte-stream-split': [BYTE_STREAMS] },
}

/** For each option, the encodings to choose from where no dictionary is used, the fastest to read first. */
export function offersFor({ physicalType, logicalType }: StoredColumn): Offers {
  // DuckDB reads no deltas of decimals that are byte arrays.
  return physicalType === 'BYTE_ARRAY' && logicalType?.type === 'DECIMAL' ? ANY : OFFERS[physicalType]
}
