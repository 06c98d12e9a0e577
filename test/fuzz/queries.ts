// Random ways to read a file or a table: filters, slices and aggregates, to rows, arrays, JSON text or Arrow.

import { toArrowStream } from '../../src/arrow/index.js'
import * as m from '../../src/index.js'
import { type Field, spatialOf } from '../../src/schema/field.js'
import { type Random, times } from '../kernels/random.js'

/** A service would stop somewhere too. Aggregates run to the end. */
const MOST_ROWS = 20_000
const MOST_BYTES = 1 << 20

interface Scannable {
  scan(options: m.ScanOptions): m.Scan
}

/** A column with one value in each row, and the values that the sound specimen has there. */
export interface Leaf {
  readonly path: readonly string[]
  readonly type: Field['type']
  readonly values: readonly m.Literal[]
}

function leavesIn(fields: readonly Field[], rows: readonly unknown[], above: readonly string[]): Leaf[] {
  return fields.flatMap(({ name, type, children }) => {
    const { kind } = type
    const values = rows.map(row => (row as Record<string, m.Literal>)[name]).filter(value => value !== null)
    const path = [...above, name]
    if (kind === 'struct') return leavesIn(children, values, path)
    if (kind === 'variant') return [{ path, type, values: [] }]
    return kind === 'list' || kind === 'map' ? [] : [{ path, type, values }]
  })
}

export async function leavesOf(source: Scannable): Promise<Leaf[]> {
  const scan = source.scan({ threads: 1 }).limit(200)
  return leavesIn(scan.output.fields, await scan.toArray(), [])
}

/** It may cross the antimeridian. */
export function drawBox(random: Random): [number, number, number, number] {
  const south = random.between(-90, 90)
  return [random.between(-180, 180), south, random.between(-180, 180), random.between(south, 90)]
}

function drawTest(random: Random, { path, type, values }: Leaf): m.Predicate {
  if (values.length === 0 || random.chance(0.1)) return random.pick([m.isNull, m.isNotNull])(path)
  if (spatialOf(type)) return m.intersects(path, drawBox(random))
  const value = random.pick(values)
  if (type.kind === 'string' && random.chance(0.3)) return m.like(path, `%${[...String(value)].at(-1) ?? '_'}%`)
  if (random.chance(0.2))
    return m.isIn(
      path,
      times(3, () => random.pick(values)),
    )
  return random.pick([m.eq, m.eq, m.notEq, m.lt, m.gtEq])(path, value)
}

async function firstRows(scan: m.Scan): Promise<unknown[]> {
  const rows: unknown[] = []
  for await (const row of scan.rows()) if (rows.push(row) === MOST_ROWS) break
  return rows
}

function arraysOf(column: m.Column): unknown[] {
  const { children, offsets, validity } = column
  return [validity, offsets, ...(children.length > 0 ? children.map(arraysOf) : [column.values])]
}

async function firstArrays(scan: m.Scan): Promise<unknown[]> {
  const arrays: unknown[] = []
  let rowCount = 0
  for await (const batch of scan.batches()) {
    arrays.push(batch.columns.map(arraysOf))
    rowCount += batch.length
    if (rowCount >= MOST_ROWS) break
  }
  return arrays
}

async function firstBytes(stream: ReadableStream<Uint8Array>): Promise<Buffer> {
  const pieces: Uint8Array[] = []
  let length = 0
  for await (const piece of stream) {
    pieces.push(piece)
    length += piece.length
    if (length > MOST_BYTES) break
  }
  return Buffer.concat(pieces)
}

function drawAggregate(random: Random, leaves: readonly Leaf[]): (scan: m.Scan) => Promise<unknown> {
  const { path, values } = random.pick(leaves)
  const isNumber = typeof values[0] === 'number' || typeof values[0] === 'bigint'
  const figure = random.pick([
    m.count,
    ...(values.length > 0 ? [m.min, m.max] : []),
    ...(isNumber ? [m.sum, m.sum, m.avg] : []),
  ])(path)
  const groupBy = times(random.pick([0, 0, 1, 2]), () => random.pick(leaves)).map(leaf => leaf.path)
  const aggregates = { figure, ...(random.chance(0.5) && { rows: m.count() }) }
  return scan => scan.aggregate(aggregates, groupBy.length > 0 ? { groupBy: [...new Set(groupBy)] } : undefined)
}

export function drawValueOptions(random: Random): m.ValueOptions {
  if (random.chance(0.6)) return {}
  return {
    int64: random.pick(['bigint', 'bigint', 'number', 'string']),
    decimal: random.pick(['string', 'number', 'bigint']),
    timestamp: random.pick(['timestamp', 'date', 'string', 'bigint']),
    date: random.pick(['string', 'date', 'number']),
    json: random.pick(['string', 'parse']),
    binary: random.pick(['bytes', 'bytes', 'string']),
    map: random.pick(['auto', 'map', 'entries']),
    invalidText: random.pick(['error', 'replace']),
    geometry: random.pick(['wkb', 'geojson', 'geojson']),
    int96Zone: random.chance(0.05) ? 'Europe/Paris' : undefined,
  }
}

export type Query = (source: Scannable) => Promise<unknown>

export interface QueryMix {
  /** Only a filter makes a scan read statistics, indexes and Bloom filters. */
  readonly filterShare?: number
  readonly aggregateShare?: number
  /** Small ones make a long scan slow, at the caller's own wish. */
  readonly batchSizes?: readonly number[]
}

export function drawQuery(random: Random, leaves: readonly Leaf[], mix: QueryMix): Query {
  const { filterShare = 0.4, aggregateShare = 0.2, batchSizes = [1000, 17] } = mix
  const options = {
    threads: 1,
    pushdown: random.chance(0.85),
    batchSize: random.pick([undefined, undefined, undefined, ...batchSizes]),
  }
  const tests =
    leaves.length > 0 && random.chance(filterShare)
      ? times(random.pick([1, 1, 2]), () => drawTest(random, random.pick(leaves)))
      : []
  const filter = tests.length > 1 ? random.pick([m.and, m.or])(...tests) : tests[0]
  const aggregate = leaves.length > 0 && random.chance(aggregateShare) ? drawAggregate(random, leaves) : undefined
  const slice = random.pick([undefined, undefined, undefined, undefined, 'offset', 'offset', 'limit', 'tail'] as const)
  const sliceRows = random.size(60)
  const read = random.pick<(scan: m.Scan) => Promise<unknown>>([
    ...times(5, () => firstRows),
    ...times(2, () => firstArrays),
    ...times(2, () => (scan: m.Scan) => firstBytes(scan.jsonLines())),
    ...times(2, () => (scan: m.Scan) => firstBytes(toArrowStream(scan))),
    async scan => String(await scan.explain()),
  ])
  return source => {
    const whole = source.scan(options)
    const scan = filter ? whole.where(filter) : whole
    return aggregate ? aggregate(scan) : read(slice ? scan[slice](sliceRows) : scan)
  }
}
