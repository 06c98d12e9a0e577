// From a page as it is stored to bytes in the workspace.

import { type StoredBytes, storedAfter } from '../base/bytes.js'
import { CorruptFileError } from '../base/errors.js'
import { type Decompressor, UNCOMPRESSED } from '../codec/codecs.js'
import { dataPageOf } from '../format/page-header.js'
import type { DataPageV2 } from '../format/parquet-thrift.js'
import type { Region } from '../wasm/arena.js'
import type { Address, Kernels } from '../wasm/kernels.js'
import type { DecodeContext } from './context.js'
import { PageBytes, PageStream } from './page-stream.js'
import type { Page } from './page-supply.js'

/** Above what writers that keep their pages small aim for. */
const MIN_STREAMED_BYTES = 2 << 20

const hex = (crc: number): string => (crc >>> 0).toString(16).padStart(8, '0')

export function checkChecksum(kernels: Kernels, page: Address, length: number, crc: number): void {
  const actual = kernels.crc32(page, length)
  if (actual === crc) return
  throw new CorruptFileError(`the page is damaged: its CRC checksum is ${hex(actual)}, but its header says ${hex(crc)}`)
}

const levelBytesOf = (v2: DataPageV2): number => v2.repetitionLevelsByteLength + v2.definitionLevelsByteLength

/** Unpacks one column's pages, each in place of the one before. */
export class PageUnpacker {
  readonly #context: DecodeContext
  readonly #output: Region
  /** Whether its PLAIN values can be decoded from a stream. */
  readonly #mayStream: boolean
  readonly #levels: Region
  readonly #input: Region

  constructor(context: DecodeContext, output: Region, mayStream: boolean) {
    this.#context = context
    this.#output = output
    this.#mayStream = mayStream
    this.#levels = context.workspace.region()
    this.#input = context.workspace.region()
  }

  /** A dictionary page or a version 1 data page, which are compressed whole. */
  unpack(page: Page): PageBytes {
    const { body, codec, header } = page
    if (!this.#isChecked(page)) return this.#unpack(page, codec, body, header.uncompressedSize)
    const stored = this.#loadChecked(page, codec.whole ? this.#context.staging : this.#output)
    return this.#decompress(codec, stored, body.length, header.uncompressedSize)
  }

  /** A version 2 page's levels, which are never compressed. */
  loadV2Levels(page: Page, v2: DataPageV2): Address {
    const length = levelBytesOf(v2)
    if (length > page.body.length) throw new CorruptFileError(`${length} bytes of levels do not fit the page`)
    return this.#isChecked(page) ? this.#loadChecked(page, this.#levels) : this.#levels.load(page.body, length)
  }

  /** Must follow `loadV2Levels`. */
  unpackV2Values(page: Page, v2: DataPageV2): PageBytes {
    const levelBytes = levelBytesOf(v2)
    const size = Math.max(0, page.header.uncompressedSize - levelBytes)
    const isCompressed = v2.isCompressed !== false || this.#context.options.quirks.v2AlwaysCompressed
    const codec = isCompressed ? page.codec : UNCOMPRESSED
    if (!this.#isChecked(page)) return this.#unpack(page, codec, storedAfter(page.body, levelBytes), size)
    return this.#decompress(codec, this.#levels.address + levelBytes, page.body.length - levelBytes, size)
  }

  #isChecked({ header }: Page): boolean {
    return header.crc !== undefined && this.#context.options.verifyChecksums
  }

  #loadChecked({ header: { crc = 0 }, body }: Page, target: Region): Address {
    checkChecksum(this.#context.kernels, target.load(body), body.length, crc)
    return target.address
  }

  #unpack(page: Page, codec: Decompressor, stored: StoredBytes, statedSize: number): PageBytes {
    const { workspace, staging } = this.#context
    const { stepper, whole } = codec
    const size = whole ? statedSize : stored.length
    const unpackWhole = (): PageBytes =>
      this.#decompress(codec, (whole ? staging : this.#output).load(stored), stored.length, size)
    // A dictionary page is always plain.
    const isPlain = (dataPageOf(page.header)?.encoding ?? 'PLAIN') === 'PLAIN'
    if (!stepper || size < MIN_STREAMED_BYTES || !this.#mayStream || !isPlain) return unpackWhole()
    const regions = { input: this.#input, output: this.#output }
    return new PageStream(workspace, { stored, size, stepper }, regions, () => unpackWhole().start)
  }

  /** Like parquet-java, it pays no heed to the stated size of a page that is not compressed. */
  #decompress({ whole }: Decompressor, stored: Address, length: number, size: number): PageBytes {
    if (!whole) return new PageBytes(stored, length)
    return new PageBytes(whole(this.#context.workspace, stored, length, this.#output, size), size)
  }
}
