// Avro's binary encoding and its object container file.

import { deflateRawSync } from 'node:zlib'
import { type Bytes, bigEndian, CODECS, concat, crc32, DOUBLE, FLOAT, utf8, zigzag } from '../writer/index.js'

export interface AvroField {
  readonly name: string
  readonly type: AvroSchema
  readonly [attribute: string]: unknown
}

interface ComplexSchema {
  readonly type: string
  readonly name?: string
  readonly fields?: readonly AvroField[]
  readonly items?: AvroSchema
  readonly values?: AvroSchema
  readonly symbols?: readonly string[]
  readonly [attribute: string]: unknown
}

export type AvroSchema = string | AvroSchema[] | ComplexSchema
export type AvroRecord = Record<string, unknown>

/** Bytes to write as they are, in place of any value. */
export class RawAvro {
  constructor(readonly bytes: Bytes) {}
}

export const AVRO_CODECS = {
  null: block => block,
  deflate: block => deflateRawSync(block, { level: 1 }),
  snappy: block => concat([CODECS.snappy.compress(block), bigEndian(crc32(block), 4)]),
  zstandard: CODECS.zstd.compress,
} satisfies Record<string, (block: Uint8Array) => Uint8Array>

export interface AvroOptions {
  /** Deflate by default. */
  readonly codec?: keyof typeof AVRO_CODECS
  /** Stands in for the codec's own compressor. */
  readonly compress?: (block: Uint8Array) => Uint8Array
  /** Added to the header. Undefined removes a key. */
  readonly metadata?: Readonly<Record<string, string | undefined>>
  /** Without it, a block ends once it has 64 kB. */
  readonly blockRecords?: number
  /** Cuts arrays and maps into blocks of this many items, each with a negative count and a size. */
  readonly sizedItems?: number
}

export const AVRO_SYNC = utf8('0123456789abcdef')
const BLOCK_BYTES = 64_000

class Output {
  #bytes: Uint8Array = new Uint8Array(256)
  length = 0

  #reserve(more: number): void {
    if (this.length + more > this.#bytes.length) this.#bytes = concat([this.#bytes, new Uint8Array(this.length + more)])
  }

  raw(bytes: Bytes): void {
    this.#reserve(bytes.length)
    this.#bytes.set(bytes, this.length)
    this.length += bytes.length
  }

  long(value: number | bigint): void {
    if (typeof value === 'number' && value >= 0 && value < 2 ** 30) {
      this.#reserve(5)
      let rest = value * 2
      for (; rest >= 0x80; rest >>= 7) this.#bytes[this.length++] = rest | 0x80
      this.#bytes[this.length++] = rest
    } else this.raw(zigzag(value))
  }

  sized(bytes: Bytes): void {
    this.long(bytes.length)
    this.raw(bytes)
  }

  /** Empties it. */
  take(): Uint8Array {
    const bytes = this.#bytes.slice(0, this.length)
    this.length = 0
    return bytes
  }
}

type Encoder = (output: Output, value: unknown) => void

const PRIMITIVES: Readonly<Record<string, Encoder>> = {
  null: () => {},
  boolean: (output, value) => output.raw([Number(value)]),
  int: (output, value) => output.long(value as number),
  long: (output, value) => output.long(value as bigint),
  float: (output, value) => output.raw(FLOAT.store(value as number)),
  double: (output, value) => output.raw(DOUBLE.store(value as number)),
  bytes: (output, value) => output.sized(value as Bytes),
  string: (output, value) => output.sized(Buffer.from(value as string)),
}

/** A union takes its null branch for null or undefined, and otherwise its first other one. Names ignore namespaces. */
function encoderOf(root: AvroSchema, sizedItems?: number): Encoder {
  const named = new Map<string, Encoder>()
  const shortName = (name: string): string => name.slice(name.lastIndexOf('.') + 1)

  function blocks(output: Output, items: readonly unknown[], encode: Encoder): void {
    const step = sizedItems ?? items.length
    for (let start = 0; start < items.length; start += step) {
      const end = Math.min(start + step, items.length)
      const target = sizedItems ? new Output() : output
      output.long(sizedItems ? start - end : end - start)
      for (let i = start; i < end; i++) encode(target, items[i])
      if (sizedItems) output.sized(target.take())
    }
    output.long(0)
  }

  function complex({ type, fields = [], items = 'null', values = 'null', symbols = [] }: ComplexSchema): Encoder {
    if (type === 'fixed') return (output, value) => output.raw(value as Bytes)
    if (type === 'enum') return (output, value) => output.long(symbols.indexOf(value as string))
    if (type === 'array') {
      const encode = orRaw(items)
      return (output, value) => blocks(output, value as unknown[], encode)
    }
    if (type === 'map') {
      const encode = orRaw({
        type: 'record',
        fields: [
          { name: '0', type: 'string' },
          { name: '1', type: values },
        ],
      })
      return (output, value) => blocks(output, Object.entries(value as AvroRecord), encode)
    }
    if (type !== 'record') return compile(type)
    const encoders = fields.map(field => orRaw(field.type))
    return (output, value) => {
      for (let i = 0; i < fields.length; i++) encoders[i](output, (value as AvroRecord)[fields[i].name])
    }
  }

  function compile(schema: AvroSchema): Encoder {
    if (typeof schema === 'string') {
      return PRIMITIVES[schema] ?? ((output, value) => named.get(shortName(schema))?.(output, value))
    }
    if (Array.isArray(schema)) {
      const branches = schema.map(compile)
      const [absent, present] = [schema.indexOf('null'), schema.findIndex(branch => branch !== 'null')]
      return (output, value) => {
        const index = value === null || value === undefined ? absent : present
        output.long(index)
        branches[index](output, value)
      }
    }
    const encode = complex(schema)
    if (schema.name) named.set(shortName(schema.name), encode)
    return encode
  }

  function orRaw(schema: AvroSchema): Encoder {
    const encode = compile(schema)
    return (output, value) => (value instanceof RawAvro ? output.raw(value.bytes) : encode(output, value))
  }

  return orRaw(root)
}

export function writeAvro(schema: AvroSchema, records: Iterable<unknown>, options: AvroOptions = {}): Uint8Array {
  const { codec = 'deflate', compress = AVRO_CODECS[codec], blockRecords, sizedItems } = options
  const metadata = Object.entries({ 'avro.schema': JSON.stringify(schema), 'avro.codec': codec, ...options.metadata })
  const file = new Output()
  file.raw(utf8('Obj\x01'))
  const encodeMetadata = encoderOf({ type: 'map', values: 'string' }, sizedItems)
  encodeMetadata(file, Object.fromEntries(metadata.filter(([, value]) => value !== undefined)))
  file.raw(AVRO_SYNC)

  const encode = encoderOf(schema, sizedItems)
  const block = new Output()
  let count = 0
  function endBlock(): void {
    file.long(count)
    file.sized(compress(block.take()))
    file.raw(AVRO_SYNC)
    count = 0
  }
  for (const record of records) {
    encode(block, record)
    if (++count === blockRecords || (!blockRecords && block.length >= BLOCK_BYTES)) endBlock()
  }
  if (count > 0) endBlock()
  return file.take()
}
