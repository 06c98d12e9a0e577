import { joinPieces, toBase64, viewOf } from '../base/bytes.js'
import { CorruptFileError } from '../base/errors.js'
import { type Limits, limitExceeded } from '../base/limits.js'
import { SchemaElement } from '../schema/schema-element.js'
import { type Precedent, readStruct } from './compact-reader.js'
import type { ColumnChunk, FileMetadata } from './metadata.js'
import { columnChunk, type Footer, fileMetadataWith, type StoredElement, schemaElement } from './parquet-thrift.js'
import { type LazyList, lazyList, mapped, type ThriftType } from './thrift.js'

const PAR1 = 0x50415231
const PARE = 0x50415245
const MAGIC_BYTES = 4
/** The footer's length and the closing magic. */
export const TRAILER_BYTES = 8
/** Holds most footers, and so saves a second read. */
const TAIL_BYTES = 64 << 10
const SNIFF_BYTES = 512

export type ReadRange = (offset: number, length: number) => Promise<Uint8Array>

export interface StoredFooter {
  readonly bytes: Uint8Array
  /** Where the footer starts, and so where pages and indexes must end. */
  readonly start: number
  readonly isEncrypted: boolean
}

/** `tailBytes` is how much of the file's end to read first. */
export async function readFooter(
  size: number,
  read: ReadRange,
  limits: Limits,
  tailBytes: number = TAIL_BYTES,
): Promise<StoredFooter> {
  const tailStart = Math.max(0, size - tailBytes)
  const tail = await read(tailStart, size - tailStart)
  const view = viewOf(tail)
  const magic = size >= MAGIC_BYTES + TRAILER_BYTES && view.getUint32(tail.length - MAGIC_BYTES)
  const isEncrypted = magic === PARE
  if (magic !== PAR1 && !isEncrypted) {
    const head = tailStart === 0 ? tail.subarray(0, SNIFF_BYTES) : await read(0, Math.min(SNIFF_BYTES, size))
    const { explainMissingFooter } = await import('./not-parquet.js')
    throw new CorruptFileError(explainMissingFooter(head, size))
  }

  const length = view.getUint32(tail.length - TRAILER_BYTES, true)
  const start = size - TRAILER_BYTES - length
  if (start < MAGIC_BYTES) {
    throw new CorruptFileError(
      `the footer claims ${length} bytes of a file of ${size}: the file is damaged or its start is cut off`,
    )
  }
  if (length > limits.footerBytes) throw limitExceeded(`the footer takes ${length} bytes`, limits, 'footerBytes')
  const inTail = tail.subarray(Math.max(0, start - tailStart), -TRAILER_BYTES)
  if (start < tailStart)
    return { bytes: joinPieces([await read(start, tailStart - start), inTail]), start, isEncrypted }
  // A view would keep the whole of a long tail alive.
  return { bytes: tailBytes < TAIL_BYTES ? inTail : new Uint8Array(inTail), start, isEncrypted }
}

/** An annotation that we do not know is kept as its bytes, so that a copy of the file can carry it. */
function toSchemaElement({ logicalType, convertedType, ...fields }: StoredElement): SchemaElement {
  // Later versions of the format also have timestamps of 12 bytes.
  const isWide =
    logicalType?.value?.type === 'TIMESTAMP' && fields.type === 'FIXED_LEN_BYTE_ARRAY' && fields.typeLength === 12
  const unknown = !logicalType?.value || isWide ? logicalType?.bytes : undefined
  return new SchemaElement({
    ...fields,
    logicalType: logicalType?.value,
    convertedType: convertedType === 'unknown' ? undefined : convertedType,
    unknownAnnotation: unknown ? toBase64(unknown) : convertedType === 'unknown' ? '' : undefined,
  })
}

/** A footer whose chunks are parsed as they are asked for, since a scan may touch few of its columns and row groups. */
export type LazyMetadata = Footer<SchemaElement, LazyList<ColumnChunk>>

export const fileMetadata: ThriftType<LazyMetadata> = fileMetadataWith(
  mapped(schemaElement, toSchemaElement),
  lazyList(columnChunk),
)

const inFooter = (error: unknown): unknown =>
  error instanceof CorruptFileError ? new CorruptFileError(`the footer is damaged: ${error.message}`) : error

export function chunkAt(chunks: LazyList<ColumnChunk>, position: number): ColumnChunk {
  try {
    return chunks.at(position)
  } catch (error) {
    throw inFooter(error)
  }
}

const allChunks = (chunks: LazyList<ColumnChunk>): ColumnChunk[] =>
  Array.from({ length: chunks.length }, (_, position) => chunkAt(chunks, position))

export const withAllChunks = (metadata: LazyMetadata): FileMetadata => ({
  ...metadata,
  rowGroups: metadata.rowGroups.map(group => ({ ...group, columns: allChunks(group.columns) })),
})

/** Footers that are parsed with one `precedent` share their list of schema elements, where it is the same. */
export function parseInFooter<T>(
  type: ThriftType<T>,
  bytes: Uint8Array,
  limits: Limits,
  precedent?: Precedent,
): { value: T; length: number } {
  try {
    return readStruct(type, bytes, limits, precedent)
  } catch (error) {
    throw inFooter(error)
  }
}
