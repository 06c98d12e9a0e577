// Filters batches that are in memory, and computes outputs of them, as a task does for the rows of a file.

import { pace } from '../../base/pace.js'
import type { Call, ColumnRef, Condition, Filter, Value } from '../../expr/expression.js'
import { isCondition } from '../../expr/expression.js'
import { assemble, partsAt } from '../../vector/assemble.js'
import { movedOut } from '../../vector/resident.js'
import { take } from '../../vector/take.js'
import { nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import { Workspace } from '../../wasm/workspace.js'
import { evaluatorFor } from '../computing.js'
import type { TableSchema } from '../query.js'

interface Work {
  readonly filter: Filter
  readonly outputs: readonly Value[]
}

type Shape = Pick<TableSchema, 'fields' | 'limits'>

async function project(batch: VectorBatch, { fields, limits }: Shape, work: Work): Promise<VectorBatch> {
  let { length, vectors } = batch
  const positions = new Map(fields.map(({ name }, position) => [name, position]))
  function vectorOf({ names, type, children }: ColumnRef): Vector {
    const position = positions.get(names[0]) as number
    const parts = partsAt([{ field: fields[position], vector: vectors[position] }], names.slice(1))
    return children ? assemble({ type, children }, parts, length) : (parts[0]?.vector ?? nullVector(length))
  }

  const workspace = await Workspace.acquire()
  try {
    workspace.heap.limits = limits
    const evaluator = await evaluatorFor(work, workspace, [])
    const conditions = work.filter.map(({ condition }) => condition as Condition | Call)
    // As in a task, calls come last, since they can fail.
    for (const condition of conditions.sort((a, b) => Number(isCondition(b)) - Number(isCondition(a)))) {
      const kept = evaluator.select(condition, vectorOf, length)
      if (!kept) continue
      if (kept.length === 0) return { length: 0, vectors: [] }
      vectors = vectors.map(vector => take(vector, kept.positions))
      length = kept.length
    }
    return { length, vectors: evaluator.evaluate(work.outputs, vectorOf, length).map(movedOut) }
  } finally {
    workspace.release()
  }
}

/** The batches hold a vector for each of the shape's fields. */
export async function* projected(
  batches: AsyncIterable<VectorBatch> | Iterable<VectorBatch>,
  shape: Shape,
  work: Work,
  signal: AbortSignal | undefined,
): AsyncGenerator<VectorBatch, void, void> {
  for await (const batch of batches) {
    const rows = await project(batch, shape, work)
    if (rows.length > 0) yield rows
    await pace(signal)
  }
}
