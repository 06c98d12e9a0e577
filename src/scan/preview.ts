// What Parquet and Arrow output must know before its first row, and takes a pass over the values: the units that hold INT96
// columns, and the order of categories.

import type { Field } from '../schema/field.js'
import { fieldAt } from '../schema/lookup.js'
import type { TimeUnit } from '../schema/parquet-types.js'
import { formatPath, type Path } from '../schema/path.js'
import type { StoredField } from '../schema/stored-field.js'
import { Zone } from '../time/zone.js'
import type { Batch } from '../vector/batch.js'
import { wordAt } from '../vector/numbers.js'
import { flatten } from '../vector/take.js'
import { type BytesVector, type FixedVector, halvesOf, type StructVector, type Vector } from '../vector/vector.js'
import { type RowsKept, rowsKeptBy, sourcesIn } from './lineage.js'
import type { Scan } from './scan.js'

/** Values this near to 1970 fit 64 bits of nanoseconds in any zone. */
const NEAR_SECONDS = 9.2e9
const BATCH_SIZE = 65_536

/** At least these columns of at least the scan's rows, in any order. It reports no figures. */
function preview<Row, Whole>(
  scan: Scan<Row, Whole>,
  paths: readonly Path[],
  cancelled?: AbortSignal,
): AsyncIterable<Batch<unknown>> {
  const {
    table,
    steps: given,
    options: { threads, signal },
  } = scan.description
  const { aliases, columns, order } = given
  // Groups come in another order on each run, so a slice of them cannot be had twice.
  const slices = table.input ? [] : given.slices
  const steps = {
    ...given,
    columns: aliases ? columns : paths,
    slices,
    order: slices[0] && order,
  }
  return scan.another({ table, steps, options: { threads, signal } }).lentBatches(cancelled, BATCH_SIZE)
}

const pathsWhere = (
  has: (field: StoredField) => unknown,
  fields: readonly Field[],
  parents: string[] = [],
): string[][] =>
  fields.flatMap(field => {
    const path = [...parents, field.name]
    return has(field as StoredField) ? [path] : pathsWhere(has, field.children, path)
  })

/** The vector at a path through any nesting. It may have a dictionary. */
function leafAt(fields: readonly Field[], vectors: readonly Vector[], [name, ...rest]: readonly string[]): Vector {
  const at = fields.findIndex(field => field.name === name)
  if (rest.length === 0) return vectors[at]
  return leafAt(fields[at].children, (flatten(vectors[at], fields[at]) as StructVector).children, rest)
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
  const columns = pathsWhere(({ type }) => type.kind === 'int96', fields).map(path => ({
    path,
    units: new Set<TimeUnit>(preferred),
  }))
  if (columns.length === 0) return new Map()
  const { int96Zone } = table.values
  const zone = int96Zone === undefined ? undefined : Zone.named(int96Zone)
  for await (const { contents } of preview(
    scan,
    columns.map(({ path }) => path),
    signal,
  )) {
    const read = contents.views.map(({ field }) => field)
    for (const { path, units } of columns)
      narrow(units, flatten(leafAt(read, contents.vectors, path), fieldAt(read, path) as Field) as FixedVector, zone)
  }
  return new Map(columns.map(({ path, units }) => [formatPath(path), [...units][0]]))
}

/** For each ordered categorical, by its formatted path, the dictionaries of its files in their order. */
export type SortedCategories = ReadonlyMap<string, readonly BytesVector[]>

/** The order of categories lies in the files' dictionaries, which reordered rows no longer come with. Empty for other rows. */
export async function sortedCategoriesOf(
  scan: Scan<unknown, unknown>,
  signal?: AbortSignal,
  rowsKept: RowsKept = rowsKeptBy(scan),
): Promise<SortedCategories> {
  const isOrdered = ({ arrow }: StoredField): unknown => arrow?.dictionary?.ordered
  const paths = rowsKept === 'reordered' ? pathsWhere(isOrdered, scan.output.fields).filter(sourcesIn(scan)) : []
  const found = paths.map(() => new Set<BytesVector>())
  for await (const { contents } of paths.length > 0 ? preview(scan, paths, signal) : []) {
    const read = contents.views.map(({ field }) => field)
    for (const [i, path] of paths.entries()) {
      const vector = leafAt(read, contents.vectors, path)
      if (vector.kind === 'dictionary') found[i].add(vector.dictionary)
    }
  }
  return new Map(paths.map((path, i) => [formatPath(path), [...found[i]]]))
}
