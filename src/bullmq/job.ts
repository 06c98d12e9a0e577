// What the submitter and the workers put in a job.

import { DefaultSerializer, Deserializer, Serializer } from 'node:v8'
import { bytesOf } from '../base/bytes.js'
import type { ErrorPlace } from '../base/errors.js'
import { InvalidArgumentError, LimitExceededError, messageOf } from '../base/errors.js'
import type { ScanStats } from '../scan/stats.js'
import type { ScanTask } from '../scan/stored/format.js'
import type { PackedError } from '../threads/packed-error.js'
import { Batch } from '../vector/batch.js'
import { Column } from '../vector/column.js'
import type { VectorBatch } from '../vector/vector.js'

export const JOB_NAME = 'marquet'

/** The largest packed value. Redis and strings both stop at 512 MB, and base64 adds a third. */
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

function serialize(serializer: Serializer, value: unknown): Buffer {
  serializer.writeHeader()
  serializer.writeValue(value)
  return serializer.releaseBuffer()
}

function deserialize(deserializer: Deserializer): unknown {
  deserializer.readHeader()
  return deserializer.readValue()
}

/** A view of the same type, over a buffer that holds nothing else. A `Buffer` becomes a `Uint8Array`, as in any clone. */
function trimmed(view: ArrayBufferView): ArrayBufferView {
  const types = globalThis as unknown as Record<string, new (buffer: ArrayBuffer) => ArrayBufferView>
  return new types[(view as Uint8Array)[Symbol.toStringTag]](bytesOf(view).slice().buffer)
}

/**
 * V8 writes a view with the whole buffer behind it, which for a small `Buffer` is a pool of other data of the process. So
 * a first pass, in which Node hands each view to a hook, makes a clone with trimmed views.
 */
function serializeTrimmed(value: unknown): Buffer {
  const views: ArrayBufferView[] = []
  const serializer = Object.assign(new DefaultSerializer(), {
    _writeHostObject(object: object): void {
      if (!ArrayBuffer.isView(object)) throw new Error(`${object.constructor.name} could not be cloned.`)
      serializer.writeUint32(views.push(trimmed(object)) - 1)
    },
  })
  const bytes = serialize(serializer, value)
  if (views.length === 0) return bytes
  const deserializer = new Deserializer(bytes)
  const clone = deserialize(Object.assign(deserializer, { _readHostObject: () => views[deserializer.readUint32()] }))
  return serialize(new Serializer(), clone)
}

/** A clone of a `Batch` or a `Column` would lack its values, which are private. */
function refuseBatches(value: unknown): void {
  const reached = new Set([value])
  for (const member of reached) {
    if (member instanceof Batch || member instanceof Column)
      throw new Error('a Batch or a Column would lose its values; give its rows or an array instead')
    if (typeof member !== 'object' || member === null || ArrayBuffer.isView(member)) continue
    const inner = member instanceof Map || member instanceof Set ? [...member] : Object.values(member)
    for (const item of inner) if (typeof item === 'object') reached.add(item)
  }
}

/** Takes what `structuredClone` takes, and of a view only the bytes that it shows. */
export function pack(what: string, value: unknown): string {
  let bytes: Buffer
  try {
    refuseBatches(value)
    bytes = serializeTrimmed(value)
  } catch (cause) {
    throw new InvalidArgumentError(`${what} cannot be sent to another process: ${messageOf(cause)}`, { cause })
  }
  if (bytes.length > MAX_RESULT_BYTES) throw tooLarge(what)
  return bytes.toString('base64')
}

export const unpack = (text: string): unknown => deserialize(new Deserializer(Buffer.from(text, 'base64')))
