// One task's pipeline, on the calling thread or on a worker: its rows go from a reader to a sink of its own.

import { locate } from '../../base/errors.js'
import { MemoryLimitError } from '../../base/limits.js'
import { pace } from '../../base/pace.js'
import { countRows } from '../../base/row-ranges.js'
import { Workspace } from '../../wasm/workspace.js'
import { openSink } from '../open-sink.js'
import type { Sink } from '../sink.js'
import { type Access, batchSizeOf, type Task, type TaskResult, usesZstd } from '../task.js'
import { RowReader } from './row-reader.js'

/** How many times fewer rows are decoded at once, after a batch that did not fit in memory. */
const SHRINK = 16
/** A sink that is known to hold this share of the memory is the reason for the lack of it. */
const SINK_SHARE = 1 / 16

export const placeOf = ({ file, rowGroup }: Task): { file: string; rowGroup: number } => ({ file: file.name, rowGroup })

/**
 * Only pages tell how long their values are, so a batch can turn out too large for memory. The task then starts again
 * with fewer rows at a time, and passes over those that it has handed on. It is refused for a single row, or for its sink's state.
 */
export async function* runPipeline(task: Task, access: Access): AsyncGenerator<TaskResult, void, void> {
  const { skip = 0, take } = task
  for (let batchSize = batchSizeOf(task), reported = 0, handedOn = 0; ; ) {
    const workspace = await Workspace.acquire(usesZstd(task))
    workspace.buffers = access.buffers
    let reader: RowReader | undefined
    let sink: Sink | undefined
    try {
      // A sink has lost its state with its workspace, and needs those rows again.
      let read = handedOn
      const rest = { ...task, batchSize, skip: skip + read, take: take && take - read }
      sink = await openSink(task, task.limits, { workspace, rowCount: countRows(task.rows) })
      reader = await RowReader.open(rest, access, workspace, sink.updateCounted !== undefined)
      if (!reader) return
      await reader.loadKeyTables(access)
      // Many scans may get their workspaces in one turn of the event loop. A worker has no signal, and needs no turns.
      if (access.signal) await pace(access.signal)

      for (let batch = await reader.next(); batch; batch = await reader.next()) {
        read += batch.length
        const passed = Math.max(read - reported, 0)
        const ready = batch.length > 0 ? sink.update(batch) : undefined
        reported += passed
        if (ready) handedOn = read
        yield { length: 0, vectors: [], ...ready, passed }
      }
      for (const [position, output] of task.outputs.entries()) {
        const counts = sink.updateCounted && output.op === 'column' && reader.dictionaryCounts(output)
        if (counts) sink.updateCounted?.(position, counts)
      }
      // What it hands on from here cannot be taken back.
      reader = undefined
      for await (const last of sink.finish()) yield { ...last, passed: 0 }
      return
    } catch (error) {
      const span = reader?.span ?? 1
      const mayShrink = span > 1 && (sink?.heldBytes ?? 0) < SINK_SHARE * task.limits.memoryBytes
      if (!(error instanceof MemoryLimitError && mayShrink)) throw locate(error, placeOf(task))
      batchSize = Math.ceil(span / SHRINK)
    } finally {
      workspace.release()
    }
  }
}
