import { ENCODINGS, type Encoding, PAGE_TYPES } from '../../format/metadata.js'
import { encode, enumeration, i32, type Maker, struct } from './thrift.js'

export const encodingCode: Maker<Encoding> = enumeration<Encoding>(ENCODINGS)

interface PageFacts {
  readonly isDictionary: boolean
  readonly encoding: Encoding
  /** Slots, or a dictionary's entries. */
  readonly count: number
  readonly length: number
  readonly storedLength: number
  readonly crc: number
}

/** Data pages are of version 1, which every reader knows. */
export function encodePageHeader({ isDictionary, encoding, count, length, storedLength, crc }: PageFacts): Uint8Array {
  const contents = { 1: i32(count), 2: encodingCode(encoding) }
  return encode(
    struct({
      1: enumeration(PAGE_TYPES)(isDictionary ? 'DICTIONARY_PAGE' : 'DATA_PAGE'),
      2: i32(length),
      3: i32(storedLength),
      4: i32(crc),
      5: isDictionary ? undefined : struct({ ...contents, 3: encodingCode('RLE'), 4: encodingCode('RLE') }),
      7: isDictionary ? struct(contents) : undefined,
    }),
  )
}
