// Puts a page together: levels, values, compression, checksum and header.

import { joinPieces, viewOf } from '../../base/bytes.js'
import { encodeStruct } from '../../format/compact-writer.js'
import type { Encoding } from '../../format/metadata.js'
import { type DataPageV2, type PageHeader, pageHeaderWith, statistics } from '../../format/parquet-thrift.js'
import type { Address } from '../../wasm/kernels.js'
import type { EncodeContext } from './context.js'
import { bitWidthOf, PLAIN, roomFor, type ValueEncoding } from './encodings.js'
import type { Values } from './values.js'

const pageHeader = pageHeaderWith(statistics)

/** All that a data page holds besides its values. */
export interface PageHead {
  readonly slots: number
  /** Encoded. */
  readonly levels: Uint8Array
  /** Present for a version 2 page, whose levels are not compressed. */
  readonly version2?: Omit<DataPageV2, 'numValues' | 'encoding'>
}

export interface Page {
  readonly encoding: Encoding
  readonly isVersion2: boolean
  readonly header: Uint8Array
  readonly body: Uint8Array
  /** Of the header and the body. */
  readonly uncompressedLength: number
}

/** The head of a version 2 page, which gives the levels' lengths in its header instead of before each. */
export function asVersion2({ slots, levels }: PageHead, numRows: number, numNulls: number): PageHead {
  const sections: Uint8Array[] = []
  for (let at = 4; at <= levels.length; at += 4 + sections[0].length) {
    sections.unshift(levels.subarray(at, at + viewOf(levels).getUint32(at - 4, true)))
  }
  const [definitionLevelsByteLength = 0, repetitionLevelsByteLength = 0] = sections.map(({ length }) => length)
  const version2 = { numRows, numNulls, definitionLevelsByteLength, repetitionLevelsByteLength, isCompressed: true }
  return { slots, levels: joinPieces(sections.reverse()), version2 }
}

export const storedLength = ({ header, body }: Page): number => header.length + body.length

function assemble(
  context: EncodeContext,
  { slots, levels, version2 }: PageHead,
  kind: { readonly encoding: Encoding; readonly isDictionary: boolean },
  room: number,
  encode: (target: Address) => number,
): Page {
  const { arena, kernels, compress } = context
  const start = context.body.reserve(levels.length + room)
  arena.bytes.set(levels, start)
  const length = levels.length + encode(start + levels.length)
  const body = version2
    ? joinPieces([levels, compress(arena.slice(start + levels.length, length - levels.length))])
    : compress(arena.slice(start, length))
  const crc = kernels.crc32(context.body.loadArray(body), body.length)
  const { encoding, isDictionary } = kind
  const isVersion1 = !isDictionary && !version2
  const fields: PageHeader = {
    type: isDictionary ? 'DICTIONARY_PAGE' : version2 ? 'DATA_PAGE_V2' : 'DATA_PAGE',
    uncompressedSize: length,
    compressedSize: body.length,
    crc,
    v1: isVersion1
      ? { numValues: slots, encoding, definitionLevelEncoding: 'RLE', repetitionLevelEncoding: 'RLE' }
      : undefined,
    dictionary: isDictionary ? { numValues: slots, encoding } : undefined,
    v2: version2 && { numValues: slots, encoding, ...version2 },
  }
  const header = encodeStruct(pageHeader, fields)
  return {
    encoding,
    isVersion2: version2 !== undefined,
    header,
    body,
    uncompressedLength: header.length + length,
  }
}

export function valuePage(context: EncodeContext, head: PageHead, values: Values, encoding: ValueEncoding): Page {
  const kind = { encoding: encoding.name, isDictionary: false }
  return assemble(context, head, kind, roomFor(values), target => encoding.encode(values, target, context))
}

/** A data page of `count` positions in a dictionary that has `entryCount` entries so far. */
export function indexPage(
  context: EncodeContext,
  head: PageHead,
  ids: Address,
  count: number,
  entryCount: number,
): Page {
  return assemble(context, head, { encoding: 'RLE_DICTIONARY', isDictionary: false }, 5 * count + 64, target => {
    const width = bitWidthOf(Math.max(entryCount - 1, 0))
    context.arena.bytes[target] = width
    return 1 + context.kernels.encodeHybrid(ids, count, width, target + 1)
  })
}

export function dictionaryPage(context: EncodeContext, entries: Values): Page {
  const head = { slots: entries.count, levels: new Uint8Array(0) }
  return assemble(context, head, { encoding: 'PLAIN', isDictionary: true }, entries.plainLength, target =>
    PLAIN.encode(entries, target, context),
  )
}
