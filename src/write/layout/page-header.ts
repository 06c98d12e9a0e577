import { ENCODINGS, type Encoding, PAGE_TYPES } from '../../format/metadata.js'
import { bool, encode, enumeration, i32, type Maker, struct, type Value } from './thrift.js'

export const encodingCode: Maker<Encoding> = enumeration<Encoding>(ENCODINGS)

/** What only a version 2 page says. */
export interface Version2Facts {
  readonly rows: number
  readonly nulls: number
  readonly repetitionBytes: number
  readonly definitionBytes: number
}

interface PageFacts {
  readonly isDictionary: boolean
  readonly encoding: Encoding
  /** Slots, or a dictionary's entries. */
  readonly count: number
  readonly length: number
  readonly storedLength: number
  readonly crc: number
  readonly version2?: Version2Facts
}

function version2Header(
  { count, encoding }: PageFacts,
  { rows, nulls, repetitionBytes, definitionBytes }: Version2Facts,
): Value {
  return struct({
    1: i32(count),
    2: i32(nulls),
    3: i32(rows),
    4: encodingCode(encoding),
    5: i32(definitionBytes),
    6: i32(repetitionBytes),
    7: bool(true),
  })
}

export function encodePageHeader(facts: PageFacts): Uint8Array {
  const { isDictionary, encoding, count, length, storedLength, crc, version2 } = facts
  const contents = { 1: i32(count), 2: encodingCode(encoding) }
  return encode(
    struct({
      1: enumeration(PAGE_TYPES)(isDictionary ? 'DICTIONARY_PAGE' : version2 ? 'DATA_PAGE_V2' : 'DATA_PAGE'),
      2: i32(length),
      3: i32(storedLength),
      4: i32(crc),
      5: isDictionary || version2 ? undefined : struct({ ...contents, 3: encodingCode('RLE'), 4: encodingCode('RLE') }),
      7: isDictionary ? struct(contents) : undefined,
      8: version2 && version2Header(facts, version2),
    }),
  )
}
