import { CorruptFileError } from '../../base/errors.js'
import type { Address } from '../../wasm/kernels.js'
import type { DecodeContext } from '../context.js'

/** Decodes one page's values, in order, into its leaf's buffer. */
export interface ValueDecoder {
  read(count: number): void
  skip(count: number): void
}

/** A page's encoded values. */
export interface EncodedValues {
  readonly context: DecodeContext
  readonly start: Address
  readonly length: number
  /** Room for two kernel decoders' states. */
  readonly state: Address
}

const STEP = 4096

/** Does work that needs scratch memory for each value in steps, which keeps that memory small and in the cache. */
export function inSteps(count: number, work: (step: number) => void): void {
  for (let done = 0; done < count; done += STEP) work(Math.min(STEP, count - done))
}

export function tooFewValues(encoding: string): CorruptFileError {
  return new CorruptFileError(`the page's ${encoding} values are damaged, or fewer than its levels call for`)
}
