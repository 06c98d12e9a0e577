import type { BytesBuffer, FixedBuffer } from '../value-buffers.js'
import { type EncodedValues, inSteps, tooFewValues, type ValueDecoder } from './value-decoder.js'

/** For encodings that can reach any of their `available` values at once. */
export function randomAccess(
  encoding: string,
  available: number,
  decode: (index: number, count: number) => void,
): ValueDecoder {
  let next = 0
  const skip = (count: number): void => {
    next += count
    if (next > available) throw tooFewValues(encoding)
  }
  return {
    skip,
    read(count) {
      skip(count)
      decode(next - count, count)
    },
  }
}

export function plainFixed({ context, start, length }: EncodedValues, out: FixedBuffer): ValueDecoder {
  const { width } = out
  return randomAccess('PLAIN', Math.floor(length / width), (index, count) =>
    context.workspace.copy(out.append(count), start + index * width, count * width),
  )
}

export function plainBooleans({ context, start, length }: EncodedValues, out: FixedBuffer): ValueDecoder {
  return randomAccess('PLAIN', length * 8, (index, count) =>
    context.kernels.unpackBooleans(start, index, out.append(count), count),
  )
}

export function plainByteArrays({ context, start, length }: EncodedValues, out: BytesBuffer): ValueDecoder {
  const { kernels, scratch } = context
  const end = start + length
  let position = start
  const pass = (offsets: number, count: number): number => {
    const bytes = kernels.measurePlainByteArrays(position, end - position, offsets, count)
    if (bytes < 0) throw tooFewValues('PLAIN')
    position += bytes + 4 * count
    return bytes
  }
  return {
    read(count) {
      if (4 * count > end - position) throw tooFewValues('PLAIN')
      const source = position
      const offsets = out.appendOffsets(count)
      kernels.copyPlainByteArrays(source, offsets, out.appendBytes(pass(offsets, count)), count)
    },
    skip: count => inSteps(count, step => pass(scratch[0].reserve(4 * step + 4), step)),
  }
}
