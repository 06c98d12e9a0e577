import { CorruptFileError } from '../../base/errors.js'
import type { Address } from '../../wasm/kernels.js'
import type { Workspace } from '../../wasm/workspace.js'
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

/** Passes over `length` bytes that the page has, and copies them to `target` unless that is 0. */
function passBytes(bytes: PageBytes, length: number, target: Address, workspace: Workspace): void {
  for (let done = 0; done < length && bytes.reach(1); ) {
    const step = Math.min(length - done, bytes.length)
    if (target !== 0) workspace.copy(target + done, bytes.start, step)
    bytes.pass(step)
    done += step
  }
}

export function plainFixed(bytes: PageBytes, { workspace }: DecodeContext, out: FixedBuffer): ValueDecoder {
  function pass(count: number, isKept: boolean): void {
    const length = count * out.width
    if (length > bytes.remaining) throw tooFewValues('PLAIN')
    passBytes(bytes, length, isKept ? out.append(count) : 0, workspace)
  }
  return { read: count => pass(count, true), skip: count => pass(count, false) }
}

export function plainBooleans({ context, start, length }: EncodedValues, out: FixedBuffer): ValueDecoder {
  return randomAccess('PLAIN', length * 8, (index, count) =>
    context.kernels.unpackBooleans(start, index, out.append(count), count),
  )
}

/**
 * Passes over `count` byte arrays, and appends their offsets. `append` says where their bytes go, if they are wanted.
 * False if the page has fewer.
 */
export function passByteArrays(
  bytes: PageBytes,
  offsets: Address,
  count: number,
  workspace: Workspace,
  append?: (length: number) => Address,
): boolean {
  const { kernels } = workspace
  const wordAt = (address: Address): number => workspace.view.getUint32(address, true)
  while (count > 0) {
    if (!bytes.reach(4)) return false
    let passed = kernels.measurePlainByteArrays(bytes.start, bytes.length, offsets, count)
    if (passed > 0) {
      const length = (wordAt(offsets + 4 * passed) - wordAt(offsets)) >>> 0
      if (append) kernels.copyPlainByteArrays(bytes.start, offsets, append(length), passed)
      bytes.pass(length + 4 * passed)
    } else {
      // A value that reaches past the bytes at hand goes a part at a time, so that a huge one is held only once.
      const length = wordAt(bytes.start)
      bytes.pass(4)
      if (length > bytes.remaining) return false
      workspace.view.setUint32(offsets + 4, wordAt(offsets) + length, true)
      passBytes(bytes, length, append?.(length) ?? 0, workspace)
      passed = 1
    }
    offsets += 4 * passed
    count -= passed
  }
  return true
}

export function plainByteArrays(
  bytes: PageBytes,
  { workspace, scratch }: DecodeContext,
  out: BytesBuffer,
): ValueDecoder {
  const append = (length: number): Address => out.appendBytes(length)
  return {
    read(count) {
      const fits = 4 * count <= bytes.remaining
      if (!fits || !passByteArrays(bytes, out.appendOffsets(count), count, workspace, append))
        throw tooFewValues('PLAIN')
    },
    skip: count =>
      inSteps(count, step => {
        if (!passByteArrays(bytes, scratch[0].reserve(4 * step + 4), step, workspace)) throw tooFewValues('PLAIN')
      }),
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
