// Joins partials into the result of the stage that they are of, and runs the later stages on that.

import { invalidArgument, isObject, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { loadAggregates } from '../scan/open-sink.js'
import { Scan } from '../scan/scan.js'
import {
  isBlocking,
  type PartialAggregate,
  parseStages,
  type Stage,
  type StoredAggregate,
  type StoredPartial,
  stagesOf,
} from '../scan/stored/format.js'
import { readingOf, type Table } from '../scan/table.js'
import { type Field, vectorChildren } from '../schema/field.js'
import type { Batch } from '../vector/batch.js'
import type { VectorBatch } from '../vector/vector.js'
import { checkPartial } from './check.js'
import { candidatesOf, loadExpr, requestOf, scanOfStages, winnersOf, withPosition } from './stages.js'
import { parseRows } from './stored-rows.js'
import { tableOf } from './task-table.js'

const positionOf = (id: string): number => Number.parseInt(id, 10)

const ofDifferentPlans = (one: string, other: string): InvalidArgumentError =>
  new InvalidArgumentError(`tasks ${one} and ${other} are of different plans`)

/** Makes sure that each task of one plan counts once, since any other sum would look as good as the right one. */
class TaskChecklist {
  readonly #byPosition = new Map<number, Pick<StoredPartial, 'id' | 'follows'>>()
  #lastId: string | undefined

  /** False if the task has been counted already. */
  admit({ id, follows, isLast }: StoredPartial): boolean {
    const position = positionOf(id)
    const known = this.#byPosition.get(position)?.id
    if (known === id) return false
    const rival = known ?? (isLast ? this.#lastId : undefined)
    if (rival !== undefined) throw ofDifferentPlans(rival, id)
    this.#byPosition.set(position, { id, follows })
    if (isLast) this.#lastId = id
    return true
  }

  checkComplete(): void {
    const advice = "a merge needs those of all its plan's tasks"
    const lastId = this.#lastId
    if (lastId === undefined) throw new InvalidArgumentError(`the last task's partial is missing; ${advice}`)
    const count = positionOf(lastId) + 1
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

/** A partial's query, bound to a table that has its schema and no file. */
interface BoundQuery {
  /** The stage that the partials are of. */
  readonly blocking: Stage
  readonly later: readonly Stage[]
  /** What a task ran: the rows that it aggregated, or those that it stored. */
  readonly scan: Scan
}

async function bind(partial: StoredPartial): Promise<BoundQuery> {
  const { version, id, schema, partitionKeys, values, limits } = partial
  const table = tableOf(
    { version, id, schema, partitionKeys, bytes: 0, rowGroups: [], options: { values, limits } },
    {},
  )
  const stages = parseStages('partial', partial)
  const own = stages.splice(0, stages.findIndex(isBlocking) + 1)
  const blocking = own[own.length - 1]
  const source: Scan = Scan.of(table, {})
  await loadExpr([...own, ...stages])
  return {
    blocking,
    later: stages,
    scan: blocking.aggregate ? scanOfStages(source, own) : await candidatesOf(source, own),
  }
}

const aggregationOf = async (aggregate: StoredAggregate, { description }: Scan) =>
  (await loadAggregates()).bindAggregation(requestOf(aggregate), description.table)

/** Not every store keeps the order of an object's keys. */
const canonical = (json: unknown): string =>
  JSON.stringify(json, (_, value) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  )

const typesOf = (fields: readonly Pick<Field, 'type'>[]): unknown[] =>
  fields.map(field => [field.type, typesOf(vectorChildren(field))])

/** The types of what a partial holds. */
async function layoutOf({ blocking: { aggregate }, scan }: BoundQuery): Promise<string> {
  return canonical(typesOf(aggregate ? (await aggregationOf(aggregate, scan)).outputs : scan.output.fields))
}

async function checkFit(partial: StoredPartial, first: StoredPartial): Promise<void> {
  const agree = (part: (one: StoredPartial) => unknown): boolean => canonical(part(partial)) === canonical(part(first))
  // Schemas may differ in columns that only some files' deletes go by.
  const fits =
    agree(stagesOf) &&
    (agree(({ schema }) => schema) || (await layoutOf(await bind(partial))) === (await layoutOf(await bind(first))))
  if (fits) return
  const kind = first.aggregate ? 'aggregates' : 'queries'
  throw new InvalidArgumentError(`tasks ${first.id} and ${partial.id} are of different ${kind}`)
}

type Partials = AsyncGenerator<StoredPartial, void, void>

/** Gives each task's partial once, and fails at the end unless they are those of one whole plan. */
async function* checked(partials: Iterable<unknown> | AsyncIterable<unknown>): Partials {
  const checklist = new TaskChecklist()
  let first: StoredPartial | undefined
  for await (const given of partials) {
    const partial = checkPartial(given)
    if (first) await checkFit(partial, first)
    first ??= partial
    if (checklist.admit(partial)) yield partial
  }
  if (!first)
    throw new InvalidArgumentError('there are no partials to merge; a plan that gives them has at least one task')
  checklist.checkComplete()
}

/** What the partials of a plan add up to. It can be read once. */
interface Merged {
  /** Whether it is the figures of an aggregate that has no groups. */
  readonly isOneObject: boolean
  readonly result: {
    readonly names: readonly string[]
    batches(): AsyncIterable<Batch>
    toArray(): Promise<unknown[]>
  }
}

/** Runs stages on the rows of a scan. */
async function finished(rows: Scan, [stage = {}, ...later]: readonly Stage[]): Promise<Merged> {
  const scan = scanOfStages(rows, [stage])
  const request = stage.aggregate && requestOf(stage.aggregate)
  if (later.length > 0) {
    const { groupBy } = request ?? {}
    return finished(request ? await scan.groups(request.aggregate, { groupBy: groupBy ?? [] }) : scan.asSource(), later)
  }
  if (request) return { isOneObject: !request.groupBy, result: await scan.aggregated(request) }
  const names = scan.output.fields.map(({ name }) => name)
  return { isOneObject: false, result: { names, batches: () => scan.batches(), toArray: () => scan.toArray() } }
}

/** A table whose scan does not run, since `merged` is what it would give. */
const standIn = (table: Table, merged: Table['merged']): Scan => Scan.of({ ...table, input: undefined, merged }, {})

async function mergeGroups(
  aggregate: StoredAggregate,
  { scan, later }: BoundQuery,
  partials: AsyncIterable<StoredPartial>,
): Promise<Merged> {
  const { AggregateResult, AggregateSink } = await loadAggregates()
  const { table } = scan.description
  const aggregation = await aggregationOf(aggregate, scan)
  const sink = await AggregateSink.open(aggregation, table.limits)
  for await (const { id, groups } of partials) {
    try {
      if (groups) await sink.mergeStored(groups)
    } catch (cause) {
      if (!(cause instanceof SyntaxError)) throw cause
      throw new InvalidArgumentError(`the partial of task ${id} has a damaged figure`, { cause })
    }
  }
  if (later.length > 0) return finished(standIn(table, sink.finish()), [{ aggregate }, ...later])
  const result = await AggregateResult.of(sink.finish(), aggregation, await readingOf(table, table.fields))
  return { isOneObject: !aggregate.groupBy, result }
}

async function mergeRows(
  { blocking, scan, later }: BoundQuery,
  partials: AsyncIterable<StoredPartial>,
): Promise<Merged> {
  const { table, fields } = scan.output
  const positioned = withPosition(fields)
  async function* parsed(): AsyncGenerator<VectorBatch, void, void> {
    for await (const { id, rows = [] } of partials)
      for (const batch of rows)
        yield positioned.add(parseRows(`the partial of task ${id}`, batch, fields), positionOf(id))
  }
  const candidates = parsed()
  const winners = winnersOf(standIn({ ...table, fields: positioned.fields }, candidates).asSource(), blocking)
  // They are held, so that a fault in a partial is found before the first row, even where no row is wanted.
  const held: VectorBatch[] = []
  for await (const { length, contents } of winners.batches()) held.push({ length, vectors: contents.vectors })
  for await (const _ of candidates);
  return finished(standIn({ ...table, fields: winners.output.fields }, held).asSource(), later)
}

/** For the command, which prints the rows without holding them as objects. */
export async function mergeAll(given: Iterable<unknown> | AsyncIterable<unknown>): Promise<Merged> {
  if (typeof given !== 'object' || !given || !(Symbol.iterator in given || Symbol.asyncIterator in given))
    throw invalidArgument('the partials', 'an array or another iterable', given)
  const rest = checked(given)
  try {
    const first = (await rest.next()).value as StoredPartial
    const partials = (async function* (): Partials {
      yield first
      yield* rest
    })()
    const query = await bind(first)
    const { aggregate } = query.blocking
    return await (aggregate ? mergeGroups(aggregate, query, partials) : mergeRows(query, partials))
  } finally {
    await rest.return()
  }
}

/**
 * Merges the partials of all of a plan's tasks into what the scan's own `aggregate()` or `toArray()` would have given.
 * It also runs any later steps of the query, such as an order or a limit.
 *
 * The partials may come in any order, and one that comes twice counts once. The merge fails if one is missing, or if
 * they belong to different plans.
 */
export async function mergePartials<Result = unknown>(
  partials: Iterable<PartialAggregate<Result>> | AsyncIterable<PartialAggregate<Result>>,
): Promise<Result> {
  refuseSurplus('mergePartials', arguments, 1)
  const { isOneObject, result } = await mergeAll(partials)
  const rows = await result.toArray()
  return (isOneObject ? rows[0] : rows) as Result
}
