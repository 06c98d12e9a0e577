// Prunes manifests and their entries by a query's filter, and gives the part of the filter that is left to test.

import type { Evaluator } from '../../expr/evaluator.js'
import { type ColumnRef, columnsIn, columnsReadBy, type Filter, residual, type Test } from '../../expr/expression.js'
import type { Verdict } from '../../expr/key-set.js'
import type { ColumnStats } from '../../expr/statistics.js'
import { statsOfConstant } from '../../expr/statistics.js'
import { mayIntersectWithin } from '../../geo/box.js'
import { callJudge } from '../../scan/computing.js'
import { judgeWithin } from '../../scan/plan/prune.js'
import { trustsTest, trustsType } from '../../scan/pushdown.js'
import type { Query } from '../../scan/query.js'
import type { FileSummary } from '../../scan/table.js'
import { isNested, spatialOf } from '../../schema/field.js'
import type { ColumnMetrics, ManifestEntry } from '../manifests/manifest.js'
import type { ManifestFile } from '../manifests/manifest-list.js'
import type { Columns } from './columns.js'
import type { Partitioning } from './partitioning.js'
import { boxOfBounds, keyOfBound } from './values.js'

/** A file's bounds are never taken as exact values, since the specification does not promise that they are. */
function statsOfMetrics(
  { values, nulls, nans, lower, upper }: ColumnMetrics,
  rows: number,
  { names, type }: ColumnRef,
): ColumnStats {
  // Some writers count only the rows in which the structs around a field are not null.
  const coversRows = values === undefined ? names.length === 1 : values === rows
  const isPlausible = nulls !== undefined && nulls >= 0 && (nulls < rows || (nulls === rows && !upper))
  const [min, max] = [keyOfBound(lower, type), keyOfBound(upper, type)]
  const isOrdered = min === undefined || max === undefined || min <= max
  // A writer that let NaN into one bound compared the other with it too.
  const isComplete = type.kind !== 'float' || (min !== undefined && max !== undefined)
  // Java merges row groups' unsigned UUID bounds in signed order. The result bounds nothing, even where the two are equal.
  const hasBounds = isOrdered && isComplete && type.kind !== 'uuid'
  return {
    rows,
    nullCount: coversRows && isPlausible ? nulls : undefined,
    min: hasBounds ? min : undefined,
    max: hasBounds ? max : undefined,
    mayHoldNaN: type.kind === 'float' && nans !== 0,
    mayIntersect: spatialOf(type) && mayIntersectWithin(boxOfBounds(lower, upper)),
  }
}

export class Pruner {
  /** The columns whose metrics it looks at. Those of each entry must start with them. */
  readonly metricIds: readonly number[]
  readonly #query: Query
  readonly #evaluator: Evaluator
  readonly #mayReadAsNull: boolean
  readonly #ids: ReadonlyMap<ColumnRef, number | undefined>

  constructor(query: Query, columns: Columns, evaluator: Evaluator) {
    const { filter, outputs, order = [], sink, pushdown } = query
    const values = sink.kind === 'aggregate' ? outputs : order.map(({ value }) => value)
    const named = [...columnsIn(filter), ...values.flatMap(columnsReadBy)]
    this.#query = query
    this.#evaluator = evaluator
    this.#mayReadAsNull = columns.hasNameMapping
    this.#ids = new Map(named.map(column => [column, isNested(column.type) ? undefined : columns.idOf(column)]))
    const ids = [...new Set(this.#ids.values())].filter(id => id !== undefined)
    this.metricIds = pushdown.statistics ? columns.withSoundMetrics(ids) : []
  }

  mayMatch({ partitions, liveFiles }: ManifestFile, spec: Partitioning | undefined): boolean {
    const { filter, pushdown } = this.#query
    if (liveFiles === 0) return false
    if (!spec || !pushdown.partitions) return true
    return residual(filter, test => spec.judgeSummaries(test, this.#ids.get(test.column), partitions)) !== undefined
  }

  byPartition({ partition }: ManifestEntry, spec: Partitioning): Filter | undefined {
    const { filter, pushdown } = this.#query
    if (!pushdown.partitions) return filter
    const judge = (test: Test): Verdict => {
      const id = this.#ids.get(test.column)
      const value = test.op === 'like' ? spec.constantOf(id, partition) : undefined
      return value === undefined ? spec.judgePartition(test, id, partition) : this.#evaluator.judgeConstant(test, value)
    }
    const statsOf = (column: ColumnRef): ColumnStats => {
      const value = spec.constantOf(this.#ids.get(column), partition)
      return value === undefined ? { rows: 1 } : statsOfConstant(value, column.type, 1)
    }
    return residual(filter, judge, callJudge(statsOf))
  }

  /** Of an equality delete, only the key's columns say which rows it can touch. */
  byMetrics(entry: ManifestEntry, filter: Filter): Filter | undefined {
    const { pushdown } = this.#query
    const statsOf = (column: ColumnRef): ColumnStats => {
      const speaks = entry.content === 'data' || entry.equalityIds?.includes(this.#ids.get(column) ?? -1)
      return (speaks && trustsType(column.type, pushdown) && this.#statsFromMetrics(entry, column)) || { rows: 1 }
    }
    const judge = (test: Test): Verdict =>
      trustsTest(test, pushdown) ? judgeWithin(pushdown, test, statsOf(test.column)) : 'some'
    return residual(filter, judge, callJudge(statsOf))
  }

  /** For a file from which no row has been deleted. */
  summaryOf(entry: ManifestEntry, spec: Partitioning): FileSummary | undefined {
    const { pushdown } = this.#query
    const rows = entry.recordCount
    if (!rows || !pushdown.statistics) return undefined
    return {
      rows,
      statsOf: column => {
        const value = pushdown.partitions ? spec.constantOf(this.#ids.get(column), entry.partition) : undefined
        if (value !== undefined) return statsOfConstant(value, column.type, rows)
        return (trustsType(column.type, pushdown) && this.#statsFromMetrics(entry, column)) || { rows }
      },
    }
  }

  #statsFromMetrics({ metrics, recordCount }: ManifestEntry, column: ColumnRef): ColumnStats | undefined {
    const position = this.metricIds.indexOf(this.#ids.get(column) ?? -1)
    const stated = position < 0 || column.type.kind === 'null' ? undefined : metrics[position]
    const stats = stated && recordCount ? statsOfMetrics(stated, recordCount, column) : undefined
    return stats && this.#mayReadAsNull ? { ...stats, nullCount: undefined } : stats
  }
}
