// Column metrics, as a manifest records them.

import { columnsOf, type Row, shred, valuesOf } from '../writer/index.js'
import { allFields, type IcebergField, leafTypeOf, parquetSchemaOf, singleValue, singleValueOfStored } from './types.js'

export interface Metrics<Bound = Uint8Array> {
  readonly values?: number
  readonly nulls?: number
  readonly nans?: number
  readonly lower?: Bound
  readonly upper?: Bound
}

/** By field id. */
export type MetricsById<Bound = Uint8Array> = Readonly<Record<number, Metrics<Bound>>>

/** Takes values as Parquet stores them, without the nulls. Bounds are exact, never cut short. */
export function summariseStored(type: string, stored: readonly Uint8Array[]): Metrics {
  const { sortKey = () => 0 } = leafTypeOf(type)
  const keyed = stored.map(bytes => ({ bytes, key: sortKey(bytes) })).filter(({ key }) => !Number.isNaN(key))
  const nans = type === 'float' || type === 'double' ? stored.length - keyed.length : undefined
  if (keyed.length === 0) return { nans }
  const precedes = (a: (typeof keyed)[number], b: typeof a): boolean =>
    a.key < b.key || (Object.is(a.key, -0) && Object.is(b.key, 0))
  return {
    nans,
    lower: singleValueOfStored(type, keyed.reduce((a, b) => (precedes(b, a) ? b : a)).bytes),
    upper: singleValueOfStored(type, keyed.reduce((a, b) => (precedes(a, b) ? b : a)).bytes),
  }
}

/** Columns inside lists and maps get none. */
export function metricsOf(fields: readonly IcebergField[], rows: readonly Row[]): MetricsById {
  const schema = parquetSchemaOf(fields)
  const slots = shred(schema, rows)
  const leaves = allFields(fields).filter(({ type }) => typeof type === 'string' && type !== 'unknown')
  const metrics: Record<number, Metrics> = {}
  columnsOf(schema).forEach(({ maxRepetition }, i) => {
    if (maxRepetition > 0) return
    const stored = valuesOf(slots[i])
    const summary = summariseStored(leaves[i].type as string, stored)
    metrics[leaves[i].id] = { values: rows.length, nulls: rows.length - stored.length, ...summary }
  })
  return metrics
}

/** An override's bounds are values or serialised bytes. Undefined removes a metric. */
export function overrideMetrics(
  computed: MetricsById,
  overrides: MetricsById<unknown>,
  typeOf: (id: number) => string,
): MetricsById {
  const serialise = (id: number, bound: unknown): Uint8Array | undefined =>
    bound === undefined || bound instanceof Uint8Array ? bound : singleValue(typeOf(id), bound)
  const metrics: Record<number, Metrics> = { ...computed }
  for (const key of Object.keys(overrides)) {
    const id = Number(key)
    const { values, nulls, nans, lower, upper } = metrics[id] ? { ...metrics[id], ...overrides[id] } : overrides[id]
    metrics[id] = { values, nulls, nans, lower: serialise(id, lower), upper: serialise(id, upper) }
  }
  return metrics
}
