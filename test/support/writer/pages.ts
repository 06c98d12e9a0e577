// Single pages: levels, values, compression and a header.

import { type Bytes, bitWidthOf, concat, crc32, lengthPrefixed } from './bytes.js'
import { CODECS, type Codec } from './codecs.js'
import { type EncodingOptions, hybrid, legacyBitPacked } from './encodings.js'
import type { Encoding, PageHeader } from './parquet-thrift.js'
import type { Column } from './schema.js'
import { countRows, type Slot, valuesOf } from './shred.js'

export interface PageOptions extends EncodingOptions {
  readonly pageVersion?: 1 | 2
  readonly codec?: Codec
  readonly crc?: boolean
  /** For version 1 pages. */
  readonly levelEncoding?: 'RLE' | 'BIT_PACKED'
  /** For version 2 pages. Left out of the header by default, which means true. */
  readonly isCompressed?: boolean
}

export interface Page {
  readonly header: PageHeader
  readonly body: Uint8Array
  /** What a data page holds, for statistics and the page index. */
  readonly slots?: readonly Slot[]
}

type PageDetails = Omit<PageHeader, 'uncompressed_page_size' | 'compressed_page_size'>

/** Any page. `content` is compressed, and `prefix` is not. */
export function rawPage(details: PageDetails, content: Bytes, options: PageOptions = {}, prefix: Bytes = []): Page {
  const { codec = CODECS.uncompressed, crc } = options
  const body = concat([prefix, codec.compress(concat([content]))])
  const sizes = { uncompressed_page_size: prefix.length + content.length, compressed_page_size: body.length }
  return { header: { ...details, ...sizes, crc: crc ? crc32(body) : undefined }, body }
}

/** A version 1 page whose levels, if it has any, are already in `content`. */
export function rawV1Page(slotCount: number, encoding: Encoding, content: Bytes, options: PageOptions = {}): Page {
  const { levelEncoding = 'RLE' } = options
  const data_page_header = {
    num_values: slotCount,
    encoding,
    definition_level_encoding: levelEncoding,
    repetition_level_encoding: levelEncoding,
  }
  return rawPage({ type: 'DATA_PAGE', data_page_header }, content, options)
}

export function dictionaryPage(count: number, plain: Bytes, options: PageOptions = {}, encoding: Encoding = 'PLAIN') {
  return rawPage({ type: 'DICTIONARY_PAGE', dictionary_page_header: { num_values: count, encoding } }, plain, options)
}

function encodeLevels(levels: readonly number[], maximum: number, options: PageOptions): Bytes {
  if (maximum === 0) return []
  const width = bitWidthOf(maximum)
  if (options.pageVersion === 2) return hybrid(levels, width, options)
  if (options.levelEncoding === 'BIT_PACKED') return legacyBitPacked(levels, width)
  return lengthPrefixed(hybrid(levels, width, options))
}

/** Takes the levels from `slots`, and the values ready encoded. */
export function dataPage(
  column: Column,
  slots: readonly Slot[],
  encoding: Encoding,
  values: Bytes,
  options: PageOptions = {},
): Page {
  const levels = (kind: 'repetition' | 'definition'): number[] => slots.map(slot => slot[kind])
  const repetition = encodeLevels(levels('repetition'), column.maxRepetition, options)
  const definition = encodeLevels(levels('definition'), column.maxDefinition, options)
  if (options.pageVersion !== 2) {
    return { ...rawV1Page(slots.length, encoding, concat([repetition, definition, values]), options), slots }
  }
  const data_page_header_v2 = {
    num_values: slots.length,
    num_nulls: slots.length - valuesOf(slots).length,
    num_rows: countRows(slots),
    encoding,
    definition_levels_byte_length: definition.length,
    repetition_levels_byte_length: repetition.length,
    is_compressed: options.isCompressed,
  }
  const codec = options.isCompressed === false ? CODECS.uncompressed : options.codec
  const details: PageDetails = { type: 'DATA_PAGE_V2', data_page_header_v2 }
  return { ...rawPage(details, values, { ...options, codec }, concat([repetition, definition])), slots }
}
