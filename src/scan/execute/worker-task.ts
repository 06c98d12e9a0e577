// A task on a worker, and its results on their way back. Buffers move without a copy, and each dictionary is sent once.

import type { KeyName } from '../../crypto/keyring.js'
import type { ByteSource, FileIdentity } from '../../io/byte-source.js'
import { type Output, spareBuffers, type WorkerFunction } from '../../threads/serve.js'
import { type BytesVector, buffersOf, byteSize, type DictionaryVector, type Vector } from '../../vector/vector.js'
import type { Access, Task, TaskResult } from '../task.js'
import { runPipeline } from './pipeline.js'

export interface TaskOrder {
  readonly task: Task
  readonly sourceSize: number
  /** Absent where the worker must ask for the bytes. */
  readonly localFile?: FileIdentity
  /** Whether the caller gives buffers back. */
  readonly recycles: boolean
}

/** What a task has done since its last message. */
interface Usage {
  bytes: number
  pages: number
}

export interface TaskQuestion {
  readonly wanted:
    | { readonly offset: number; readonly length: number }
    | { readonly keyTable: number }
    | { readonly key: KeyName }
  readonly usage: Usage
}

export interface PackedResult {
  /** Its dictionary vectors hold, in place of a dictionary, that one's position among those sent so far. */
  readonly result?: TaskResult
  readonly newDictionaries: readonly BytesVector[]
  readonly usage: Usage
  /** How many batches have been read since the last. */
  readonly batches: number
}

/** Even a result without rows takes some memory while it waits. */
const OVERHEAD_BYTES = 1024
/** Each message takes a core from a worker, so results without data are joined for this long. */
const PROGRESS_MS = 3

export const resultBytes = (vectors: readonly Vector[]): number =>
  vectors.reduce((sum, vector) => sum + byteSize(vector), OVERHEAD_BYTES)

function mapLeaves(vector: Vector, map: (dictionary: DictionaryVector) => Vector): Vector {
  if (vector.kind === 'dictionary') return map(vector)
  return 'children' in vector ? { ...vector, children: vector.children.map(child => mapLeaves(child, map)) } : vector
}

class Packer {
  readonly #positions = new Map<BytesVector, number>()

  pack(result: TaskResult | undefined, usage: Usage, batches: number): Output<PackedResult> {
    const newDictionaries: BytesVector[] = []
    const withPosition = (vector: DictionaryVector): Vector => {
      if (!this.#positions.has(vector.dictionary)) {
        this.#positions.set(vector.dictionary, this.#positions.size)
        newDictionaries.push(vector.dictionary)
      }
      return { ...vector, dictionary: this.#positions.get(vector.dictionary) as never }
    }
    const vectors = (result?.vectors ?? []).map(vector => mapLeaves(vector, withPosition))
    return {
      value: { result: result && { ...result, vectors }, newDictionaries, usage, batches },
      bytes: resultBytes([...vectors, ...newDictionaries]),
      transfer: [...buffersOf(vectors)],
    }
  }
}

export class Unpacker {
  readonly #dictionaries: BytesVector[] = []

  unpack({ newDictionaries, ...packed }: PackedResult): TaskResult {
    const result = packed.result as TaskResult
    for (const dictionary of newDictionaries) this.#dictionaries.push(dictionary)
    const withDictionary = (vector: DictionaryVector): Vector => ({
      ...vector,
      dictionary: this.#dictionaries[vector.dictionary as never],
    })
    return { ...result, vectors: result.vectors.map(vector => mapLeaves(vector, withDictionary)) }
  }
}

/** Of the tables that a worker keeps beside the last one. */
const KEPT_BYTES = 128 << 20

const kept = new Map<number, { readonly bytes: Promise<Uint8Array>; length: number }>()

/** Many tasks test against one table of deleted keys, so a worker keeps the latest. */
async function keptTable(id: number, ask: () => Promise<Uint8Array>): Promise<Uint8Array> {
  // Another task may be asking for it, and be cancelled meanwhile.
  const known = kept.has(id) && (await kept.get(id)?.bytes.catch(() => undefined))
  const table = { bytes: known ? Promise.resolve(known) : ask(), length: 0 }
  kept.delete(id)
  kept.set(id, table)
  table.length = (await table.bytes).length
  let total = 0
  for (const [older, { length }] of [...kept].reverse()) {
    if (total > KEPT_BYTES) kept.delete(older)
    total += length
  }
  return table.bytes
}

/** `openLocal` is absent where workers cannot read files. */
export function taskRunner(
  openLocal?: (file: FileIdentity) => ByteSource,
): WorkerFunction<TaskOrder, PackedResult, TaskQuestion> {
  return (order, ask) => runOrder(order, ask, openLocal)
}

async function* runOrder(
  { task, sourceSize, localFile, recycles }: TaskOrder,
  ask: (question: TaskQuestion) => Promise<Uint8Array>,
  openLocal: ((file: FileIdentity) => ByteSource) | undefined,
): AsyncGenerator<Output<PackedResult>, void, void> {
  let usage: Usage = { bytes: 0, pages: 0 }
  function takeUsage(): Usage {
    const taken = usage
    usage = { bytes: 0, pages: 0 }
    return taken
  }
  const askFor = (wanted: TaskQuestion['wanted']): Promise<Uint8Array> => ask({ wanted, usage: takeUsage() })
  const access: Access = {
    source:
      localFile && openLocal
        ? openLocal(localFile)
        : { size: sourceSize, read: (offset, length) => askFor({ offset, length }) },
    buffers: recycles ? spareBuffers : undefined,
    keyTable: id => keptTable(id, () => askFor({ keyTable: id })),
    keyOf: key => askFor({ key }),
    meter(bytes, pages) {
      usage.bytes += bytes
      usage.pages += pages
    },
  }

  const packer = new Packer()
  let held: TaskResult | undefined
  let batches = 0
  let failure: { error: unknown } | undefined
  let deadline = performance.now() + PROGRESS_MS
  try {
    for await (const next of runPipeline(task, access)) {
      held = { ...next, length: next.length + (held?.length ?? 0), passed: next.passed + (held?.passed ?? 0) }
      batches++
      if (next.vectors.length === 0 && performance.now() < deadline) continue
      yield packer.pack(held, takeUsage(), batches)
      held = undefined
      batches = 0
      deadline = performance.now() + PROGRESS_MS
    }
  } catch (error) {
    failure = { error }
  }
  if (held || usage.bytes + usage.pages > 0) yield packer.pack(held, takeUsage(), batches)
  if (failure) throw failure.error
}
