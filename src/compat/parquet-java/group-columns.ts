// What the groups of one batch share: its columns, each beside its type, and prepared when first used.

import { type Column, InvalidArgumentError } from '../../index.js'
import { INT96_BYTES } from './binary.js'
import type { GroupType, PrimitiveTypeName, Type } from './types.js'

/** One field, across all the groups that have it. */
export class FieldColumn {
  readonly kind: PrimitiveTypeName | 'GROUP'
  readonly #type: Type
  readonly #file: string
  readonly #validity: Uint8Array | undefined
  /** Where each group's values lie, if the field is repeated. */
  readonly #offsets: Int32Array | undefined
  readonly #entries: Column
  #values: Column['values'] | undefined
  #texts: string[] | undefined
  #groups: GroupColumns | undefined

  constructor(type: Type, column: Column, file: string) {
    // A group without leaves stores nothing, and is read as a column of nulls even where it is repeated.
    const [elements] = type.isRepetition('REPEATED') ? column.children : []
    this.kind = type.isPrimitive() ? type.asPrimitiveType().getPrimitiveTypeName() : 'GROUP'
    this.#type = type
    this.#file = file
    this.#validity = column.validity
    this.#offsets = elements && column.offsets
    this.#entries = elements ?? column
  }

  countIn(group: number): number {
    const offsets = this.#offsets
    if (offsets) return offsets[group + 1] - offsets[group]
    return this.#validity ? (this.#validity[group >> 3] >> (group & 7)) & 1 : 1
  }

  /** Where a group's value lies among the entries. */
  entryOf(group: number, index: number): number {
    const count = this.countIn(group)
    if (Number.isInteger(index) && index >= 0 && index < count) return (this.#offsets?.[group] ?? group) + index
    const reason = count === 0 ? 'it is null or empty here' : `it has ${count}`
    throw this.fault(`there is no value ${index}: ${reason}; check getFieldRepetitionCount first`)
  }

  get values(): Column['values'] {
    this.#values ??= this.#entries.values
    return this.#values
  }

  /** Decoding a whole column at once takes a fraction of the time that each entry alone would. */
  get texts(): string[] {
    this.#texts ??= this.#entries.toArray() as string[]
    return this.#texts
  }

  get groups(): GroupColumns {
    this.#groups ??= new GroupColumns(this.#type.asGroupType(), this.#entries.children, this.#file)
    return this.#groups
  }

  bytesAt(entry: number): Uint8Array {
    const bytes = this.values as Uint8Array
    const { offsets } = this.#entries
    if (offsets) return bytes.subarray(offsets[entry], offsets[entry + 1])
    const width = this.kind === 'INT96' ? INT96_BYTES : this.#type.asPrimitiveType().getTypeLength()
    return bytes.subarray(entry * width, (entry + 1) * width)
  }

  fault(reason: string): InvalidArgumentError {
    return new InvalidArgumentError(reason, { file: this.#file, column: this.#type.label })
  }
}

export class GroupColumns {
  readonly type: GroupType
  readonly #fields: readonly FieldColumn[]

  constructor(type: GroupType, columns: readonly Column[], file: string) {
    this.type = type
    this.#fields = type.getFields().map((field, index) => new FieldColumn(field, columns[index], file))
  }

  field(field: string | number): FieldColumn {
    return this.#fields[this.type.indexOf(field)]
  }
}
