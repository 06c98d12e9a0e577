// Every kind of sink, by its plan.

import { once } from '../base/lazy.js'
import type { PageLimits } from '../base/limits.js'
import { sliceOf } from '../vector/footprint.js'
import { movedOut } from '../vector/resident.js'
import type { VectorBatch } from '../vector/vector.js'
import type { Projection } from './query.js'
import type { Sink, TaskPlace } from './sink.js'

/** Hands rows on as they come, up to a limit. */
class RowSink implements Sink {
  wanted = Number.POSITIVE_INFINITY

  update({ length, vectors }: VectorBatch): VectorBatch {
    return { length, vectors: vectors.map(movedOut) }
  }

  merge(rows: VectorBatch): VectorBatch {
    const kept = rows.length > this.wanted ? sliceOf(rows, 0, this.wanted) : rows
    this.wanted -= kept.length
    return kept
  }

  finish(): VectorBatch[] {
    return []
  }
}

export const loadAggregates: () => Promise<typeof import('./aggregate/sink.js')> = once(
  () => import('./aggregate/sink.js'),
)

/** A task passes its `place`. */
export async function openSink({ sink, outputs }: Projection, limits: PageLimits, place?: TaskPlace): Promise<Sink> {
  switch (sink.kind) {
    case 'rows':
      return new RowSink()
    case 'aggregate':
      return (await loadAggregates()).AggregateSink.open({ sink, outputs }, limits, place)
  }
}
