// Finds the timestamp units that hold a scan's INT96 columns, which takes a pass over their values.

import type { Field } from '../schema/field.js'
import type { TimeUnit } from '../schema/parquet-types.js'
import { formatPath } from '../schema/path.js'
import { Zone } from '../time/zone.js'
import { wordAt } from '../vector/numbers.js'
import { flatten } from '../vector/take.js'
import { type FixedVector, halvesOf, type Vector } from '../vector/vector.js'
import type { Scan } from './scan.js'

/** Values this near to 1970 fit 64 bits of nanoseconds in any zone. */
const NEAR_SECONDS = 9.2e9

const int96Paths = (fields: readonly Field[], parents: readonly string[]): string[][] =>
  fields.flatMap(({ name, type, children }) =>
    type.kind === 'int96' ? [[...parents, name]] : int96Paths(children, [...parents, name]),
  )

function leafOf(fields: readonly Field[], vectors: readonly Vector[], [name, ...rest]: readonly string[]): Vector {
  const at = fields.findIndex(field => field.name === name)
  const vector = flatten(vectors[at], fields[at])
  return 'children' in vector ? leafOf(fields[at].children, vector.children, rest) : vector
}

/** Takes out of `units` those that a value does not fit exactly. Under a null the value is zero, which fits any. */
function narrow(units: Set<TimeUnit>, { values, length }: FixedVector, zone: Zone | undefined): void {
  const halves = halvesOf(values)
  for (let i = 0; i < length; i++) {
    const nanos = halves[4 * i]
    const seconds = wordAt(halves, 2 * i + 1)
    if (nanos % 1000 !== 0) units.delete('MICROS')
    if (Math.abs(seconds) < NEAR_SECONDS) continue
    const count = BigInt(zone ? zone.instantOf(seconds) : seconds) * 1_000_000_000n + BigInt(nanos)
    if (BigInt.asIntN(64, count) !== count) units.delete('NANOS')
    if (BigInt.asIntN(64, count / 1000n) !== count / 1000n) units.delete('MICROS')
  }
}

/** For each INT96 column, by its formatted path, the first of the `preferred` units that holds all its values, if any. */
export async function int96UnitsOf<Row, Whole>(
  scan: Scan<Row, Whole>,
  preferred: readonly ('MICROS' | 'NANOS')[],
  signal?: AbortSignal,
): Promise<Map<string, TimeUnit | undefined>> {
  const { table, fields } = scan.output
  const columns = int96Paths(fields, []).map(path => ({ path, units: new Set<TimeUnit>(preferred) }))
  if (columns.length === 0) return new Map()
  const { int96Zone } = table.values
  const zone = int96Zone === undefined ? undefined : Zone.named(int96Zone)
  for await (const { contents } of scan.preview(
    columns.map(({ path }) => path),
    signal,
  )) {
    const read = contents.views.map(({ field }) => field)
    for (const { path, units } of columns) narrow(units, leafOf(read, contents.vectors, path) as FixedVector, zone)
  }
  return new Map(columns.map(({ path, units }) => [formatPath(path), [...units][0]]))
}
