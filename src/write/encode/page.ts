// Puts a page together: levels and values, and once those are compressed, its checksum and header.

import { joinPieces, type Pieces, viewOf } from '../../base/bytes.js'
import { encodeStruct } from '../../format/compact-writer.js'
import type { Encoding } from '../../format/metadata.js'
import { type DataPageV2, type PageHeader, pageHeaderWith, statistics } from '../../format/parquet-thrift.js'
import type { Address } from '../../wasm/kernels.js'
import { joinBlocks } from '../compress/compressors.js'
import type { Block } from '../compress/queue.js'
import type { EncodeContext, Steps } from './context.js'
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

/** A page that has been encoded. Its bytes last until the next one is. */
export interface RawPage {
  readonly head: PageHead
  readonly encoding: Encoding
  /** What is to be compressed. */
  readonly bytes: Uint8Array
}

/** A page whose compression may still be under way. */
export interface Page {
  readonly head: PageHead
  readonly encoding: Encoding
  /** What has gone into the blocks. */
  readonly length: number
  /** One, unless it holds a long value. */
  readonly blocks: readonly Block[]
}

export interface StoredPage {
  readonly encoding: Encoding
  readonly isVersion2: boolean
  /** The header, and then the body. */
  readonly pieces: Pieces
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

const NO_BYTES = new Uint8Array(0)

function assemble(
  { arena, body }: EncodeContext,
  head: PageHead,
  encoding: Encoding,
  room: number,
  encode: (target: Address) => number,
): RawPage {
  const levels = head.version2 ? NO_BYTES : head.levels
  const start = body.reserve(levels.length + room)
  arena.bytes.set(levels, start)
  const length = levels.length + encode(start + levels.length)
  return { head: head.version2 ? head : { ...head, levels: NO_BYTES }, encoding, bytes: arena.slice(start, length) }
}

export function valuePage(context: EncodeContext, head: PageHead, values: Values, encoding: ValueEncoding): RawPage {
  return assemble(context, head, encoding.name, roomFor(values), target => encoding.encode(values, target, context))
}

/** A data page of `count` positions in a dictionary that has `entryCount` entries so far. */
export function indexPage(
  context: EncodeContext,
  head: PageHead,
  ids: Address,
  count: number,
  entryCount: number,
): RawPage {
  return assemble(context, head, 'RLE_DICTIONARY', 5 * count + 64, target => {
    const width = bitWidthOf(Math.max(entryCount - 1, 0))
    context.arena.bytes[target] = width
    return 1 + context.kernels.encodeHybrid(ids, count, width, target + 1)
  })
}

export const dictionaryPage = (context: EncodeContext, entries: Values): RawPage =>
  valuePage(context, { slots: entries.count, levels: NO_BYTES }, entries, PLAIN)

/** Leaves a page to be compressed later. */
export function queued({ queue }: EncodeContext, { head, encoding, bytes }: RawPage): Page {
  return { head, encoding, length: bytes.length, blocks: [queue.add(bytes)] }
}

/** Compresses a page at once, to learn its size. */
export function compressed({ queue }: EncodeContext, { head, encoding, bytes }: RawPage): Page & { size: number } {
  const block = { compressed: queue.compress(bytes) }
  return { head, encoding, length: bytes.length, blocks: [block], size: block.compressed.length }
}

/** A PLAIN page of one byte array, which goes to the queue a block at a time, and is never whole in the kernels' memory. */
export function* longValuePage(context: EncodeContext, fullHead: PageHead, value: Uint8Array): Steps<Page> {
  const { arena, queue } = context
  const { head, encoding, bytes } = assemble(context, fullHead, 'PLAIN', 4, target => {
    arena.view.setUint32(target, value.length, true)
    return 4
  })
  const length = bytes.length + value.length
  const step = queue.blockBytes
  const blocks = [queue.add(bytes, value.subarray(0, step))]
  for (let start = step; start < value.length; start += step) {
    yield
    blocks.push(queue.add(value.subarray(start, start + step)))
  }
  return { head, encoding, length, blocks }
}

/** Checksums are made of so many bytes at a time, which stay in the cache. */
const CHECKED_BYTES = 1 << 18

/** Gives a page its header, once its blocks have been compressed. */
export function* stored(context: EncodeContext, page: Page, isDictionary: boolean): Steps<StoredPage> {
  const { head, encoding, length, blocks } = page
  const { slots, levels, version2 } = head
  const compressedBlocks = blocks.map(block => block.compressed as Uint8Array)
  const body = [levels, ...joinBlocks(context.queue.codec, compressedBlocks, length)].filter(piece => piece.length > 0)
  let crc = 0
  let compressedSize = 0
  for (const piece of body) {
    for (let start = 0; start < piece.length; start += CHECKED_BYTES) {
      const some = piece.subarray(start, start + CHECKED_BYTES)
      crc = context.kernels.crc32(context.body.loadArray(some), some.length, crc)
    }
    compressedSize += piece.length
    yield
  }
  const isVersion1 = !isDictionary && !version2
  const fields: PageHeader = {
    type: isDictionary ? 'DICTIONARY_PAGE' : version2 ? 'DATA_PAGE_V2' : 'DATA_PAGE',
    uncompressedSize: levels.length + length,
    compressedSize,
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
    pieces: [header, ...body],
    uncompressedLength: header.length + levels.length + length,
  }
}
