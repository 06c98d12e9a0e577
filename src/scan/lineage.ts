// How a scan's result stands to its files: which of their rows it has, and which of their columns it copies.
// Whoever carries over what files say of themselves asks here whether that is still true.

import type { Scan } from './scan.js'
import type { Table, TableInput } from './table.js'

type AnyScan = Scan<unknown, unknown>

/** `'all'` is every row of the files in their order, and `'reordered'` every row in another. `'some'` promises nothing. */
export type RowsKept = 'all' | 'reordered' | 'some'

export function rowsKeptBy(scan: AnyScan): RowsKept {
  const { table, steps } = scan.description
  const { predicates, slices, byteRange, order } = steps
  return predicates.length + slices.length > 0 || byteRange || table.input ? 'some' : order ? 'reordered' : 'all'
}

/** The table of the files, which a scan reads itself or through the results of others. */
export const baseOf = ({ table }: TableInput): Table => (table.input ? baseOf(table.input) : table)

/** From the path of a field of the result to that of the files' field whose values it has. Undefined if it is computed. */
export type SourceOf = (path: readonly string[]) => readonly string[] | undefined

export function sourcesIn(scan: AnyScan): SourceOf {
  const { table, fields, outputs } = scan.output
  if (table.input?.request) return () => undefined
  const before: SourceOf = table.input ? sourcesIn(scan.another({ ...table.input, options: {} })) : path => path
  const byName = new Map(fields.map(({ name }, position) => [name, outputs[position]]))
  return ([name, ...inner]) => {
    const output = byName.get(name)
    return output?.op === 'column' ? before([...output.names, ...inner]) : undefined
  }
}
