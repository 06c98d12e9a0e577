// Makes scans of stored stages again, with the steps that users take.

import type { Expr } from '../compute/expr.js'
import type { Term } from '../expr/predicate.js'
import type { AggregateRequest } from '../scan/aggregate/functions.js'
import { compute } from '../scan/computing.js'
import type { Scan } from '../scan/scan.js'
import {
  boundOf,
  isPath,
  type Stage,
  type StoredAggregate,
  type StoredColumn,
  selectsComputed,
} from '../scan/stored/format.js'
import type { Field } from '../schema/field.js'
import { fieldNamed } from '../schema/lookup.js'
import type { Path } from '../schema/path.js'
import { noNulls, type VectorBatch } from '../vector/vector.js'

/** It must have been awaited before the stages become scans. Only `select` needs a real `Expr`. */
export async function loadExpr(stages: readonly Stage[]): Promise<void> {
  if (stages.some(selectsComputed)) await compute.load()
}

const columnsOf = (columns: readonly StoredColumn[], exprOf: (term: Term) => Expr): (Path | Record<string, Expr>)[] =>
  columns.map(column => (isPath(column) ? column : { [column.name]: exprOf(column.term) }))

export function requestOf({ measures, groupBy }: StoredAggregate): AggregateRequest {
  const exprOf = (term: Term): Expr => ({ op: 'expression', term }) as Expr
  return {
    aggregate: Object.fromEntries(
      measures.map(({ name, term, ...measure }) => [name, term ? { ...measure, column: exprOf(term) } : measure]),
    ),
    groupBy: groupBy && columnsOf(groupBy, exprOf),
  }
}

/** All but an aggregate. The selection follows the filter and the order, so that its names hide no column from them. */
function withSteps(source: Scan, { where = [], orderBy, select, slices = [], distinct }: Stage): Scan {
  let scan = source
  for (const predicate of where) scan = scan.where(predicate)
  if (orderBy) scan = scan.orderBy(...orderBy)
  if (select) scan = scan.select(...columnsOf(select, term => new compute.loaded.Expr(term)))
  for (const { kind, rows } of slices) scan = scan[kind](rows)
  return distinct ? scan.distinct() : scan
}

/** Each stage reads the rows of the one before. Only the last may have an aggregate, which is left to the caller. */
export const scanOfStages = (source: Scan, stages: readonly Stage[]): Scan =>
  stages.reduce((scan, stage, i) => withSteps(i === 0 ? scan : scan.asSource(), stage), source)

function unusedName(fields: readonly Field[], wanted: string): string {
  return fieldNamed(fields, wanted) ? unusedName(fields, `${wanted}'`) : wanted
}

/**
 * The rows of one task that may be among those of the last stage: its own distinct rows, or its own top rows. The keys of
 * the order follow their columns.
 */
export async function candidatesOf(source: Scan, stages: readonly Stage[]): Promise<Scan> {
  const { orderBy = [], select, slices, ...last } = stages[stages.length - 1]
  const before = stages.slice(0, -1)
  await (orderBy.length > 0 ? compute.load() : loadExpr(stages))
  const { fields } = scanOfStages(source, [...before, { select }]).output
  const bound = boundOf(slices)
  const keys = orderBy.map(({ term }, i) => ({ name: unusedName(fields, `key ${i + 1}`), term }))
  const columns = [...(select ?? fields.map(({ name }) => [name])), ...keys]
  const order = orderBy.length > 0 ? orderBy : undefined
  return scanOfStages(source, [...before, { ...last, orderBy: order, select: columns, slices: bound && [bound] }])
}

/** Candidates get a last column with the position of their task, since partials come in any order. */
export function withPosition(fields: readonly Field[]): {
  fields: Field[]
  add(candidates: VectorBatch, position: number): VectorBatch
} {
  const field = { name: unusedName(fields, 'task'), type: { kind: 'float', bits: 64 }, nullable: false } as const
  return {
    fields: [...fields, { ...field, children: [] }],
    add: ({ length, vectors }, position) => ({
      length,
      vectors: [...vectors, { kind: 'fixed', ...noNulls(length), values: new Float64Array(length).fill(position) }],
    }),
  }
}

/** The rows of a stage, from the candidates of all tasks. Ties go by the tasks' positions, and so keep the source's order. */
export function winnersOf(candidates: Scan, { orderBy = [], slices, distinct }: Stage): Scan {
  const columns = candidates.output.fields.map(({ name }) => [name])
  const keys = columns.splice(-orderBy.length - 1).map((column, i) => ({
    descending: orderBy[i]?.descending ?? false,
    nullsFirst: orderBy[i]?.nullsFirst ?? false,
    term: { op: 'column', column } as const,
  }))
  return withSteps(candidates, distinct ? { select: columns, distinct } : { select: columns, orderBy: keys, slices })
}
