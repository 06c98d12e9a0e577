import { CorruptFileError } from '../base/errors.js'
import { TruncatedThriftError } from './compact-reader.js'
import { encoding, pageType } from './footer-thrift.js'
import type { Encoding, PageType } from './metadata.js'
import { bool, i32, mapped, readStruct, struct } from './thrift.js'

export interface DataPageV1 {
  /** Counts level slots. */
  readonly numValues: number
  readonly encoding: Encoding
  readonly definitionLevelEncoding?: Encoding
  readonly repetitionLevelEncoding?: Encoding
}

export interface DataPageV2 {
  readonly numValues: number
  readonly encoding: Encoding
  readonly definitionLevelsByteLength: number
  readonly repetitionLevelsByteLength: number
  readonly isCompressed?: boolean
}

export interface DictionaryPage {
  readonly numValues: number
  readonly encoding: Encoding
}

export interface PageHeader {
  readonly type: PageType
  readonly uncompressedSize: number
  readonly compressedSize: number
  readonly crc?: number
  readonly v1?: DataPageV1
  readonly dictionary?: DictionaryPage
  readonly v2?: DataPageV2
}

const size = mapped(i32, value => {
  if (value < 0) throw new CorruptFileError(`it has a size or count of ${value}`)
  return value
})

const pageHeader = struct<PageHeader>('page header', {
  type: [1, pageType, 'required'],
  uncompressedSize: [2, size, 'required'],
  compressedSize: [3, size, 'required'],
  crc: [4, i32],
  v1: [
    5,
    struct<DataPageV1>('data page', {
      numValues: [1, size, 'required'],
      encoding: [2, encoding, 'required'],
      definitionLevelEncoding: [3, encoding],
      repetitionLevelEncoding: [4, encoding],
    }),
  ],
  dictionary: [
    7,
    struct<DictionaryPage>('dictionary page', {
      numValues: [1, size, 'required'],
      encoding: [2, encoding, 'required'],
    }),
  ],
  v2: [
    8,
    struct<DataPageV2>('data page', {
      numValues: [1, size, 'required'],
      encoding: [4, encoding, 'required'],
      definitionLevelsByteLength: [5, size, 'required'],
      repetitionLevelsByteLength: [6, size, 'required'],
      isCompressed: [7, bool],
    }),
  ],
})

/** What the header says of a data page, or undefined for a page of another type. */
export function dataPageOf(header: PageHeader): DataPageV1 | DataPageV2 | undefined {
  return header.type === 'DATA_PAGE' ? header.v1 : header.type === 'DATA_PAGE_V2' ? header.v2 : undefined
}

/** Parses the header at the start of `bytes`, or returns undefined if it runs past their end. */
export function parsePageHeader(bytes: Uint8Array): { value: PageHeader; length: number } | undefined {
  try {
    const parsed = readStruct(pageHeader, bytes)
    const header = parsed.value
    const details = header.type === 'DICTIONARY_PAGE' ? header.dictionary : dataPageOf(header)
    if (!details && /^(DATA|DICTIONARY)_/.test(header.type))
      throw new CorruptFileError(`it does not describe its ${header.type}`)
    return parsed
  } catch (error) {
    if (error instanceof TruncatedThriftError) return undefined
    throw error instanceof CorruptFileError
      ? new CorruptFileError(`the page header is damaged: ${error.message}`)
      : error
  }
}
