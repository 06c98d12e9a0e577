// How a scan's result stands to its files: which of their rows it has, and which of their columns it copies.
// Whoever carries over what files say of themselves asks here whether that is still true.

import type { Scan } from './scan.js'

type AnyScan = Scan<unknown, unknown>

/** `'all'` is every row of the files in their order, and `'reordered'` every row in another. `'some'` promises nothing. */
export type RowsKept = 'all' | 'reordered' | 'some'

export function rowsKeptBy(scan: AnyScan): RowsKept {
  const { table, steps } = scan.description
  const { predicates, slices, byteRange, order } = steps
  return predicates.length + slices.length > 0 || byteRange || table.input ? 'some' : order ? 'reordered' : 'all'
}

/** The scan that reads the files: this one, or one whose result it goes on from. */
export const baseOf = (scan: AnyScan): AnyScan => (scan.input ? baseOf(scan.input) : scan)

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
