// Bytes to text. Even a last piece is streamed, since Node 20 otherwise takes Windows-1252 for Latin-1.

import { pipeline } from 'node:stream'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { createGunzip } from 'node:zlib'
import { analyse, type Match } from 'chardet'
import {
  CorruptFileError,
  type ErrorPlace,
  InvalidArgumentError,
  locate,
  MarquetError,
  messageOf,
} from '../base/errors.js'
import { readExactly } from '../io/byte-source.js'
import type { ImportOptions, TextInput } from './options.js'

/** Few enough requests for a remote file. */
const READ_BYTES = 4 << 20
/** Little enough that the rows made of it die young. */
const CHUNK_BYTES = 64 << 10

const read = ({ name, source }: TextInput, offset: number, length: number): Promise<Uint8Array> =>
  readExactly(source, offset, length).catch(error => Promise.reject(locate(error, { file: name })))

async function* storedChunks(input: TextInput, options: ImportOptions): AsyncGenerator<Uint8Array> {
  const { source } = input
  for (let offset = 0; offset < source.size; offset += READ_BYTES) {
    const length = Math.min(READ_BYTES, source.size - offset)
    const bytes = await read(input, offset, length)
    for (let start = 0; start < length; start += CHUNK_BYTES) {
      // Reads may block, and Ctrl-C is heard only between turns of the event loop.
      await nextTurn()
      options.onBytes?.(Math.min(CHUNK_BYTES, length - start))
      yield bytes.subarray(start, start + CHUNK_BYTES)
    }
  }
}

export async function* chunksOf(input: TextInput, options: ImportOptions): AsyncGenerator<Uint8Array> {
  const magic = await read(input, 0, Math.min(2, input.source.size))
  const stored = storedChunks(input, options)
  if (magic[0] !== 0x1f || magic[1] !== 0x8b) return yield* stored
  try {
    // A failure reaches the loop through the last stream.
    yield* pipeline(stored, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
  } catch (cause) {
    if (cause instanceof MarquetError) throw cause
    throw new CorruptFileError(`its gzip data is damaged: ${messageOf(cause)}`, { file: input.name, cause })
  }
}

const STREAM = { stream: true }
/** Enough for a byte-order mark or the zeros of UTF-16, and too few for other text to pass for UTF-8 against `--encoding`. */
const HEAD_BYTES = 6
const ADVICE =
  "give --encoding windows-1252 for Excel's CSV in Western languages, or another such as windows-1250, shift_jis or utf-16le"

const OTHER_FORMATS = [
  ['PAR1\x15', 'it is Parquet, not text: give --from parquet'],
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

const notText = (encoding: string, place: ErrorPlace): CorruptFileError =>
  new CorruptFileError(`the text is not ${encoding.toUpperCase()}; ${ADVICE}`, place)

async function lineOfInvalidText(input: TextInput, encoding: string): Promise<number> {
  const decoder = new TextDecoder(encoding)
  let line = 1
  for await (const chunk of chunksOf(input, {})) {
    const [valid, ...rest] = decoder.decode(chunk, STREAM).split('\ufffd', 2)
    line += valid.split(valid.includes('\n') ? '\n' : '\r').length - 1
    if (rest.length > 0) break
  }
  return line
}

function decoderFor(head: Uint8Array, file: string, given: string | undefined): TextDecoder {
  const start = String.fromCharCode(...head)
  const other = OTHER_FORMATS.find(([magic]) => start.startsWith(magic))
  if (other) throw new InvalidArgumentError(other[1], { file })
  return new TextDecoder(encodingOf(head, given), { fatal: true })
}

/** An input's text, a piece at a time and without a byte-order mark. Bytes that its encoding does not allow are an error. */
export async function* textOf(input: TextInput, options: ImportOptions): AsyncGenerator<string> {
  const file = input.name
  let decoder: TextDecoder | undefined

  async function decode(decoder: TextDecoder, bytes?: Uint8Array): Promise<string> {
    try {
      return bytes ? decoder.decode(bytes, STREAM) : decoder.decode()
    } catch {
      throw notText(decoder.encoding, { file, line: await lineOfInvalidText(input, decoder.encoding) })
    }
  }

  for await (const chunk of chunksOf(input, options)) {
    const isFirst = !decoder
    decoder ??= decoderFor(chunk.subarray(0, HEAD_BYTES), file, options.encoding)
    const text = await decode(decoder, chunk)
    // Zeros are valid in every encoding, but no column's name has one.
    if (isFirst && !options.encoding && /^[^\r\n]*[\r\n]?\0/.test(text))
      throw notText(decoder.encoding, { file, line: 1 })
    yield text
  }
  if (decoder) yield await decode(decoder)
}
