import type { Region } from '../../wasm/arena.js'
import { type Address, DECODER_STATE_BYTES } from '../../wasm/kernels.js'
import type { DecodeContext } from '../context.js'
import { BytesBuffer, type FixedBuffer, type ValueBuffer } from '../value-buffers.js'
import { type EncodedValues, inSteps, tooFewValues, type ValueDecoder } from './value-decoder.js'

/** A DELTA_BINARY_PACKED sequence, which the other two delta encodings use for lengths. */
class DeltaIntegers {
  readonly #context: DecodeContext
  readonly #state: Address
  readonly #encoding: string

  constructor({ context, start, length, state }: EncodedValues, encoding: string) {
    if (!context.kernels.deltaOpen(state, start, length)) throw tooFewValues(encoding)
    this.#context = context
    this.#state = state
    this.#encoding = encoding
  }

  read(target: Address, width: number, count: number): Address {
    if (!this.#context.kernels.deltaRead(this.#state, target, width, count)) throw tooFewValues(this.#encoding)
    return target
  }

  /** What follows the sequence in its page, with the next decoder's state. */
  after(page: EncodedValues): EncodedValues {
    const start = this.#context.kernels.deltaEnd(this.#state) >>> 0
    if (start === 0) throw tooFewValues(this.#encoding)
    return { ...page, start, length: page.start + page.length - start, state: page.state + DECODER_STATE_BYTES }
  }
}

/** Lengths, and then all the bytes. */
class LengthsThenBytes {
  readonly #context: DecodeContext
  readonly #lengths: DeltaIntegers
  readonly #encoding: string
  readonly #end: Address
  #position: Address

  constructor(page: EncodedValues, encoding: string) {
    this.#context = page.context
    this.#lengths = new DeltaIntegers(page, encoding)
    this.#encoding = encoding
    this.#position = this.#lengths.after(page).start
    this.#end = page.start + page.length
  }

  /** Passes `count` values. Appends their offsets at `offsets`, and leaves their lengths in the first scratch region. */
  next(offsets: Address, count: number): { lengths: Address; bytes: Address; byteLength: number } {
    const { kernels, scratch } = this.#context
    const lengths = this.#lengths.read(scratch[0].reserve(4 * count), 4, count)
    const byteLength = kernels.sumLengths(lengths, offsets, count)
    const bytes = this.#position
    if (byteLength < 0 || byteLength > this.#end - bytes) throw tooFewValues(this.#encoding)
    this.#position += byteLength
    return { lengths, bytes, byteLength }
  }
}

export function deltaBinaryPacked(page: EncodedValues, out: FixedBuffer): ValueDecoder {
  const integers = new DeltaIntegers(page, 'DELTA_BINARY_PACKED')
  const [discard] = page.context.scratch
  return {
    read: count => void integers.read(out.append(count), out.width, count),
    skip: count => inSteps(count, step => integers.read(discard.reserve(out.width * step), out.width, step)),
  }
}

export function deltaLengthByteArrays(page: EncodedValues, out: BytesBuffer): ValueDecoder {
  const values = new LengthsThenBytes(page, 'DELTA_LENGTH_BYTE_ARRAY')
  const { workspace, scratch } = page.context
  return {
    read(count) {
      const { bytes, byteLength } = values.next(out.appendOffsets(count), count)
      workspace.copy(out.appendBytes(byteLength), bytes, byteLength)
    },
    skip: count => inSteps(count, step => values.next(scratch[1].reserve(4 * step + 4), step)),
  }
}

/** The last DELTA_BYTE_ARRAY value decoded, from which the next takes its prefix. */
export interface PreviousValue {
  readonly region: Region
  length: number
}

export function deltaByteArrays(page: EncodedValues, out: ValueBuffer, previous: PreviousValue): ValueDecoder {
  const encoding = 'DELTA_BYTE_ARRAY'
  const { kernels, workspace, scratch } = page.context
  const prefixes = new DeltaIntegers(page, encoding)
  const suffixes = new LengthsThenBytes(prefixes.after(page), encoding)
  const fixedLength = out instanceof BytesBuffer ? 0 : out.width

  function decode(count: number, keep: boolean): void {
    const offsets = keep && out instanceof BytesBuffer ? out.appendOffsets(count) : scratch[2].reserve(4 * count + 4)
    const prefixLengths = prefixes.read(scratch[1].reserve(4 * count), 4, count)
    const suffix = suffixes.next(offsets, count)
    const byteLength = kernels.sumPrefixed(prefixLengths, suffix.lengths, previous.length, fixedLength, offsets, count)
    if (byteLength < 0) throw tooFewValues(encoding)

    const building = previous.region.reserve(previous.length + suffix.byteLength, previous.length)
    const target = !keep ? 0 : out instanceof BytesBuffer ? out.appendBytes(byteLength) : out.append(count)
    kernels.joinPrefixes(prefixLengths, suffix.lengths, suffix.bytes, building, target, count)
    const last = 4 * (count - 1)
    previous.length =
      workspace.view.getInt32(prefixLengths + last, true) + workspace.view.getInt32(suffix.lengths + last, true)
  }

  return {
    read: count => inSteps(count, step => decode(step, true)),
    skip: count => inSteps(count, step => decode(step, false)),
  }
}
