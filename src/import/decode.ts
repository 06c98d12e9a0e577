// Bytes to text. Even a last piece is streamed, since Node 20 otherwise takes Windows-1252 for Latin-1.

import { isAscii } from 'node:buffer'
import { CorruptFileError, InvalidArgumentError } from '../base/errors.js'
import { chunksOf } from './bytes.js'
import type { ImportOptions, TextInput } from './options.js'

const STREAM = { stream: true }

const OTHER_FORMATS = [
  ['PAR1\x15', 'it is Parquet, not text: give --from parquet'],
  ['PK\x03\x04', 'it is a ZIP archive or a workbook, not text: unpack it, or save it as CSV'],
  ['\xd0\xcf\x11\xe0', 'it is an Excel workbook, not text: save it as CSV'],
  ['\xff\xfe\0\0', 'it is UTF-32: save it as UTF-8'],
]

/** What a byte-order mark says, or the zeros that UTF-16 has beside each ASCII character. */
function evidentEncoding(head: string): string | undefined {
  if (head.startsWith('\xef\xbb\xbf')) return 'utf-8'
  if (/^(\xff\xfe|[^\0]\0[^\0]\0)/.test(head)) return 'utf-16le'
  return /^(\xfe\xff|\0[^\0]\0[^\0])/.test(head) ? 'utf-16be' : undefined
}

/** Western text has its accents one or two at a time, and they hardly ever happen to be UTF-8. */
function looksWestern(bytes: Buffer, isLast: boolean): boolean {
  const text = new TextDecoder().decode(bytes, { stream: !isLast })
  return text.includes('\ufffd') && !/\ufffd{4}|[\u0080-\ufffc]/.test(text) && !bytes.includes('\ufffd')
}

async function invalidText(input: TextInput, encoding: string): Promise<CorruptFileError> {
  const decoder = new TextDecoder(encoding)
  let line = 1
  for await (const chunk of chunksOf(input, {})) {
    const [valid, ...rest] = decoder.decode(chunk, STREAM).split('\ufffd', 2)
    line += valid.split(valid.includes('\n') ? '\n' : '\r').length - 1
    if (rest.length > 0) break
  }
  const advice = 'name its encoding with --encoding, such as windows-1252, windows-1251 or shift_jis'
  return new CorruptFileError(`the text is not ${encoding.toUpperCase()}; ${advice}`, { file: input.name, line })
}

/** An input's text, a piece at a time and without a byte-order mark. */
export async function* textOf(input: TextInput, options: ImportOptions): AsyncGenerator<string> {
  const place = { file: input.name }
  let decoder: TextDecoder | undefined
  let held: Buffer | undefined
  let isFirst = true

  async function decode(encoding: string, bytes?: Uint8Array): Promise<string> {
    decoder ??= new TextDecoder(encoding, { fatal: true })
    try {
      return bytes ? decoder.decode(bytes, STREAM) : decoder.decode()
    } catch {
      throw await invalidText(input, decoder.encoding)
    }
  }

  function guess(bytes: Buffer, isLast: boolean): string {
    if (!looksWestern(bytes, isLast)) return 'utf-8'
    options.onNote?.('it is not UTF-8, and is read as Windows-1252; --encoding names another', place)
    return 'windows-1252'
  }

  let { encoding } = options
  for await (const chunk of chunksOf(input, options)) {
    if (isFirst) {
      const head = Buffer.from(chunk.subarray(0, 8)).toString('latin1')
      const other = OTHER_FORMATS.find(([magic]) => head.startsWith(magic))
      if (other) throw new InvalidArgumentError(other[1], place)
      encoding = evidentEncoding(head) ?? encoding
      isFirst = false
    }
    if (encoding) yield await decode(encoding, chunk)
    else if (held) {
      const bytes = Buffer.concat([held, chunk])
      held = undefined
      encoding = guess(bytes, false)
      yield await decode(encoding, bytes)
    } else if (isAscii(chunk)) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).toString('latin1')
    // The first character that tells encodings apart may end in the next chunk.
    else held = Buffer.from(chunk)
  }
  if (held) {
    encoding = guess(held, true)
    yield await decode(encoding, held)
  }
  if (encoding) yield await decode(encoding)
}
