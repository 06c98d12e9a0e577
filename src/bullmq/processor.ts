// The worker's side.

import { type Job, UnrecoverableError } from 'bullmq'
import {
  aFunction,
  integerFrom,
  invalidArgument,
  type OptionCheck,
  optionsOf,
  refuseSurplus,
  showArgument,
} from '../base/arguments.js'
import { MarquetError, messageOf, UnsupportedError } from '../base/errors.js'
import { addStats, noStats } from '../scan/stats.js'
import type { ScanTask } from '../scan/stored/format.js'
import type { FileSchema } from '../schema/file-schema.js'
import { checkAccess, type TaskAccess } from '../tasks/access.js'
import { runTask, type TaskRun } from '../tasks/run-task.js'
import { packError } from '../threads/packed-error.js'
import type { Batch } from '../vector/batch.js'
import { byteSize } from '../vector/vector.js'
import { VERSION } from '../write/version.generated.js'
import { JOB_NAME, type JobData, MAX_RESULT_BYTES, pack, type SentBatches, tooLarge, unpack } from './job.js'

/** What a {@link TaskFunction} is given beside its task's batches. */
export interface TaskContext {
  /**
   * The task that is running. If the function writes a file, name it by the task's `id`, so that a second run replaces
   * the first run's file.
   */
  readonly task: ScanTask
  /** The schema of the batches. */
  readonly schema: FileSchema
  /** The value that the submitter passed to `map`. */
  readonly input: unknown
  /** Aborts when BullMQ cancels the job, in those of its releases that can. */
  readonly signal?: AbortSignal
}

/**
 * A function of your own that a worker runs on a task's batches when the submitter calls `map`. It may run twice for
 * one task, and may return whatever `structuredClone` takes.
 */
export type TaskFunction = (batches: AsyncIterable<Batch>, context: TaskContext) => unknown

/** How a worker runs tasks. */
export interface ProcessorOptions {
  /** This worker's credentials and encryption keys, which never pass through Redis. */
  readonly access?: TaskAccess
  /** The functions that a submitter may name in `map`. */
  readonly functions?: Readonly<Record<string, TaskFunction>>
  /**
   * The most threads that one task decodes on. The default is one for each core, up to 8. Give 1 if you start a worker
   * on each core.
   */
  readonly threads?: number
}

const someFunctions: OptionCheck = (name, functions) => {
  if (typeof functions !== 'object' || functions === null) throw invalidArgument(name, 'an object', functions)
  for (const [key, value] of Object.entries(functions)) aFunction(`${name}.${key}`, value)
}

const checkOptions = optionsOf<ProcessorOptions>({
  access: checkAccess,
  functions: someFunctions,
  threads: integerFrom(1),
})

/** Another attempt, perhaps on another machine, may get past any other failure. */
const LASTING_FAULTS = ['CORRUPT_FILE', 'SCHEMA_INCOMPATIBLE', 'INVALID_ARGUMENT', 'LIMIT_EXCEEDED']

async function batchesOf(run: TaskRun): Promise<SentBatches> {
  const batches: SentBatches['batches'][number][] = []
  let bytes = 0
  for await (const { length, contents } of run.batches()) {
    const { vectors, origin } = contents
    batches.push({ length, vectors, origin })
    for (const vector of vectors) bytes += byteSize(vector)
    if (bytes > MAX_RESULT_BYTES) throw tooLarge("a task's result")
  }
  return { release: VERSION, batches }
}

async function resultOf(
  run: TaskRun,
  { task, work }: JobData,
  { functions = {} }: ProcessorOptions,
  signal: AbortSignal | undefined,
): Promise<unknown> {
  if (work.kind === 'partial') return run.partial()
  if (work.kind === 'batches') return pack("a task's result", await batchesOf(run))
  if (work.kind !== 'function') throw new UnsupportedError(`this worker's release cannot give ${work.kind}`)
  const name = showArgument(work.name)
  if (!Object.hasOwn(functions, work.name)) {
    const known = Object.keys(functions).join(', ') || 'none'
    throw new UnsupportedError(`the worker has no function ${name}; it has ${known}`)
  }
  const batches = run.batches()
  try {
    const context = { task, schema: run.schema, input: unpack(work.input), signal }
    return pack(`what ${name} returns`, await functions[work.name](batches, context))
  } finally {
    await batches.return?.()
  }
}

/**
 * Makes the processor for a BullMQ `Worker` on the queue that {@link distribute} submits to.
 *
 * If a worker dies, BullMQ gives its job to another once the job's lock has expired, which takes 30 to 60 s by default.
 * The `Worker`'s `maxStalledCount`, 1 by default, says how many such deaths a task survives. Each task's result is
 * taken only once.
 */
export function createProcessor(
  options: ProcessorOptions = {},
): (job: Job, token?: string, signal?: AbortSignal) => Promise<void> {
  refuseSurplus('createProcessor', arguments, 1)
  checkOptions('options', options)
  const { access, threads } = options
  return async (job, _token, signal) => {
    const { task, work } = (job.data ?? {}) as Partial<JobData>
    if (job.name !== JOB_NAME || !task || !work)
      throw new UnrecoverableError(`the job ${job.name} is not Marquet's, which needs a queue of its own`)
    const stats = noStats()
    try {
      const run = runTask(task, access, { threads, signal, onStats: figures => addStats(stats, figures) })
      await job.updateData({
        task,
        work,
        outcome: { result: await resultOf(run, { task, work }, options, signal), stats },
      })
    } catch (error) {
      // A cause may be a key service's own error, with a key in it.
      await job.updateData({ task, work, error: { ...packError(error), cause: undefined } })
      const lasts = error instanceof MarquetError && LASTING_FAULTS.includes(error.code)
      if (lasts) throw new UnrecoverableError(messageOf(error))
      // BullMQ would not record the failure of a function that throws null.
      throw error instanceof Error ? error : new Error(messageOf(error))
    }
  }
}
