// An input's bytes as UTF-8. Even a last piece is streamed, since Node 20 otherwise takes Windows-1252 for Latin-1.

import { analyse, type Match } from 'chardet'
import {
  CorruptFileError,
  type ErrorPlace,
  InvalidArgumentError,
  locate,
  MarquetError,
  messageOf,
} from '../base/errors.js'
import { pace } from '../base/pace.js'
import { type FileIdentity, readExactly } from '../io/byte-source.js'
import { type ImportOptions, setting, type TextInput, type Wording } from './options.js'
import { gunzipped, readLocal } from './runtime.js'
import { ENCODER } from './splitter.js'

type ReadOptions = Pick<ImportOptions, 'encoding' | 'signal' | 'onBytes'> & Wording

/** Few enough requests for a remote file. */
export const READ_BYTES = 4 << 20
/** What is inflated or decoded at a time. */
const CHUNK_BYTES = 256 << 10

export const readStored = (
  { name, source }: TextInput,
  offset: number,
  length: number,
  signal: AbortSignal | undefined,
): Promise<Uint8Array> =>
  readExactly(source, offset, length, signal).catch(error => Promise.reject(locate(error, { file: name })))

async function* storedChunks(input: TextInput, options: ReadOptions): AsyncGenerator<Uint8Array> {
  const { source } = input
  for (let offset = 0; offset < source.size; offset += READ_BYTES) {
    const length = Math.min(READ_BYTES, source.size - offset)
    const bytes = await readStored(input, offset, length, options.signal)
    for (let start = 0; start < length; start += CHUNK_BYTES) {
      options.onBytes?.(Math.min(CHUNK_BYTES, length - start))
      yield bytes.subarray(start, start + CHUNK_BYTES)
    }
  }
}

const headOf = (input: TextInput, { signal }: ReadOptions): Promise<Uint8Array> =>
  readStored(input, 0, Math.min(HEAD_BYTES, input.source.size), signal)

const isGzip = (head: Uint8Array): boolean => head[0] === 0x1f && head[1] === 0x8b

async function* chunksOf(input: TextInput, head: Uint8Array, options: ReadOptions): AsyncGenerator<Uint8Array> {
  const stored = storedChunks(input, options)
  if (!isGzip(head)) return yield* stored
  try {
    yield* gunzipped(stored, CHUNK_BYTES)
  } catch (cause) {
    options.signal?.throwIfAborted()
    if (cause instanceof MarquetError) throw cause
    throw new CorruptFileError(`its gzip data is damaged: ${messageOf(cause)}`, { file: input.name, cause })
  }
}

const STREAM = { stream: true }
/** Enough for a byte-order mark or the zeros of UTF-16, and too few for other text to pass for UTF-8 against `--encoding`. */
const HEAD_BYTES = 6

const OTHER_FORMATS = [
  ['PK\x03\x04', 'it is a ZIP archive or a workbook, not text: unpack it, or save it as CSV'],
  ['\xd0\xcf\x11\xe0', 'it is an Excel workbook, not text: save it as CSV'],
  ['\xff\xfe\0\0', 'it is UTF-32: save it as UTF-8'],
]

/**
 * Only the detector's Unicode answers are taken. A table has too little prose for its statistics, which mistake one code page
 * for another, and those would decode without an error.
 */
function encodingOf(head: Uint8Array, given = 'utf-8'): string {
  const isEvident = ({ name, confidence }: Match): boolean =>
    name.startsWith('UTF-16') || (name === 'UTF-8' && confidence === 100)
  return analyse(head).find(isEvident)?.name ?? given
}

export function notText(encoding: string, wording: Wording, place: ErrorPlace): CorruptFileError {
  const usual = `${setting(wording, 'encoding', 'windows-1252')} for Excel's CSV in Western languages`
  const advice = `give ${usual}, or another such as windows-1250, shift_jis or utf-16le`
  return new CorruptFileError(`the text is not ${encoding.toUpperCase()}; ${advice}`, place)
}

/** Undefined for bytes that the encoding does not allow. Without any, the text ends. */
function decoded(decoder: TextDecoder, bytes?: Uint8Array): string | undefined {
  try {
    return bytes ? decoder.decode(bytes, STREAM) : decoder.decode()
  } catch {
    return undefined
  }
}

const lineBreaksIn = (text: string): number => text.split(text.includes('\n') ? '\n' : '\r').length - 1

/** Reads the input again to name the line. A U+FFFD does not show the place, since valid text may have one. */
export async function invalidText(input: TextInput, encoding: string, options: ReadOptions): Promise<CorruptFileError> {
  const { signal } = options
  const [ahead, behind] = [0, 1].map(() => new TextDecoder(encoding, { fatal: true }))
  let line = 1
  for await (const chunk of chunksOf(input, await headOf(input, options), { signal })) {
    await pace(signal)
    // Only the chunk that fails is decoded a byte at a time.
    const step = decoded(ahead, chunk) === undefined ? 1 : chunk.length
    let valid = ''
    for (let start = 0; start < chunk.length; start += step) {
      const text = decoded(behind, chunk.subarray(start, start + step))
      if (text === undefined) return notText(encoding, options, { file: input.name, line: line + lineBreaksIn(valid) })
      valid += text
    }
    line += lineBreaksIn(valid)
  }
  return notText(encoding, options, { file: input.name, line })
}

function decoderFor(head: Uint8Array, file: string, { encoding, namesFlags }: ReadOptions): TextDecoder {
  const start = String.fromCharCode(...head)
  if (start.startsWith('PAR1\x15'))
    throw new InvalidArgumentError(
      `it is Parquet, not text: ${namesFlags ? 'give --from parquet' : 'read it with open'}`,
      { file },
    )
  const other = OTHER_FORMATS.find(([magic]) => start.startsWith(magic))
  if (other) throw new InvalidArgumentError(other[1], { file })
  return new TextDecoder(encodingOf(head, encoding), { fatal: true })
}

const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf]

/** UTF-8 passes unchecked. Bytes that another encoding does not allow are an error. */
async function* inUtf8(
  input: TextInput,
  decoder: TextDecoder,
  first: Uint8Array,
  rest: AsyncIterable<Uint8Array>,
  options: ReadOptions,
): AsyncGenerator<Uint8Array> {
  async function decode(bytes?: Uint8Array): Promise<Uint8Array> {
    const text = decoded(decoder, bytes)
    if (text === undefined) throw await invalidText(input, decoder.encoding, options)
    return ENCODER.encode(text)
  }

  if (decoder.encoding === 'utf-8') {
    yield first.subarray(markLengthOf(first))
    return yield* rest
  }
  yield await decode(first)
  for await (const chunk of rest) yield await decode(chunk)
  yield await decode()
}

const markLengthOf = (head: Uint8Array): number =>
  BYTE_ORDER_MARK.every((byte, i) => head[i] === byte) ? BYTE_ORDER_MARK.length : 0

/** An input's text in UTF-8, without a byte-order mark. */
export interface TextStream {
  /** The input's own. If that is UTF-8, whoever reads has to check the bytes. */
  readonly encoding: string
  /** Present where the text is the file's own bytes, from this offset on, so that any part can be read by itself. */
  readonly textStart?: number
  /** Gives the number of bytes, which is less than there is room for only at the end. */
  readInto(target: Uint8Array): Promise<number>
  skip(length: number): Promise<unknown>
}

function localStream(file: FileIdentity, textStart: number, { onBytes, signal }: ReadOptions): TextStream {
  let offset = textStart
  async function readInto(target: Uint8Array): Promise<number> {
    await pace(signal)
    const length = Math.min(target.length, file.size - offset)
    readLocal(file, offset, target.subarray(0, length))
    onBytes?.(offset === textStart ? textStart + length : length)
    offset += length
    return length
  }
  return { encoding: 'utf-8', textStart, readInto, skip: async length => (offset += length) }
}

function chunkStream(encoding: string, chunks: AsyncIterator<Uint8Array>, { signal }: ReadOptions): TextStream {
  let chunk: Uint8Array = new Uint8Array(0)
  async function advance(length: number, target?: Uint8Array): Promise<number> {
    for (let filled = 0; ; ) {
      const part = chunk.subarray(0, length - filled)
      target?.set(part, filled)
      filled += part.length
      chunk = chunk.subarray(part.length)
      if (filled === length) return filled
      await pace(signal)
      const next = await chunks.next()
      if (next.done) return filled
      chunk = next.value
    }
  }
  return { encoding, readInto: target => advance(target.length, target), skip: advance }
}

export async function openText(input: TextInput, options: ReadOptions): Promise<TextStream> {
  const { name, source } = input
  const head = await headOf(input, options)
  const isPlain = !isGzip(head) && decoderFor(head, name, options).encoding === 'utf-8'
  if (isPlain && source.localFile) return localStream(source.localFile, markLengthOf(head), options)
  const chunks = chunksOf(input, head, options)
  const first: Uint8Array = (await chunks.next()).value ?? new Uint8Array(0)
  const decoder = decoderFor(first.subarray(0, HEAD_BYTES), name, options)
  const stream = chunkStream(decoder.encoding, inUtf8(input, decoder, first, chunks, options), options)
  return isPlain ? { ...stream, textStart: markLengthOf(head) } : stream
}
