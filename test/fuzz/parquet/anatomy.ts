// A Parquet file taken apart, so that any part can be changed and every size, offset and checksum still be right.
// Numbers are the field ids of parquet.thrift.

import { viewOf } from '../../../src/base/bytes.js'
import { decompressorFor, loadCodec } from '../../../src/codec/codecs.js'
import type { Codec as CodecName } from '../../../src/format/metadata.js'
import { Workspace } from '../../../src/wasm/workspace.js'
import { type Codec, concat, crc32, littleEndian, utf8 } from '../../support/writer/index.js'
import { WIRE } from '../../support/writer/thrift.js'
import { ByteReader, ByteWriter } from '../mutate/streams.js'
import { copyOf, fieldAt, itemsAt, type Node, numberAt, readStruct, setNumber, writeValue } from '../mutate/thrift.js'

const FILE = { schema: 2, rows: 3, rowGroups: 4, keyValues: 5, columnOrders: 7 } as const
const CHUNK = { metadata: 3, offsetIndex: 4, columnIndex: 6 } as const
const METADATA = { codec: 4, size: 7, dataPage: 9, dictionaryPage: 11, bloom: 14 } as const
const HEADER = { plainSize: 2, size: 3, crc: 4, dictionary: 7, v2: 8 } as const
export const IDS = { FILE, HEADER }

const CODEC_NAMES = ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'LZO', 'BROTLI', 'LZ4', 'ZSTD', 'LZ4_RAW']
const MAGIC = utf8('PAR1')

export interface Page {
  readonly header: Node
  /** What version 2 keeps out of compression. */
  readonly levels: Uint8Array
  readonly content: Uint8Array
  /** Both, as they are stored. */
  readonly body: Uint8Array
}

export interface Chunk {
  readonly codec: Codec
  readonly pages: Page[]
  readonly offsetIndex?: Node
  readonly columnIndex?: Node
  readonly bloom?: { readonly header: Node; readonly bits: Uint8Array }
}

export interface Anatomy {
  readonly footer: Node
  /** In the footer's order. */
  readonly chunks: readonly Chunk[]
}

const columnChunksOf = (footer: Node): Node[] => itemsAt(footer, FILE.rowGroups).flatMap(group => itemsAt(group, 1))

const isStoredPlain = (header: Node): boolean => fieldAt(header, HEADER.v2, 7)?.wire === WIRE.FALSE

export function footerOf(file: Uint8Array): Node {
  return readStruct(new ByteReader(file, file.length - 8 - viewOf(file).getUint32(file.length - 8, true)))
}

/** The page with this body, and a header that suits it. */
export function withBody(page: Page, body: Uint8Array): Page {
  const header = copyOf(page.header)
  setNumber(header, HEADER.plainSize, page.levels.length + page.content.length)
  setNumber(header, HEADER.size, body.length)
  if (fieldAt(header, HEADER.crc)) setNumber(header, HEADER.crc, crc32(body))
  return { ...page, header, body }
}

export function packed(page: Page, codec: Codec): Page {
  const { header, levels, content } = page
  return withBody(page, concat([levels, isStoredPlain(header) ? content : codec.compress(content)]))
}

async function readPages(file: Uint8Array, metadata: Node | undefined): Promise<Page[]> {
  const name = CODEC_NAMES[numberAt(metadata, METADATA.codec)] as CodecName
  const { whole } = decompressorFor(name) ?? (await loadCodec(name))
  const input = new ByteReader(
    file,
    numberAt(metadata, METADATA.dictionaryPage) || numberAt(metadata, METADATA.dataPage),
  )
  const pages: Page[] = []
  for (const end = input.position + numberAt(metadata, METADATA.size); input.position < end; ) {
    const header = readStruct(input)
    const body = input.take(numberAt(header, HEADER.size))
    const levels = body.subarray(0, numberAt(header, HEADER.v2, 5) + numberAt(header, HEADER.v2, 6))
    const [stored, size] = [body.subarray(levels.length), numberAt(header, HEADER.plainSize) - levels.length]
    const content = await Workspace.use(workspace => {
      if (!whole || isStoredPlain(header)) return stored
      const address = whole(workspace, workspace.region().loadArray(stored), stored.length, workspace.region(), size)
      return workspace.copyOut(Uint8Array, address, size)
    }, true)
    pages.push({ header, levels, content, body })
  }
  return pages
}

/** Keeps the chunks that `footer` lists, each compressed anew with a codec of `drawCodec`'s. */
export async function dissect(file: Uint8Array, footer: Node, drawCodec: () => Codec): Promise<Anatomy> {
  const structAt = (offset: number): Node | undefined => (offset ? readStruct(new ByteReader(file, offset)) : undefined)
  function bloomAt(offset: number): Chunk['bloom'] {
    if (!offset) return undefined
    const input = new ByteReader(file, offset)
    const header = readStruct(input)
    return { header, bits: input.take(numberAt(header, 1)) }
  }
  const chunks: Chunk[] = []
  for (const chunk of columnChunksOf(footer)) {
    const metadata = fieldAt(chunk, CHUNK.metadata)
    const codec = drawCodec()
    chunks.push({
      codec,
      pages: (await readPages(file, metadata)).map(page => packed(page, codec)),
      offsetIndex: structAt(numberAt(chunk, CHUNK.offsetIndex)),
      columnIndex: structAt(numberAt(chunk, CHUNK.columnIndex)),
      bloom: bloomAt(numberAt(metadata, METADATA.bloom)),
    })
    setNumber(metadata, METADATA.codec, CODEC_NAMES.indexOf(codec.name as string))
  }
  return { footer, chunks }
}

export type Part = 'footer' | 'header' | 'offsetIndex' | 'columnIndex' | 'bloom'

/** May change a struct, just before it is written. `owner` is its page or chunk. */
export type Edit = (struct: Node, part: Part, owner?: Page | Chunk) => void

export function assemble({ footer: original, chunks }: Anatomy, edit?: Edit): Uint8Array {
  const footer = copyOf(original)
  const described = columnChunksOf(footer)
  const output = new ByteWriter()
  output.raw(MAGIC)

  function write(struct: Node, part: Part, owner: Page | Chunk): void {
    const copy = edit ? copyOf(struct) : struct
    edit?.(copy, part, owner)
    writeValue(output, copy)
  }
  /** A length's field follows its offset's. */
  function place(holder: Node | undefined, offsetId: number, start: number): void {
    setNumber(holder, offsetId, start)
    setNumber(holder, offsetId + 1, output.length - start)
  }

  const offsetIndexes = chunks.map((chunk, i) => {
    const metadata = fieldAt(described[i], CHUNK.metadata)
    const offsetIndex = chunk.offsetIndex && copyOf(chunk.offsetIndex)
    const start = output.length
    let dataPages = 0
    setNumber(metadata, METADATA.dictionaryPage, start)
    setNumber(metadata, METADATA.dataPage, start)
    for (const page of chunk.pages) {
      const pageStart = output.length
      write(page.header, 'header', page)
      output.raw(page.body)
      if (fieldAt(page.header, HEADER.dictionary)) continue
      if (dataPages === 0) setNumber(metadata, METADATA.dataPage, pageStart)
      place(itemsAt(offsetIndex, 1)[dataPages++], 1, pageStart)
    }
    setNumber(metadata, METADATA.size, output.length - start)
    return offsetIndex
  })
  for (const [i, chunk] of chunks.entries()) {
    const start = output.length
    if (chunk.bloom) {
      write(chunk.bloom.header, 'bloom', chunk)
      output.raw(chunk.bloom.bits)
      place(fieldAt(described[i], CHUNK.metadata), METADATA.bloom, start)
    }
    for (const [part, index] of [
      ['columnIndex', chunk.columnIndex],
      ['offsetIndex', offsetIndexes[i]],
    ] as const) {
      const indexStart = output.length
      if (index) write(index, part, chunk)
      place(described[i], CHUNK[part], indexStart)
    }
  }
  const footerStart = output.length
  edit?.(footer, 'footer')
  writeValue(output, footer)
  output.raw(littleEndian(output.length - footerStart, 4))
  output.raw(MAGIC)
  return output.bytes
}
