// Distinct rows as a stream: each row is handed on the first time that it comes. Unlike an aggregate, this needs no way
// back from a key to its value, so it takes nested values too, and whoever has enough rows can stop it.

import { bytesOf } from '../../base/bytes.js'
import { keyKindOf } from '../../expr/keys.js'
import { type DataType, type Field, vectorChildren } from '../../schema/field.js'
import { flatten, take } from '../../vector/take.js'
import {
  type BytesVector,
  checkVectorBytes,
  type FixedVector,
  isValid,
  type ListVector,
  type Nulls,
  type StructVector,
  type Vector,
  type VectorBatch,
} from '../../vector/vector.js'
import { Workspace } from '../../wasm/workspace.js'
import { Grouper } from '../aggregate/grouper.js'
import { type AggregateWorkspace, withKernels } from '../aggregate/kernels.js'
import type { Execution } from '../run.js'

/** Stands in for a column: two of its entries are equal just where the column's are. */
interface StandIn {
  readonly type: DataType
  of(vector: Vector): Vector
}

const BYTES: DataType = { kind: 'binary' }
const IDS: DataType = { kind: 'integer', bits: 32, signed: true }

const nullsOf = ({ length, nullCount, validity }: Nulls): Nulls => ({ length, nullCount, validity })

/** Each list as the bytes of its elements, which have one width. */
function listsAsBytes(lists: ListVector, elements: Int32Array | Float32Array | Float64Array): BytesVector {
  checkVectorBytes(elements.byteLength)
  const offsets = lists.offsets.map(offset => offset * elements.BYTES_PER_ELEMENT)
  return { kind: 'bytes', ...nullsOf(lists), offsets, values: bytesOf(elements) }
}

/** With one zero and one NaN. A null becomes -0, which is then free. */
function canonicalFloats({ values, validity }: FixedVector): Float32Array | Float64Array {
  const floats = (values as Float32Array | Float64Array).slice()
  for (let i = 0; i < floats.length; i++) {
    if (!isValid(validity, i)) floats[i] = -0
    else if (floats[i] === 0) floats[i] = 0
    else if (Number.isNaN(floats[i])) floats[i] = Number.NaN
  }
  return floats
}

function standInFor(field: Field, workspace: AggregateWorkspace): StandIn {
  const { type } = field
  if (keyKindOf(type)) return { type, of: vector => vector }
  if (type.kind === 'interval') return { type: BYTES, of: vector => vector }
  const children = vectorChildren(field)
  const listsIn = (vector: Vector): ListVector => flatten(vector, field) as ListVector
  // Floats seldom repeat, so ids would cost much and save nothing.
  if (type.kind === 'list' && children[0].type.kind === 'float') {
    const of = (lists: ListVector): Vector =>
      listsAsBytes(lists, canonicalFloats(flatten(lists.children[0], children[0]) as FixedVector))
    return { type: BYTES, of: vector => of(listsIn(vector)) }
  }
  const ids = new RowIds(children, workspace)
  if (type.kind === 'list' || type.kind === 'map') {
    const of = (lists: ListVector): Vector => listsAsBytes(lists, ids.of(lists.children, lists.children[0].length))
    return { type: BYTES, of: vector => of(listsIn(vector)) }
  }
  return {
    type: IDS,
    of(vector) {
      const { children, length } = flatten(vector, field) as StructVector
      return { kind: 'fixed', ...nullsOf(vector), values: ids.of(children, length) }
    },
  }
}

/** Numbers the distinct rows of some fields, from 1 up in the order in which they come. One row may have the id 0. */
class RowIds {
  readonly #workspace: AggregateWorkspace
  readonly #standIns: readonly StandIn[]
  readonly #grouper: Grouper

  constructor(fields: readonly Field[], workspace: AggregateWorkspace) {
    this.#workspace = workspace
    this.#standIns = fields.map(field => standInFor(field, workspace))
    this.#grouper = new Grouper(workspace, this.#standIns)
  }

  of(vectors: readonly Vector[], length: number): Int32Array {
    if (length === 0 || vectors.length === 0) return new Int32Array(length)
    const keys = this.#standIns.map((standIn, i) => standIn.of(vectors[i]))
    return this.#workspace.copyOut(Int32Array, this.#grouper.groupsOf(keys, length, false).address, length)
  }
}

/** The rows that are unlike any before them. */
export async function* firstRows(
  batches: AsyncIterable<VectorBatch>,
  { query, table }: Execution,
): AsyncGenerator<VectorBatch, void, void> {
  const workspace = await Workspace.acquire()
  try {
    workspace.heap.limits = table.limits
    const rowIds = new RowIds(query.columns, await withKernels(workspace))
    let [nextId, hasHadZero] = [1, false]
    for await (const batch of batches) {
      const ids = rowIds.of(batch.vectors, batch.length)
      const rows = new Int32Array(ids.length)
      let length = 0
      for (let row = 0; row < ids.length; row++) {
        if (ids[row] === nextId) nextId++
        else if (ids[row] === 0 && !hasHadZero) hasHadZero = true
        else continue
        rows[length++] = row
      }
      if (length === batch.length) yield batch
      else if (length > 0) yield { length, vectors: batch.vectors.map(each => take(each, rows.subarray(0, length))) }
    }
  } finally {
    workspace.release()
  }
}
