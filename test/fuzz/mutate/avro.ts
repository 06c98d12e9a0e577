// An Avro container file, taken apart into its header and the single values of its records.

import type { Random } from '../../kernels/random.js'
import { AVRO_CODECS, AVRO_SYNC, type AvroSchema } from '../../support/iceberg/index.js'
import { asBuffer, utf8 } from '../../support/writer/index.js'
import { windowedFrame } from '../../support/zstd-frames.js'
import { mutateBytes, mutateList } from './bytes.js'
import { type Dialect, mutateJson } from './json.js'
import { drawRounds, mutateInteger } from './numbers.js'
import { ByteReader, ByteWriter } from './streams.js'
import { mutateText } from './text.js'

/** A varint, bytes after their length, or bytes alone. */
type Token = bigint | { readonly bytes: Uint8Array; readonly isSized: boolean }

export interface AvroAnatomy {
  readonly metadata: Readonly<Record<string, string>>
  readonly schema: AvroSchema
  readonly records: readonly (readonly Token[])[]
}

const MAGIC = utf8('Obj\x01')
const WIDTHS = { null: 0, boolean: 1, float: 4, double: 8 }
const CODECS = { ...AVRO_CODECS, zstandard: (block: Uint8Array) => windowedFrame(block, 3) }

const SCHEMAS: Dialect = {
  words: [
    ...Object.keys(WIDTHS),
    ...'int long bytes string record array map fixed enum manifest_entry manifest_file r2 r102 r508'.split(' '),
  ],
  wrappers: [
    ['["null",', ']'],
    ['{"type":', '}'],
    ['{"type":"array","items":', '}'],
    ['{"type":"map","values":', '}'],
    ['{"type":"record","name":"n#","fields":[{"name":"a","type":', '}]}'],
  ],
}

function readTokens(input: ByteReader, schema: AvroSchema, tokens: Token[]): Token[] {
  const integer = (): number => Number(tokens[tokens.push(input.zigzag()) - 1])
  if (Array.isArray(schema)) return readTokens(input, schema[integer()], tokens)
  const { type, fields = [], items, size } = typeof schema === 'string' ? { type: schema } : schema
  if (type === 'record') for (const field of fields) readTokens(input, field.type, tokens)
  else if (items) {
    for (let count = integer(); count > 0; count = integer()) while (count-- > 0) readTokens(input, items, tokens)
  } else if (type === 'int' || type === 'long') integer()
  else if (type === 'bytes' || type === 'string')
    tokens.push({ bytes: input.take(Number(input.zigzag())), isSized: true })
  else if (type !== 'null') tokens.push({ bytes: input.take(size ?? WIDTHS[type]), isSized: false })
  return tokens
}

/** The file has at most one block, which is not compressed. */
export function dissectAvro(file: Uint8Array): AvroAnatomy {
  const input = new ByteReader(file, MAGIC.length)
  const text = (): string => asBuffer(input.take(Number(input.zigzag()))).toString()
  const metadata = Object.fromEntries(Array.from({ length: Number(input.zigzag()) }, () => [text(), text()]))
  const schema = JSON.parse(metadata['avro.schema'])
  input.take(1 + AVRO_SYNC.length)
  const [length] = [Number(input.zigzag()), input.zigzag()]
  return { metadata, schema, records: Array.from({ length }, () => readTokens(input, schema, [])) }
}

function mutateRecord(random: Random, record: readonly Token[]): Token[] {
  const tokens = [...record]
  for (let rounds = drawRounds(random); rounds > 0 && tokens.length > 0; rounds--) {
    const at = random.between(0, tokens.length - 1)
    const token = tokens[at]
    if (random.chance(0.05)) mutateList(random, tokens)
    else if (typeof token === 'bigint') tokens[at] = mutateInteger(random, token)
    else tokens[at] = random.chance(0.2) ? random.pick(record) : { ...token, bytes: mutateBytes(random, token.bytes) }
  }
  return tokens
}

function blockOf(records: AvroAnatomy['records']): Uint8Array {
  const block = new ByteWriter()
  for (const token of records.flat()) {
    if (typeof token === 'bigint') block.zigzag(token)
    else if (token.isSized) block.sized(token.bytes)
    else block.raw(token.bytes)
  }
  return block.bytes
}

const PARTS = ['schema', 'schema', 'schema', 'property', 'records', 'count', 'block', 'stored', 'file'] as const

/** A file with one part damaged, and those around it made to suit. */
export function mutateAvro(random: Random, anatomy: AvroAnatomy, valueShare: number): Uint8Array {
  const part = random.chance(valueShare) ? 'value' : random.pick(PARTS)
  const bytesIn = (some: typeof part, bytes: Uint8Array): Uint8Array =>
    part === some ? mutateBytes(random, bytes) : bytes
  const codec = random.pick(['null', 'null', 'null', 'null', 'null', 'deflate', 'snappy', 'zstandard'] as const)
  const metadata: Record<string, string> = { ...anatomy.metadata, 'avro.codec': codec }
  const records = [...anatomy.records]
  const [key, at] = [random.pick(Object.keys(metadata)), random.between(0, records.length - 1)]
  if (part === 'schema') metadata['avro.schema'] = mutateJson(random, anatomy.schema, SCHEMAS)
  if (part === 'property') metadata[key] = mutateText(random, metadata[key], Object.keys(CODECS))
  if (part === 'records') mutateList(random, records)
  if (part === 'value') records[at] = mutateRecord(random, records[at])

  const file = new ByteWriter()
  file.raw(MAGIC)
  file.zigzag(BigInt(Object.keys(metadata).length))
  for (const text of Object.entries(metadata).flat()) file.sized(Buffer.from(text))
  file.byte(0)
  file.raw(AVRO_SYNC)
  file.zigzag(part === 'count' ? mutateInteger(random, BigInt(records.length)) : BigInt(records.length))
  file.sized(bytesIn('stored', CODECS[codec](bytesIn('block', blockOf(records)))))
  file.raw(AVRO_SYNC)
  return bytesIn('file', file.bytes)
}
