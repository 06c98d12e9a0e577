// What a file may say of the order of an ordered scan's rows. Readers rely on it, so it ends at the first key in doubt.

import type { SortingColumn } from '../format/metadata.js'
import type { Scan } from '../scan/scan.js'
import { type DataType, describeType, type Field, spatialOf } from '../schema/field.js'
import { fieldAt, lookUp, namesOf } from '../schema/lookup.js'
import type { StoredField } from '../schema/stored-field.js'

type AnyScan = Scan<unknown, unknown>
type OrderKey = NonNullable<AnyScan['description']['steps']['order']>[number]

/** JSON has no bigints, and only one spelling for NaN and the infinities. */
const textOf = (term: OrderKey['term']): string =>
  JSON.stringify(term, (_, part) => (typeof part === 'object' ? part : `${typeof part} ${part}`))

/** The path in the scan's result of a field that has the key's values. */
function pathOf({ term }: OrderKey, scan: AnyScan): readonly string[] | undefined {
  const { table, fields, outputs } = scan.output
  if (term.op !== 'column') {
    const columns = scan.description.steps.columns ?? []
    const [name] = columns.flatMap(column =>
      typeof column === 'object' && 'term' in column && textOf(column.term) === textOf(term) ? column.name : [],
    )
    return name === undefined ? undefined : [name]
  }
  const names = namesOf(lookUp(table.fields, term.column, table.caseSensitive))
  for (const [i, output] of outputs.entries()) {
    if (output.op === 'column' && output.names.every((name, depth) => name === names[depth]))
      return [fields[i].name, ...names.slice(output.names.length)]
  }
  return undefined
}

const formOf = (type: DataType): string => `${type.kind} ${describeType(type)} ${'unit' in type && type.unit}`

/** Parquet gives some types no order, and a value that is written as another type may lose its own. */
const keepsOrder = (read: Field, { type }: Field): boolean =>
  type.kind !== 'int96' && type.kind !== 'null' && !spatialOf(type) && formOf(type) === formOf(read.type)

/** `written` are the file's fields. */
export function sortingColumnsOf(scan: AnyScan, written: readonly StoredField[]): SortingColumn[] {
  const columns: SortingColumn[] = []
  for (const key of scan.description.steps.order ?? []) {
    const path = pathOf(key, scan)
    const [read, leaf] = [path && fieldAt(scan.output.fields, path), path && fieldAt(written, path)]
    if (!read || !leaf?.column || !keepsOrder(read, leaf)) break
    const columnIdx = leaf.column.index
    if (!columns.some(column => column.columnIdx === columnIdx))
      columns.push({ columnIdx, descending: key.descending, nullsFirst: key.nullsFirst })
  }
  return columns
}
