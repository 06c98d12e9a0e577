import { invalidArgument, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { DEFAULT_LIMITS } from '../base/limits.js'
import type { Aggregation } from '../scan/aggregate/functions.js'
import type { Merger } from '../scan/aggregate/merger.js'
import type { PartialAggregate, StoredAggregate, StoredPartial } from '../scan/portable/format.js'
import type { AggregateRequest } from '../scan/query.js'
import { readingOf } from '../scan/reading.js'
import { storedFields } from '../schema/stored-field.js'
import { checkPartial } from './check.js'
import { RollCall } from './roll-call.js'
import { schemaOf } from './task-table.js'

export function requestOf({ measures, groupBy }: StoredAggregate): AggregateRequest {
  return { aggregate: Object.fromEntries(measures.map(({ name, ...measure }) => [name, measure])), groupBy }
}

/** The aggregate that some partials are of, and what they have added up to. */
interface Whole {
  readonly first: StoredPartial
  readonly aggregation: Aggregation
  readonly merger: Merger
}

async function wholeFor(partial: StoredPartial): Promise<Whole> {
  const { aggregate, groupBy = [] } = requestOf(partial.aggregate)
  const fields = storedFields(schemaOf(partial))
  const { bindAggregation, columnFinder } = await import('../scan/bind-query.js')
  const aggregation = bindAggregation(aggregate, groupBy, columnFinder(fields, true))
  const reading = await readingOf({ values: partial.values ?? {}, limits: DEFAULT_LIMITS }, fields)
  const { Merger } = await import('../scan/aggregate/merger.js')
  return { first: partial, aggregation, merger: new Merger(aggregation, reading) }
}

async function checkFit(partial: StoredPartial, { first, aggregation }: Whole): Promise<void> {
  const [own, expected] = [partial, first].map(({ schema, aggregate }) => JSON.stringify([schema, aggregate]))
  // Schemas may differ in columns that only some files' deletes go by.
  if (own === expected || JSON.stringify((await wholeFor(partial)).aggregation) === JSON.stringify(aggregation)) return
  throw new InvalidArgumentError(`tasks ${first.id} and ${partial.id} are of different aggregates`)
}

function add({ groups, id }: StoredPartial, merger: Merger): void {
  try {
    merger.add(groups)
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause
    throw new InvalidArgumentError(`the partial of task ${id} has a damaged figure`, { cause })
  }
}

/** For the command, which needs the columns' names even where there are no rows. */
export async function mergeAll(partials: Iterable<unknown> | AsyncIterable<unknown>): Promise<Whole> {
  if (typeof partials !== 'object' || !partials || !(Symbol.iterator in partials || Symbol.asyncIterator in partials))
    throw invalidArgument('the partials', 'an array or another iterable', partials)
  const rollCall = new RollCall()
  let whole: Whole | undefined
  for await (const given of partials) {
    const partial = checkPartial(given)
    if (whole) await checkFit(partial, whole)
    if (!rollCall.admit(partial)) continue
    whole ??= await wholeFor(partial)
    add(partial, whole.merger)
  }
  if (!whole)
    throw new InvalidArgumentError('there are no partials to merge; the plan of an aggregate has at least one task')
  rollCall.checkComplete()
  return whole
}

/**
 * Joins the partials of all of a plan's tasks into what `aggregate()` would have given. They may come in any order, and
 * a task that was run twice counts once. It fails if one is missing.
 */
export async function mergePartials<Result = unknown>(
  partials: Iterable<PartialAggregate<Result>> | AsyncIterable<PartialAggregate<Result>>,
): Promise<Result> {
  refuseSurplus('mergePartials', arguments, 1)
  const { first, merger } = await mergeAll(partials)
  const rows = merger.rows()
  return (first.aggregate.groupBy ? rows : rows[0]) as Result
}
