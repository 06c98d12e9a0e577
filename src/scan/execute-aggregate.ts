// Runs a query that has aggregates.

import { countRows } from '../base/row-ranges.js'
import type { Aggregation } from './aggregate/functions.js'
import { Merger } from './aggregate/merger.js'
import { advance, type Execution } from './execute.js'
import { Lifetime } from './lifetime.js'
import { answerFromSummary, divideAggregation } from './plan/aggregates.js'
import { buildJob, type Job } from './plan/build-task.js'
import { candidatesOf } from './plan/candidates.js'
import { readingOf } from './reading.js'
import type { ListedFile } from './table.js'
import { Dispatcher } from './threads/dispatcher.js'

/** Gives a merger that has had all the rows. */
export async function aggregate(execution: Execution, aggregation: Aggregation): Promise<Merger> {
  const lifetime = new Lifetime(execution.signal)
  try {
    return await mergeResults({ ...execution, signal: lifetime.signal }, aggregation)
  } finally {
    lifetime.end()
  }
}

async function mergeResults(execution: Execution, aggregation: Aggregation): Promise<Merger> {
  const dispatcher = new Dispatcher(execution.threads, execution.signal)
  const merger = new Merger(aggregation, await readingOf(execution.query.table, execution.query.output))
  function settles(file: ListedFile): boolean {
    const answered = answerFromSummary(file, execution.query)
    if (!answered) return false
    merger.add(answered)
    advance(execution, file.dataFile.summary?.rows ?? 0)
    return true
  }
  async function* jobs(): AsyncGenerator<Job, void, void> {
    const order = { isBackwards: false, enoughRows: Number.POSITIVE_INFINITY }
    for await (const candidate of candidatesOf({ ...execution, settles }, order)) {
      const { answered, goal } = divideAggregation(candidate, aggregation)
      if (answered) merger.add(answered)
      if (goal) yield buildJob(candidate, goal)
      else advance(execution, countRows(candidate.rows))
    }
  }
  for await (const [{ length, partial }] of dispatcher.run(jobs())) {
    if (partial) merger.add(partial)
    else advance(execution, length)
  }
  return merger
}
