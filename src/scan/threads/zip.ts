import { positionsIn, take } from '../../vector/take.js'
import type { Vector } from '../../vector/vector.js'
import type { TaskResult } from '../task.js'
import type { ColumnSplit } from './split.js'

/** Joins the results of a task's parts. Their batches line up, except where a part met rows wider than expected. */
export async function* zip(
  parts: readonly AsyncIterator<TaskResult, void>[],
  origins: ColumnSplit['origins'],
): AsyncGenerator<TaskResult, void, void> {
  const held = parts.map(() => ({ batch: { length: 0, vectors: [] } as TaskResult, used: 0 }))
  for (let isDone = false; ; ) {
    for (const [i, part] of parts.entries()) {
      while (held[i].used === held[i].batch.length) {
        const next = await part.next()
        // The other parts are still read to their end, where they may find damage.
        isDone ||= next.done === true
        if (next.done) break
        held[i] = { batch: next.value, used: 0 }
        if (i === 0 && next.value.length === 0) yield next.value
      }
    }
    if (isDone) return

    const length = Math.min(...held.map(({ batch, used }) => batch.length - used))
    const cuts = held.map(({ batch, used }): readonly Vector[] =>
      length === batch.length
        ? batch.vectors
        : batch.vectors.map(vector => take(vector, positionsIn(used, used + length))),
    )
    for (const part of held) part.used += length
    yield { length, vectors: origins.map(([part, position]) => cuts[part][position]) }
  }
}
