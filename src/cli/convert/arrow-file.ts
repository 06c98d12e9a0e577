import { viewOf } from '../../base/bytes.js'

// Arrow's file format is its stream between two signatures, with a footer that says where each batch is.

const SIGNATURE = new TextEncoder().encode('ARROW1')
const ALIGNMENT = 8
/** A message starts with a marker and the length of its metadata. */
const PREFIX_BYTES = 8
const BLOCK_BYTES = 24
const METADATA_V5 = 4

// Positions in the footer, a FlatBuffer that is laid out by hand.
const VTABLE = 4
const TABLE = 16
const SCHEMA_FIELD = 20
const BATCHES_FIELD = 24
const VERSION_FIELD = 28
const BLOCKS = 40

interface Block {
  readonly offset: number
  readonly metadataBytes: number
  readonly bodyBytes: number
}

const metadataBytesOf = (message: Uint8Array): number => PREFIX_BYTES + viewOf(message).getInt32(4, true)

/** Where a `Message` has its third field, the header. */
function headerPosition(message: Uint8Array): number {
  const view = viewOf(message)
  const table = view.getUint32(0, true)
  const field = table + view.getUint16(table - view.getInt32(table, true) + 8, true)
  return field + view.getUint32(field, true)
}

/** Offsets in a FlatBuffer are relative, so the footer can point into a copy of the schema's message. */
function footerOf(schemaMessage: Uint8Array, blocks: readonly Block[]): Uint8Array {
  const copy = BLOCKS + BLOCK_BYTES * blocks.length
  const length = copy + schemaMessage.length
  const bytes = new Uint8Array(length + 4 + SIGNATURE.length)
  const view = viewOf(bytes)
  view.setUint32(0, TABLE, true)
  // Its own size and the table's, then where the table has its version, schema, dictionaries and batches.
  const vtable = [TABLE - VTABLE, 16, VERSION_FIELD - TABLE, SCHEMA_FIELD - TABLE, 0, BATCHES_FIELD - TABLE]
  for (const [i, entry] of vtable.entries()) view.setUint16(VTABLE + 2 * i, entry, true)
  view.setInt32(TABLE, TABLE - VTABLE, true)
  view.setUint32(SCHEMA_FIELD, copy + headerPosition(schemaMessage) - SCHEMA_FIELD, true)
  view.setUint32(BATCHES_FIELD, BLOCKS - 4 - BATCHES_FIELD, true)
  view.setInt16(VERSION_FIELD, METADATA_V5, true)
  view.setUint32(BLOCKS - 4, blocks.length, true)
  for (const [i, { offset, metadataBytes, bodyBytes }] of blocks.entries()) {
    const at = BLOCKS + BLOCK_BYTES * i
    view.setBigInt64(at, BigInt(offset), true)
    view.setInt32(at + 8, metadataBytes, true)
    view.setBigInt64(at + 16, BigInt(bodyBytes), true)
  }
  bytes.set(schemaMessage, copy)
  view.setInt32(length, length, true)
  bytes.set(SIGNATURE, length + 4)
  return bytes
}

/** Takes the chunks of `toArrowStream` without dictionaries: a batch each, the first after the schema, and then the end. */
export async function* asArrowFile(stream: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const blocks: Block[] = []
  let schemaMessage: Uint8Array | undefined
  let offset = ALIGNMENT
  for await (const chunk of stream) {
    const start = schemaMessage ? 0 : metadataBytesOf(chunk)
    if (!schemaMessage) yield Uint8Array.of(...SIGNATURE, 0, 0)
    schemaMessage ??= chunk.slice(PREFIX_BYTES, start)
    const metadataBytes = metadataBytesOf(chunk.subarray(start))
    const bodyBytes = chunk.length - start - metadataBytes
    if (metadataBytes > PREFIX_BYTES) blocks.push({ offset: offset + start, metadataBytes, bodyBytes })
    offset += chunk.length
    yield chunk
  }
  yield footerOf(schemaMessage as Uint8Array, blocks)
}
