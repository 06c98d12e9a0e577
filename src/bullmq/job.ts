// What the submitter and the workers put in a job.

import { Deserializer, Serializer } from 'node:v8'
import type { ErrorPlace } from '../base/errors.js'
import { InvalidArgumentError, LimitExceededError, messageOf } from '../base/errors.js'
import type { ScanTask } from '../scan/portable/format.js'
import type { ScanStats } from '../scan/stats.js'
import type { PackedError } from '../scan/threads/packed-error.js'
import type { VectorBatch } from '../vector/vector.js'

export const JOB_NAME = 'marquet'

/** Redis takes 512 MB, and so does a string; base64 adds a third. */
export const MAX_RESULT_BYTES = 256 << 20

/** What is wanted of a task. */
export type Work =
  | { readonly kind: 'partial' | 'batches' }
  /** `input` is as `pack` gives it. */
  | { readonly kind: 'function'; readonly name: string; readonly input: string }

export interface Outcome {
  /** A partial as it is, and anything else as `pack` gives it. */
  readonly result: unknown
  readonly stats: ScanStats
}

/**
 * A worker adds its outcome here. BullMQ would copy a return value into the queue's events, which outlive the job and go
 * to every listener.
 */
export interface JobData {
  readonly task: ScanTask
  readonly work: Work
  readonly outcome?: Outcome
  readonly error?: PackedError
}

/** Vectors are no stored format, so both ends must be of one release. */
export interface SentBatches {
  readonly release: string
  readonly batches: readonly (VectorBatch & { readonly origin: ErrorPlace })[]
}

export const tooLarge = (what: string): LimitExceededError =>
  new LimitExceededError(`${what} takes more than the ${MAX_RESULT_BYTES} bytes that a job may hold; lower targetBytes`)

/** Takes what `structuredClone` takes. */
export function pack(what: string, value: unknown): string {
  const serializer = new Serializer()
  serializer.writeHeader()
  try {
    serializer.writeValue(value)
  } catch (cause) {
    throw new InvalidArgumentError(`${what} cannot be sent to another process: ${messageOf(cause)}`, { cause })
  }
  const bytes = serializer.releaseBuffer()
  if (bytes.length > MAX_RESULT_BYTES) throw tooLarge(what)
  return bytes.toString('base64')
}

export function unpack(text: string): unknown {
  const deserializer = new Deserializer(Buffer.from(text, 'base64'))
  deserializer.readHeader()
  return deserializer.readValue()
}
