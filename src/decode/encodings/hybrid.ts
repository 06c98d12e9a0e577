// The uses of the RLE and bit-packing hybrid for values: booleans, dictionary indices and parquetjs's integers.

import { CorruptFileError, UnsupportedError } from '../../base/errors.js'
import type { Address } from '../../wasm/kernels.js'
import type { ByteArrayDictionary, Dictionary } from '../value-buffers.js'
import { BytesBuffer, type FixedBuffer, type ValueBuffer } from '../value-buffers.js'
import { type EncodedValues, tooFewValues, type ValueDecoder } from './value-decoder.js'

/** Booleans, or integers. The format has no such integers, but parquetjs writes them, with the bit width in the schema. */
export function rleValues(page: EncodedValues, out: FixedBuffer, bitWidth: number): ValueDecoder {
  const { context, start, length, state } = page
  const { kernels, workspace, scratch } = context
  if (bitWidth < 1 || bitWidth > 32) throw new UnsupportedError(`RLE integers of ${bitWidth} bits are not supported`)
  if (length < 4) throw tooFewValues('RLE')
  kernels.hybridOpen(state, start + 4, Math.min(workspace.view.getUint32(start, true), length - 4), bitWidth)
  return {
    read(count) {
      const target = out.append(count)
      const narrow = out.width === 8 ? scratch[0].reserve(4 * count) : target
      if (!kernels.hybridRead(state, narrow, Math.min(out.width, 4), count)) throw tooFewValues('RLE')
      if (narrow !== target) kernels.integerKeys(narrow, 4, false, target, count)
    },
    skip(count) {
      if (!kernels.hybridSkip(state, count)) throw tooFewValues('RLE')
    },
  }
}

export function dictionaryIndices(page: EncodedValues, out: ValueBuffer, dictionary: Dictionary): ValueDecoder {
  const { context, start, length, state } = page
  const { kernels, workspace, scratch } = context
  if (length < 1) throw tooFewValues('dictionary')
  const bitWidth = workspace.bytes[start]
  if (bitWidth > 32) throw new CorruptFileError(`dictionary indices cannot be ${bitWidth} bits wide`)
  kernels.hybridOpen(state, start + 1, length - 1, bitWidth)

  function check(outcome: number): void {
    if (outcome === 0) throw tooFewValues('dictionary')
    if (outcome < 0) throw new CorruptFileError(`an index points past the dictionary's ${dictionary.count} entries`)
  }

  function readIndices(target: Address, count: number): Address {
    check(kernels.hybridRead(state, target, 4, count) && (kernels.indicesBelow(target, count, dictionary.count) || -1))
    return target
  }

  return {
    read(count) {
      const target = out.appendIndices(count, dictionary)
      if (target !== undefined) readIndices(target, count)
      else if (out instanceof BytesBuffer) {
        const { values, offsets } = dictionary as ByteArrayDictionary
        out.appendGathered(values, offsets, readIndices(scratch[0].reserve(4 * count), count), count)
      } else check(kernels.readEntries(state, dictionary.values, dictionary.count, out.width, out.append(count), count))
    },
    skip: count => check(kernels.hybridSkip(state, count)),
  }
}
