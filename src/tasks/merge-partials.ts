import { invalidArgument, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { DEFAULT_LIMITS } from '../base/limits.js'
import type { AggregateRequest, Aggregation } from '../scan/aggregate/functions.js'
import type { AggregateResult } from '../scan/aggregate/result.js'
import type { AggregateSink } from '../scan/aggregate/sink.js'
import { loadAggregates } from '../scan/open-sink.js'
import type { PartialAggregate, StoredAggregate, StoredPartial } from '../scan/stored/format.js'
import { readingOf } from '../scan/table.js'
import { storedFields } from '../schema/stored-field.js'
import { checkPartial } from './check.js'
import { schemaOf } from './task-table.js'

const ofDifferentPlans = (one: string, other: string): InvalidArgumentError =>
  new InvalidArgumentError(`tasks ${one} and ${other} are of different plans`)

/** Makes sure that each task of one plan counts once, since any other sum would look as good as the right one. */
class TaskChecklist {
  readonly #byPosition = new Map<number, Pick<StoredPartial, 'id' | 'follows'>>()
  #lastId: string | undefined

  /** False if the task has been counted already. */
  admit({ id, follows, isLast }: StoredPartial): boolean {
    const position = Number.parseInt(id, 10)
    const known = this.#byPosition.get(position)?.id
    if (known === id) return false
    const rival = known ?? (isLast ? this.#lastId : undefined)
    if (rival !== undefined) throw ofDifferentPlans(rival, id)
    this.#byPosition.set(position, { id, follows })
    if (isLast) this.#lastId = id
    return true
  }

  checkComplete(): void {
    const advice = "an aggregate needs those of all its plan's tasks"
    const lastId = this.#lastId
    if (lastId === undefined) throw new InvalidArgumentError(`the last task's partial is missing; ${advice}`)
    const count = Number.parseInt(lastId, 10) + 1
    for (const [position, { id, follows }] of this.#byPosition) {
      if (position >= count) throw ofDifferentPlans(lastId, id)
      const previous = this.#byPosition.get(position - 1)
      if (previous && previous.id !== follows) throw ofDifferentPlans(previous.id, id)
    }
    const missing = count - this.#byPosition.size
    if (missing === 0) return
    let first = 0
    while (this.#byPosition.has(first)) first++
    const which = `the first is that of the task whose id starts with "${first}-"`
    throw new InvalidArgumentError(`partials are missing for ${missing} of ${count} tasks (${which}); ${advice}`)
  }
}

export function requestOf({ measures, groupBy }: StoredAggregate): AggregateRequest {
  return { aggregate: Object.fromEntries(measures.map(({ name, ...measure }) => [name, measure])), groupBy }
}

async function checkFit(
  partial: StoredPartial,
  first: StoredPartial,
  aggregationOf: (partial: StoredPartial) => Promise<Aggregation>,
): Promise<void> {
  const [own, expected] = [partial, first].map(({ schema, aggregate }) => JSON.stringify([schema, aggregate]))
  // Schemas may differ in columns that only some files' deletes go by.
  if (own === expected || JSON.stringify(await aggregationOf(partial)) === JSON.stringify(await aggregationOf(first)))
    return
  throw new InvalidArgumentError(`tasks ${first.id} and ${partial.id} are of different aggregates`)
}

/** What the partials of a plan add up to. */
interface Merged {
  readonly isGrouped: boolean
  readonly result: AggregateResult
}

/** For the command, which prints the groups without holding them as objects. */
export async function mergeAll(partials: Iterable<unknown> | AsyncIterable<unknown>): Promise<Merged> {
  if (typeof partials !== 'object' || !partials || !(Symbol.iterator in partials || Symbol.asyncIterator in partials))
    throw invalidArgument('the partials', 'an array or another iterable', partials)
  const { AggregateResult, AggregateSink, bindAggregation } = await loadAggregates()
  const aggregationOf = (partial: StoredPartial): Promise<Aggregation> =>
    bindAggregation(requestOf(partial.aggregate), {
      fields: storedFields(schemaOf(partial)),
      caseSensitive: true,
      limits: DEFAULT_LIMITS,
    })
  const checklist = new TaskChecklist()
  let whole: { first: StoredPartial; aggregation: Aggregation; sink: AggregateSink } | undefined
  for await (const given of partials) {
    const partial = checkPartial(given)
    if (whole) await checkFit(partial, whole.first, aggregationOf)
    if (!checklist.admit(partial)) continue
    if (!whole) {
      const aggregation = await aggregationOf(partial)
      whole = { first: partial, aggregation, sink: await AggregateSink.open(aggregation, DEFAULT_LIMITS) }
    }
    try {
      await whole.sink.mergeStored(partial.groups)
    } catch (cause) {
      if (!(cause instanceof SyntaxError)) throw cause
      throw new InvalidArgumentError(`the partial of task ${partial.id} has a damaged figure`, { cause })
    }
  }
  if (!whole)
    throw new InvalidArgumentError('there are no partials to merge; the plan of an aggregate has at least one task')
  checklist.checkComplete()

  const { first, aggregation, sink } = whole
  const reading = await readingOf({ values: first.values ?? {}, limits: DEFAULT_LIMITS }, storedFields(schemaOf(first)))
  const result = await AggregateResult.of(sink.finish(), aggregation, reading)
  return { isGrouped: first.aggregate.groupBy !== undefined, result }
}

/**
 * Joins the partials of all of a plan's tasks into what `aggregate()` would have given. They may come in any order, and
 * a task that was run twice counts once. It fails if one is missing.
 */
export async function mergePartials<Result = unknown>(
  partials: Iterable<PartialAggregate<Result>> | AsyncIterable<PartialAggregate<Result>>,
): Promise<Result> {
  refuseSurplus('mergePartials', arguments, 1)
  const { isGrouped, result } = await mergeAll(partials)
  const rows = await result.toArray()
  return (isGrouped ? rows : rows[0]) as Result
}
