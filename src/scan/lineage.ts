// How a scan's result stands to its files: which of their rows it has, and which of their columns it copies.
// Whoever carries over what files say of themselves asks here whether that is still true.

import type { Field } from '../schema/field.js'
import type { Scan } from './scan.js'

type AnyScan = Scan<unknown, unknown>

/** `'all'` is every row of the files in their order, and `'reordered'` every row in another. */
export type RowsKept = 'all' | 'reordered' | 'some'

export function rowsKeptBy({ description: { table, steps }, input }: AnyScan): RowsKept {
  const { predicates, slices, byteRange, order } = steps
  if (predicates.length + slices.length > 0 || byteRange || table.input?.isDistinct || table.input?.request)
    return 'some'
  const before = input ? rowsKeptBy(input) : 'all'
  return order && before === 'all' ? 'reordered' : before
}

/** The columns that the files give, before any step. */
export const fileFieldsOf = (scan: AnyScan): readonly Field[] =>
  scan.input ? fileFieldsOf(scan.input) : scan.description.table.fields

/** From the path of a field of the result to that of the files' field whose values it has. Undefined if it is computed. */
export type SourceOf = (path: readonly string[]) => readonly string[] | undefined

export function sourcesIn(scan: AnyScan): SourceOf {
  const { table, fields, outputs } = scan.output
  if (table.input?.request) return () => undefined
  const before: SourceOf = scan.input ? sourcesIn(scan.input) : path => path
  const byName = new Map(fields.map(({ name }, position) => [name, outputs[position]]))
  return ([name, ...inner]) => {
    const output = byName.get(name)
    return output?.op === 'column' ? before([...output.names, ...inner]) : undefined
  }
}
