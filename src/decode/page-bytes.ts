// From a page as it is stored to bytes in the workspace.

import { lengthOf, type Pieces, slicePieces } from '../base/bytes.js'
import { CorruptFileError } from '../base/errors.js'
import { uncompressed } from '../codec/codecs.js'
import type { DataPageV2 } from '../format/page-header.js'
import type { Address } from '../wasm/kernels.js'
import type { Region } from '../wasm/workspace.js'
import type { DecodeContext } from './context.js'
import type { Page } from './page-supply.js'

export interface ByteRange {
  readonly start: Address
  readonly length: number
}

const hex = (crc: number): string => (crc >>> 0).toString(16).padStart(8, '0')

function verifyChecksum({ header: { crc, compressedSize }, body }: Page, context: DecodeContext): void {
  if (crc === undefined || !context.options.verifyChecksums) return
  const actual = context.kernels.crc32(context.staging.load(body), compressedSize)
  if (actual === crc) return
  throw new CorruptFileError(`the page is damaged: its CRC checksum is ${hex(actual)}, but its header says ${hex(crc)}`)
}

function unpack(
  decompress: Page['decompress'],
  stored: Pieces,
  size: number,
  target: Region,
  context: DecodeContext,
): ByteRange {
  return {
    start: decompress(stored, size, target, context),
    length: decompress === uncompressed ? lengthOf(stored) : size,
  }
}

/** A dictionary page or a version 1 data page, which are compressed whole. */
export function unpackPage(page: Page, target: Region, context: DecodeContext): ByteRange {
  verifyChecksum(page, context)
  return unpack(page.decompress, page.body, page.header.uncompressedSize, target, context)
}

const levelBytesOf = (v2: DataPageV2): number => v2.repetitionLevelsByteLength + v2.definitionLevelsByteLength

/** A version 2 page's levels, which are never compressed. */
export function loadV2Levels(page: Page, v2: DataPageV2, target: Region, context: DecodeContext): Address {
  verifyChecksum(page, context)
  const length = levelBytesOf(v2)
  if (length > page.header.compressedSize) throw new CorruptFileError(`${length} bytes of levels do not fit the page`)
  return target.load(slicePieces(page.body, 0, length))
}

export function unpackV2Values(page: Page, v2: DataPageV2, target: Region, context: DecodeContext): ByteRange {
  const stored = slicePieces(page.body, levelBytesOf(v2))
  const size = Math.max(0, page.header.uncompressedSize - levelBytesOf(v2))
  const isCompressed = v2.isCompressed !== false || context.options.quirks.v2AlwaysCompressed
  return unpack(isCompressed ? page.decompress : uncompressed, stored, size, target, context)
}
