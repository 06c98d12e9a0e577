/** Which of the next `span` rows to read. */
export interface RowSelection {
  readonly span: number
  /** Ascending offsets into the span. Absent where every row is wanted. */
  readonly rows?: Int32Array
}

export function selectedCount({ span, rows }: RowSelection): number {
  return rows ? rows.length : span
}

/** Some of a selection's `rows` that were decoded in one go, with those between them. */
export interface DecodedRun {
  readonly first: number
  readonly count: number
  readonly shift: number
}
