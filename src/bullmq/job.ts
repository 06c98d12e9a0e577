// What the submitter and the workers put in a job.

import { DefaultSerializer, Deserializer, Serializer } from 'node:v8'
import { bytesOf } from '../base/bytes.js'
import type { ErrorPlace } from '../base/errors.js'
import { InvalidArgumentError, LimitExceededError, messageOf } from '../base/errors.js'
import type { ScanStats } from '../scan/stats.js'
import type { ScanTask } from '../scan/stored/format.js'
import type { PackedError } from '../threads/packed-error.js'
import type { FractionDigits } from '../time/iso.js'
import { Timestamp } from '../time/timestamp.js'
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

function serialize(value: unknown): Buffer {
  const serializer = new Serializer()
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

/** A `Timestamp` is cloned as its bare fields. This member marks them, and holds the digits that it shows. */
const TIMESTAMP_MARK = 'marquetTimestampDigits'
type SentTimestamp = Pick<Timestamp, 'epochSeconds' | 'nanos' | 'isUtc'> & { [TIMESTAMP_MARK]: FractionDigits }

const digitsOf = (timestamp: Timestamp): FractionDigits =>
  timestamp.toString().replace(/^.*\.|Z$/g, '').length as FractionDigits

/**
 * V8 writes a view with the whole buffer behind it, which for a small `Buffer` is a pool of other data of the process. So
 * a first pass, in which Node hands each view to a hook, makes a clone with trimmed views. Its timestamps are then marked.
 */
function serializeClone(value: unknown, timestamps: readonly Timestamp[]): Buffer {
  const views: ArrayBufferView[] = []
  const serializer = Object.assign(new DefaultSerializer(), {
    _writeHostObject(object: object): void {
      if (!ArrayBuffer.isView(object)) throw new Error(`${object.constructor.name} could not be cloned.`)
      serializer.writeUint32(views.push(trimmed(object)) - 1)
    },
  })
  serializer.writeHeader()
  serializer.writeValue(value)
  if (views.length === 0 && timestamps.length === 0) return serializer.releaseBuffer()
  // These are written as references into the value, and so are read back as the clone's own.
  serializer.writeValue(timestamps)
  const deserializer = new Deserializer(serializer.releaseBuffer())
  const clone = deserialize(Object.assign(deserializer, { _readHostObject: () => views[deserializer.readUint32()] }))
  for (const [i, sent] of (deserializer.readValue() as SentTimestamp[]).entries())
    sent[TIMESTAMP_MARK] = digitsOf(timestamps[i])
  return serialize(clone)
}

/** Each object that a value holds at any depth, and the value itself. Views are left out. */
function objectsIn(value: unknown): object[] {
  const isWanted = (item: unknown): item is object =>
    typeof item === 'object' && item !== null && !ArrayBuffer.isView(item)
  const reached = new Set([value].filter(isWanted))
  for (const holder of reached) {
    const members = holder instanceof Map || holder instanceof Set ? [...holder] : Object.values(holder)
    for (const member of members) if (isWanted(member)) reached.add(member)
  }
  return [...reached]
}

/** Puts a `Timestamp` in the place of each marked object. */
function withTimestamps(value: unknown): unknown {
  const objects = objectsIn(value)
  const timestamps = new Map<unknown, Timestamp>()
  for (const sent of objects.filter(object => TIMESTAMP_MARK in object) as SentTimestamp[])
    timestamps.set(sent, new Timestamp(sent.epochSeconds, sent.nanos, sent.isUtc, sent[TIMESTAMP_MARK]))
  const restored = (member: unknown): unknown => timestamps.get(member) ?? member
  for (const holder of objects) {
    if (holder instanceof Map || holder instanceof Set) {
      const entries = [...holder.entries()]
      holder.clear()
      for (const [key, member] of entries)
        holder instanceof Map ? holder.set(restored(key), restored(member)) : holder.add(restored(member))
    } else {
      for (const [key, member] of Object.entries(holder))
        if (timestamps.has(member)) Reflect.set(holder, key, restored(member))
    }
  }
  return restored(value)
}

/** Takes what `structuredClone` takes. It keeps a `Timestamp`, and of a view only the bytes that it shows. */
export function pack(what: string, value: unknown): string {
  let bytes: Buffer
  try {
    const objects = objectsIn(value)
    // Their values are private, so a clone would lack them.
    if (objects.some(object => object instanceof Batch || object instanceof Column))
      throw new Error('a Batch or a Column would lose its values; give its rows or an array instead')
    const timestamps = objects.filter(object => object instanceof Timestamp)
    bytes = serializeClone(value, timestamps)
  } catch (cause) {
    throw new InvalidArgumentError(`${what} cannot be sent to another process: ${messageOf(cause)}`, { cause })
  }
  if (bytes.length > MAX_RESULT_BYTES) throw tooLarge(what)
  return bytes.toString('base64')
}

export function unpack(text: string): unknown {
  const bytes = Buffer.from(text, 'base64')
  const value = deserialize(new Deserializer(bytes))
  return bytes.includes(TIMESTAMP_MARK) ? withTimestamps(value) : value
}
