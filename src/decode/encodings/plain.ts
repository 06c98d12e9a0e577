import { CorruptFileError } from '../../base/errors.js'
import type { Address } from '../../wasm/kernels.js'
import type { DecodeContext } from '../context.js'
import type { PageBytes } from '../page-stream.js'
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

export function plainFixed(bytes: PageBytes, { workspace }: DecodeContext, out: FixedBuffer): ValueDecoder {
  function pass(count: number, isKept: boolean): void {
    const length = count * out.width
    if (length > bytes.remaining) throw tooFewValues('PLAIN')
    const target = isKept ? out.append(count) : 0
    for (let done = 0; done < length && bytes.reach(1); ) {
      const step = Math.min(length - done, bytes.length)
      if (isKept) workspace.copy(target + done, bytes.start, step)
      bytes.pass(step)
      done += step
    }
  }
  return { read: count => pass(count, true), skip: count => pass(count, false) }
}

export function plainBooleans({ context, start, length }: EncodedValues, out: FixedBuffer): ValueDecoder {
  return randomAccess('PLAIN', length * 8, (index, count) =>
    context.kernels.unpackBooleans(start, index, out.append(count), count),
  )
}

export function plainByteArrays(bytes: PageBytes, context: DecodeContext, out: BytesBuffer): ValueDecoder {
  const { workspace, kernels, scratch } = context
  const wordAt = (address: Address): number => workspace.view.getUint32(address, true)

  function pass(offsets: Address, count: number, isKept: boolean): void {
    while (count > 0) {
      if (!bytes.reach(4) || !bytes.reach(4 + wordAt(bytes.start))) throw tooFewValues('PLAIN')
      const atHand = kernels.measurePlainByteArrays(bytes.start, bytes.length, offsets, count)
      const length = (wordAt(offsets + 4 * atHand) - wordAt(offsets)) >>> 0
      if (isKept) kernels.copyPlainByteArrays(bytes.start, offsets, out.appendBytes(length), atHand)
      bytes.pass(length + 4 * atHand)
      offsets += 4 * atHand
      count -= atHand
    }
  }
  return {
    read(count) {
      if (4 * count > bytes.remaining) throw tooFewValues('PLAIN')
      pass(out.appendOffsets(count), count, true)
    },
    skip: count => inSteps(count, step => pass(scratch[0].reserve(4 * step + 4), step, false)),
  }
}

export function byteStreamSplit({ context, start, length }: EncodedValues, out: FixedBuffer): ValueDecoder {
  const { width } = out
  if (length % width !== 0) throw new CorruptFileError(`${length} bytes do not split into ${width} byte streams`)
  const streamLength = length / width
  return randomAccess('BYTE_STREAM_SPLIT', streamLength, (index, count) =>
    context.kernels.joinByteStreams(start + index, streamLength, width, out.append(count), count),
  )
}
