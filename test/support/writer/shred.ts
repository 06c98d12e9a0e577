// Dremel's record shredding.

import type { Field, Row, Schema } from './schema.js'

export interface Slot {
  readonly repetition: number
  readonly definition: number
  /** Present only where the definition level is the column's maximum. */
  readonly value?: Uint8Array
}

export const valuesOf = (slots: readonly Slot[]): Uint8Array[] => slots.flatMap(({ value }) => (value ? [value] : []))

export const countRows = (slots: readonly Slot[]): number => slots.filter(slot => slot.repetition === 0).length

const leafCount = ({ type }: Field): number =>
  type.kind === 'leaf' ? 1 : type.fields.reduce((count, field) => count + leafCount(field), 0)

/** The slots of each leaf column. */
export function shred(schema: Schema, rows: readonly Row[]): Slot[][] {
  const columns = schema.flatMap(field => Array.from({ length: leafCount(field) }, (): Slot[] => []))
  // A record is walked depth first, so its leaves come up in the order of the columns.
  let next = 0

  /** `depth` counts the repeated fields above. */
  function visit(field: Field, value: unknown, above: Slot, depth: number): void {
    const { type } = field
    const isRepeated = field.repetition === 'REPEATED'
    const occurrences = value === null || value === undefined ? [] : isRepeated ? (value as unknown[]) : [value]
    if (occurrences.length === 0) {
      if (field.repetition === 'REQUIRED') throw new Error(`the required field ${field.name} has no value`)
      for (let left = leafCount(field); left > 0; left--) columns[next++].push(above)
    }
    const first = next
    const definition = above.definition + Number(field.repetition !== 'REQUIRED')
    occurrences.forEach((occurrence, index) => {
      const repetition = index === 0 ? above.repetition : depth + 1
      next = first
      if (type.kind === 'leaf') columns[next++].push({ repetition, definition, value: type.store(occurrence) })
      else {
        const record = type.toRecord(occurrence)
        for (const child of type.fields) {
          visit(child, record[child.name], { repetition, definition }, depth + Number(isRepeated))
        }
      }
    })
  }

  for (const row of rows) {
    next = 0
    for (const field of schema) visit(field, row[field.name], { repetition: 0, definition: 0 }, 0)
  }
  return columns
}
