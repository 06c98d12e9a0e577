// Finds the columns that equality deletes go by.

import { type ColumnRef, columnRef } from '../../expr/expression.js'
import type { Field } from '../../schema/field.js'
import { prune } from '../../schema/prune.js'
import type { StoredField } from '../../schema/stored-field.js'
import { type NameMapping, parseNameMapping } from './name-mapping.js'

/** The leaves that have one value in each row, by id. */
export function leavesOf(fields: readonly Field[], parents: readonly string[] = []): [number, ColumnRef][] {
  return fields.flatMap(({ id, name, type, children }): [number, ColumnRef][] => {
    const names = [...parents, name]
    if (type.kind === 'struct') return leavesOf(children, names)
    return children.length === 0 && id !== undefined ? [[id, columnRef(names, type)]] : []
  })
}

export class KeyColumns {
  readonly fields: readonly StoredField[]
  /** A hidden column for each leaf that the scan's schema lacks, since older equality deletes may go by it. */
  readonly dropped: StoredField[] = []
  /** The name mapping, as the table's property has it. */
  readonly mappingText: string | undefined
  protected readonly leaves: Map<number, ColumnRef>
  #mapping: NameMapping | undefined

  constructor(fields: readonly StoredField[], mappingText: string | undefined) {
    this.fields = fields
    this.mappingText = mappingText
    this.leaves = new Map(leavesOf(fields))
  }

  /** Undefined for a field that is no leaf, or lies in a list or map. */
  leaf(id: number): ColumnRef | undefined {
    return this.leaves.get(id)
  }

  /** The fields pruned to some leaves. */
  holding(leaves: readonly ColumnRef[]): StoredField[] {
    return prune(
      [...this.fields, ...this.dropped],
      leaves.map(({ names }) => ({ names, whole: true })),
    )
  }

  readonly nameMapping = (): NameMapping | undefined => {
    if (this.mappingText !== undefined) this.#mapping ??= parseNameMapping(this.mappingText)
    return this.#mapping
  }
}
