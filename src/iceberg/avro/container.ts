// Avro's object container file: a header with the schema, then blocks of records, each closed by the file's sync marker.

import { CorruptFileError, UnsupportedError } from '../../base/errors.js'
import { type BlockCodec, loadBlockCodec } from './block-codecs.js'
import { Cursor, damaged, textOf } from './cursor.js'
import { type Decoder, nonNull, type Reader } from './decoders.js'
import { parseAvroSchema } from './schema.js'

const MAGIC = 'Obj\x01'
/** Iceberg's AES GCM stream. */
const ENCRYPTED_MAGIC = 'AGS1'
const SYNC_BYTES = 16

export interface AvroFile {
  /** A value of the header's metadata. */
  property(key: string): string | undefined
  /** Checks the schema now. Each iteration then decompresses a block at a time. `name` is what messages call a record. */
  records<T>(decoder: Decoder<T>, name: string): Iterable<T>
}

function checkMagic(bytes: Uint8Array): void {
  const magic = String.fromCharCode(...bytes.subarray(0, MAGIC.length))
  if (magic === ENCRYPTED_MAGIC) throw new UnsupportedError('encrypted Iceberg metadata is not supported')
  if (magic !== MAGIC) throw new CorruptFileError('this is not an Avro file: it does not start with "Obj"')
}

function readMetadata(cursor: Cursor): Map<string, Uint8Array> {
  const metadata = new Map<string, Uint8Array>()
  for (let count = cursor.itemCount(); count > 0; count = cursor.itemCount()) {
    for (; count > 0; count--) metadata.set(cursor.text(), cursor.view(cursor.integer()))
  }
  return metadata
}

function* readBlocks<T>(file: Cursor, sync: Uint8Array, decompress: BlockCodec, read: Reader<T>): Generator<T> {
  while (file.remaining > 0) {
    const count = file.integer()
    const stored = file.view(file.integer())
    if (file.view(SYNC_BYTES).some((byte, i) => byte !== sync[i])) throw damaged('a block lacks its sync marker')
    const block = new Cursor(stored.length > 0 ? decompress(stored) : stored)
    if (count < 0 || count > block.remaining)
      throw damaged(`a block of ${block.remaining} bytes claims ${count} records`)
    for (let i = 0; i < count; i++) yield read(block)
    if (block.remaining > 0) throw damaged(`a block has more than its ${count} records`)
  }
}

export async function openAvro(bytes: Uint8Array): Promise<AvroFile> {
  checkMagic(bytes)
  const header = new Cursor(bytes, MAGIC.length)
  const metadata = readMetadata(header)
  const sync = header.view(SYNC_BYTES)

  function property(key: string): string | undefined {
    const value = metadata.get(key)
    return value && textOf(value)
  }

  const schemaText = property('avro.schema')
  if (schemaText === undefined) throw damaged('its header has no schema')
  const schema = parseAvroSchema(schemaText)
  const decompress = await loadBlockCodec(property('avro.codec') ?? 'null')
  return {
    property,
    records(decoder, name) {
      const read = nonNull(decoder)(schema, name)
      return { [Symbol.iterator]: () => readBlocks(new Cursor(bytes, header.position), sync, decompress, read) }
    },
  }
}
