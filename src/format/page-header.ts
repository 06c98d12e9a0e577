import { CorruptFileError } from '../base/errors.js'
import { readStruct, TruncatedThriftError } from './compact-reader.js'
import { type DataPageV1, type DataPageV2, type PageHeader, pageHeaderWith } from './parquet-thrift.js'
import { skipped } from './thrift.js'

const pageHeader = pageHeaderWith(skipped)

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
