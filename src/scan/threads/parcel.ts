// A run's results on their way between threads. Buffers move without a copy, and each dictionary is sent once.

import { type BytesVector, byteSize, type DictionaryVector, type Vector } from '../../vector/vector.js'
import type { TaskResult } from '../task.js'

/** Even a result without rows takes some memory while it waits. */
const OVERHEAD_BYTES = 1024

export interface Parcel {
  /** Its dictionary vectors hold, in place of a dictionary, that one's position among those sent so far. */
  readonly result: TaskResult
  readonly newDictionaries: readonly BytesVector[]
  readonly bytes: number
}

function mapLeaves(vector: Vector, map: (dictionary: DictionaryVector) => Vector): Vector {
  if (vector.kind === 'dictionary') return map(vector)
  return 'children' in vector ? { ...vector, children: vector.children.map(child => mapLeaves(child, map)) } : vector
}

function collectBuffers(vector: Vector, buffers: Set<ArrayBufferLike>): void {
  if (vector.validity) buffers.add(vector.validity.buffer)
  if ('values' in vector) buffers.add(vector.values.buffer)
  if ('offsets' in vector) buffers.add(vector.offsets.buffer)
  if ('indices' in vector) buffers.add(vector.indices.buffer)
  if ('children' in vector) for (const child of vector.children) collectBuffers(child, buffers)
}

export class Packer {
  readonly #positions = new Map<BytesVector, number>()

  pack(result: TaskResult): { parcel: Parcel; transfer: ArrayBuffer[] } {
    const newDictionaries: BytesVector[] = []
    const withPosition = (vector: DictionaryVector): Vector => {
      if (!this.#positions.has(vector.dictionary)) {
        this.#positions.set(vector.dictionary, this.#positions.size)
        newDictionaries.push(vector.dictionary)
      }
      return { ...vector, dictionary: this.#positions.get(vector.dictionary) as never }
    }
    const vectors = result.vectors.map(vector => mapLeaves(vector, withPosition))
    const buffers = new Set<ArrayBuffer>()
    for (const vector of vectors) collectBuffers(vector, buffers)
    const bytes = [...vectors, ...newDictionaries].reduce((sum, vector) => sum + byteSize(vector), OVERHEAD_BYTES)
    return { parcel: { result: { ...result, vectors }, newDictionaries, bytes }, transfer: [...buffers] }
  }
}

export class Unpacker {
  readonly #dictionaries: BytesVector[] = []

  unpack({ result, newDictionaries }: Parcel): TaskResult {
    for (const dictionary of newDictionaries) this.#dictionaries.push(dictionary)
    const withDictionary = (vector: DictionaryVector): Vector => ({
      ...vector,
      dictionary: this.#dictionaries[vector.dictionary as never],
    })
    return { ...result, vectors: result.vectors.map(vector => mapLeaves(vector, withDictionary)) }
  }
}
