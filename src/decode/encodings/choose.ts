import { CorruptFileError, UnsupportedError } from '../../base/errors.js'
import type { Encoding } from '../../format/metadata.js'
import type { PhysicalType } from '../../schema/parquet-types.js'
import type { DecodeContext } from '../context.js'
import type { PageBytes } from '../page-stream.js'
import type { Dictionary } from '../value-buffers.js'
import { BytesBuffer, type ValueBuffer } from '../value-buffers.js'
import { deltaBinaryPacked, deltaByteArrays, deltaLengthByteArrays, type PreviousValue } from './delta.js'
import { dictionaryIndices, rleValues } from './hybrid.js'
import { byteStreamSplit, plainBooleans, plainByteArrays, plainFixed } from './plain.js'
import type { EncodedValues, ValueDecoder } from './value-decoder.js'

/** What a chunk's pages have in common. */
export interface ChunkState {
  readonly physicalType: PhysicalType
  readonly bitLength: number | undefined
  readonly out: ValueBuffer
  readonly previous: PreviousValue
  readonly state: EncodedValues['state']
  dictionary(): Dictionary
}

/** The one place where an encoding is matched to its decoder, for both versions of page. */
export function openValues(
  encoding: Encoding,
  bytes: PageBytes,
  context: DecodeContext,
  chunk: ChunkState,
): ValueDecoder {
  const { physicalType: type, out, state } = chunk
  const page: EncodedValues = { context, start: bytes.start, length: bytes.length, state }
  const isVariable = out instanceof BytesBuffer
  switch (encoding) {
    case 'PLAIN':
      if (isVariable) return plainByteArrays(bytes, context, out)
      return type === 'BOOLEAN' ? plainBooleans(page, out) : plainFixed(bytes, context, out)
    case 'PLAIN_DICTIONARY':
    case 'RLE_DICTIONARY':
      return dictionaryIndices(page, out, chunk.dictionary())
    case 'RLE':
      if (!isVariable && type === 'BOOLEAN') return rleValues(page, out, 1)
      if (!isVariable && chunk.bitLength) return rleValues(page, out, chunk.bitLength)
      break
    case 'DELTA_BINARY_PACKED':
      if (!isVariable && (type === 'INT32' || type === 'INT64')) return deltaBinaryPacked(page, out)
      break
    case 'DELTA_LENGTH_BYTE_ARRAY':
      if (isVariable) return deltaLengthByteArrays(page, out)
      break
    case 'DELTA_BYTE_ARRAY':
      if (isVariable || type === 'FIXED_LEN_BYTE_ARRAY') return deltaByteArrays(page, out, chunk.previous)
      break
    case 'BYTE_STREAM_SPLIT':
      if (!isVariable && type !== 'BOOLEAN') return byteStreamSplit(page, out)
      break
    case 'BIT_PACKED':
      break
    default:
      throw new UnsupportedError(`the encoding ${encoding} is not supported`)
  }
  throw new CorruptFileError(`${type} values cannot be encoded as ${encoding}`)
}
