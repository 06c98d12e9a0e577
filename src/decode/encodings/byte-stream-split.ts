import { CorruptFileError } from '../../base/errors.js'
import type { FixedBuffer } from '../value-buffers.js'
import { randomAccess } from './plain.js'
import type { EncodedValues, ValueDecoder } from './value-decoder.js'

export function byteStreamSplit({ context, start, length }: EncodedValues, out: FixedBuffer): ValueDecoder {
  const { width } = out
  if (length % width !== 0) throw new CorruptFileError(`${length} bytes do not split into ${width} byte streams`)
  const streamLength = length / width
  return randomAccess('BYTE_STREAM_SPLIT', streamLength, (index, count) =>
    context.kernels.joinByteStreams(start + index, streamLength, width, out.append(count), count),
  )
}
