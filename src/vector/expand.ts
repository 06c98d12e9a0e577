// Writes out a dictionary vector's entries with a kernel. It is apart from `flatten`, so that the writer needs no reading kernels.

import type { BufferPool } from '../base/buffer-pool.js'
import { bytesOf } from '../base/bytes.js'
import { Workspace } from '../wasm/workspace.js'
import { type BytesVector, byteSize, type DictionaryVector, longestEntryOf, pickedBytes } from './vector.js'

/** A kernel repays a copy of the dictionary if there is a row for so many of its bytes. */
const DICTIONARY_BYTES_PER_ROW = 128
/** Room for this much is set aside without a look at the rows. */
const ROUGH_BYTES = 4 << 20
/** More is written straight to its array, so as not to be held twice. */
const MOST_STAGED_BYTES = 64 << 20

/** As `flatten`, several times as fast. Undefined where a kernel does not pay, or cannot be had. */
export function expandInKernel(vector: DictionaryVector, buffers: BufferPool | undefined): BytesVector | undefined {
  const { length, nullCount, validity, dictionary, indices } = vector
  if (byteSize(dictionary) > DICTIONARY_BYTES_PER_ROW * length) return undefined
  const longest = longestEntryOf(dictionary)
  const rough = length * longest
  const room = rough <= ROUGH_BYTES ? rough : pickedBytes(vector, 0, length)
  const workspace = room <= MOST_STAGED_BYTES && Workspace.acquireNow()
  if (!workspace) return undefined
  try {
    workspace.buffers = buffers
    const load = (array: ArrayBufferView | undefined): number => (array ? workspace.region().loadArray(array) : 0)
    const [source, sourceOffsets, bitmap] = [dictionary.values, dictionary.offsets, validity].map(load)
    const target = workspace.region().reserve(room)
    const ends = workspace.region().reserve(4 * length + 4)
    workspace.view.setInt32(ends, 0)
    workspace.bytes.set(bytesOf(indices), ends + 4)
    const total = workspace.kernels.expandEntries(
      source,
      sourceOffsets,
      dictionary.length,
      longest,
      ends + 4,
      bitmap,
      target,
      length,
    )
    const offsets = workspace.copyOut(Int32Array, ends, length + 1)
    return { kind: 'bytes', length, nullCount, validity, offsets, values: workspace.copyOut(Uint8Array, target, total) }
  } finally {
    workspace.release()
  }
}
