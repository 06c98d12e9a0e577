// Arrow's two IPC formats. The file format is the stream between two signatures, with a footer that says where each batch is.

import { type Schema, tableToIPC } from '@uwdata/flechette'
import { refuseSurplus } from '../base/arguments.js'
import { byteStream } from '../base/byte-stream.js'
import { viewOf } from '../base/bytes.js'
import type { Scan } from '../scan/scan.js'
import { startBatches } from '../scan/start.js'
import type { ArrowArray, Dictionaries } from './arrays.js'
import { type ArrowOptions, checkArguments, conversionOf } from './conversion.js'
import { TextDictionary } from './dictionary.js'
import { flechetteTable } from './table.js'

/** A message starts with a marker and the length of its metadata. With a length of 0, that ends a stream. */
const PREFIX_BYTES = 8
const endOfStream = (): Uint8Array => Uint8Array.of(0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0)

/** flechette writes only whole streams, so each batch is written as one, and loses its end and its repeated schema. */
function messagesOf(schema: Schema, arrays: readonly ArrowArray[], withSchema: boolean): Uint8Array {
  const stream = tableToIPC(flechetteTable(schema, [arrays]), { format: 'stream' }) as Uint8Array
  const schemaBytes = PREFIX_BYTES + viewOf(stream).getInt32(4, true)
  return stream.subarray(withSchema ? 0 : schemaBytes, -PREFIX_BYTES)
}

/**
 * Gives a scan in Arrow's IPC streaming format, with a record batch for each of the scan's batches. The scan starts at the first read,
 * waits for a slow reader, and ends if the stream is cancelled. A scan without rows gives its schema and one empty batch.
 *
 * | Column | Arrow type |
 * | --- | --- |
 * | boolean, integer, float | The same, in width and sign |
 * | DECIMAL | `Decimal128` up to 38 digits, and `Decimal256` up to 76 |
 * | A sum of integers | `Int64`. A larger sum is an error. |
 * | DATE | `Date32` |
 * | TIME | `Time32` or `Time64`, in the column's unit. Arrow cannot say that a time is UTC. |
 * | TIMESTAMP | `Timestamp` in the column's unit, with the zone `UTC`, or with none for a wall-clock time |
 * | INT96 | `Timestamp` in `int96Unit`, with the zone `UTC` |
 * | INTERVAL | `Interval` of months, days and nanoseconds |
 * | string, enum | `Utf8`, or a dictionary of it |
 * | JSON | `Utf8`, unparsed, as the extension `arrow.json` |
 * | UUID | `FixedSizeBinary(16)`, as the extension `arrow.uuid` |
 * | GEOMETRY, GEOGRAPHY | `Binary`, as the extension `geoarrow.wkb` with its coordinate system and edges |
 * | other binary | `Binary` or `FixedSizeBinary` |
 * | list, struct, map | `List`, `Struct`, `Map`. A map keeps duplicate keys. |
 * | VARIANT | `Struct` of `metadata` and `value`, unshredded, as the extension `arrow.parquet.variant` |
 * | null | `Null` |
 *
 * A required field is not nullable, a field id becomes the metadata `PARQUET:field_id`, and offsets and indices have 32 bits.
 *
 * A footer's `ARROW:schema` restores durations, the names of zones, categoricals of text, fixed-size lists, extension types and the
 * metadata of fields. Whatever is damaged there, or does not fit the column, is ignored. These details are those of the first file or, with
 * `mergeSchema`, those on which all files agree. A list's fixed size, an ordered categorical and a Polars enum always need all
 * files to agree, so their footers are read first. A value that contradicts its own file's size or enum is a `SchemaIncompatibleError`.
 *
 * What Arrow cannot hold is an `UnsupportedError`: a decimal of more than 76 digits or with a negative scale, the time 24:00:00, an
 * interval of 2^31 months or days, a null map key, or rows without columns. Text that is not UTF-8, and a decimal with more digits than
 * its precision, are a `CorruptFileError`.
 */
export function toArrowStream<Row, Whole>(
  scan: Scan<Row, Whole>,
  options: ArrowOptions = {},
): ReadableStream<Uint8Array> {
  refuseSurplus('toArrowStream', arguments, 2)
  checkArguments(scan, options)
  const chosen = { ...options }
  return byteStream(async function* (cancelled) {
    const { schema, arraysOf, empty } = await conversionOf(scan, chosen, cancelled)
    let isFirst = true
    for await (const batch of startBatches<Row>(scan.description, cancelled)) {
      // Each batch replaces the dictionaries. Deltas would grow without bound, and fewer readers take them.
      yield messagesOf(schema, arraysOf(batch, new Map()), isFirst)
      isFirst = false
    }
    if (isFirst) yield messagesOf(schema, empty(), true)
    yield endOfStream()
  })
}

const SIGNATURE = new TextEncoder().encode('ARROW1')
const BLOCK_BYTES = 24
const METADATA_V5 = 4
// Fields of a `Message`.
const HEADER = 2
const BODY_LENGTH = 3

// Positions in the footer, a FlatBuffer that is laid out by hand.
const VTABLE = 4
const TABLE = 16
const SCHEMA_FIELD = 20
const DICTIONARIES_FIELD = 24
const BATCHES_FIELD = 28
const VERSION_FIELD = 32
const TABLE_END = 40

interface Block {
  readonly offset: number
  readonly metadataBytes: number
  readonly bodyBytes: number
}

const metadataBytesOf = (message: Uint8Array): number => PREFIX_BYTES + viewOf(message).getInt32(4, true)

/** Where a message has a field, or 0 if it lacks it. */
function positionOf(message: Uint8Array, field: number): number {
  const view = viewOf(message)
  const table = PREFIX_BYTES + view.getUint32(PREFIX_BYTES, true)
  const vtable = table - view.getInt32(table, true)
  const offset = 4 + 2 * field < view.getUint16(vtable, true) ? view.getUint16(vtable + 4 + 2 * field, true) : 0
  return offset && table + offset
}

function splitMessages(stream: Uint8Array): Uint8Array[] {
  const messages: Uint8Array[] = []
  for (let rest = stream; rest.length > 0; ) {
    const at = positionOf(rest, BODY_LENGTH)
    const length = metadataBytesOf(rest) + (at && Number(viewOf(rest).getBigInt64(at, true)))
    messages.push(rest.subarray(0, length))
    rest = rest.subarray(length)
  }
  return messages
}

/** Offsets in a FlatBuffer are relative, so the footer can point into a copy of the schema's message. */
function footerOf(schemaMessage: Uint8Array, dictionaries: readonly Block[], batches: readonly Block[]): Uint8Array {
  const length = TABLE_END + 2 * 8 + BLOCK_BYTES * (dictionaries.length + batches.length) + schemaMessage.length
  const bytes = new Uint8Array(length + 4 + SIGNATURE.length)
  const view = viewOf(bytes)
  view.setUint32(0, TABLE, true)
  // A FlatBuffers vtable: its own size and the table's, then the offset of each field in the table.
  const fields = [VERSION_FIELD, SCHEMA_FIELD, DICTIONARIES_FIELD, BATCHES_FIELD].map(field => field - TABLE)
  for (const [i, entry] of [TABLE - VTABLE, TABLE_END - TABLE, ...fields].entries())
    view.setUint16(VTABLE + 2 * i, entry, true)
  view.setInt32(TABLE, TABLE - VTABLE, true)
  view.setInt16(VERSION_FIELD, METADATA_V5, true)
  let at = TABLE_END
  for (const [field, blocks] of [
    [DICTIONARIES_FIELD, dictionaries],
    [BATCHES_FIELD, batches],
  ] as const) {
    // Blocks are aligned to 8 bytes, and their count comes just before them.
    view.setUint32(field, at + 4 - field, true)
    view.setUint32(at + 4, blocks.length, true)
    at += 8
    for (const { offset, metadataBytes, bodyBytes } of blocks) {
      view.setBigInt64(at, BigInt(offset), true)
      view.setInt32(at + 8, metadataBytes, true)
      view.setBigInt64(at + 16, BigInt(bodyBytes), true)
      at += BLOCK_BYTES
    }
  }
  const header = positionOf(schemaMessage, HEADER)
  view.setUint32(SCHEMA_FIELD, at + header + viewOf(schemaMessage).getUint32(header, true) - SCHEMA_FIELD, true)
  bytes.set(schemaMessage, at)
  view.setInt32(length, length, true)
  bytes.set(SIGNATURE, length + 4)
  return bytes
}

/** Spares encoding a dictionary with each batch. */
const withoutEntries = (array: ArrowArray): ArrowArray => ({
  ...array,
  dictionary: array.dictionary && new TextDictionary('corrupt'),
  children: array.children?.map(withoutEntries),
})

/**
 * A scan in Arrow's IPC file format. A file cannot replace a dictionary, so each is held until it is complete, and follows
 * the batches, as the format allows. To bound that memory, only categoricals have one.
 */
export async function* arrowFileOf(scan: Scan, { dictionaries, int96Unit }: ArrowOptions): AsyncGenerator<Uint8Array> {
  const { schema, arraysOf, empty } = await conversionOf(scan, {
    dictionaries: dictionaries !== false && 'categoricals',
    int96Unit,
  })
  const [schemaMessage, ...ofNoRows] = splitMessages(messagesOf(schema, empty(), true))
  const head = [Uint8Array.of(...SIGNATURE, 0, 0), schemaMessage]
  let offset = head[0].length + schemaMessage.length
  function placed(message: Uint8Array, blocks: Block[]): Uint8Array {
    const metadataBytes = metadataBytesOf(message)
    blocks.push({ offset, metadataBytes, bodyBytes: message.length - metadataBytes })
    offset += message.length
    return message
  }

  const shared: Dictionaries = new Map()
  const [dictionaryBlocks, batchBlocks]: Block[][] = [[], []]
  for await (const batch of scan.batches()) {
    const messages = splitMessages(messagesOf(schema, arraysOf(batch, shared).map(withoutEntries), false))
    // The head is held back until here, so that a scan which fails at once prints nothing.
    yield* head.splice(0)
    yield placed(messages[messages.length - 1], batchBlocks)
  }
  if (batchBlocks.length === 0) yield* [...head, placed(ofNoRows[ofNoRows.length - 1], batchBlocks)]
  for (const message of splitMessages(messagesOf(schema, empty(shared), false)).slice(0, -1))
    yield placed(message, dictionaryBlocks)
  yield endOfStream()
  yield footerOf(schemaMessage, dictionaryBlocks, batchBlocks)
}
