// A tree of readers mirrors the schema. Leaves decode; the fields above them take their shape from the leaves' levels.

import { CorruptFileError } from '../base/errors.js'
import { constantVector } from '../expr/constants.js'
import { formatPath } from '../schema/path.js'
import { columnsOf, hasColumns, type StoredColumn, type StoredField } from '../schema/stored-field.js'
import { noNulls, type Vector } from '../vector/vector.js'
import type { DecodeContext } from './context.js'
import { LeafReader } from './leaf-reader.js'
import type { Levels } from './levels.js'
import type { Decoding, PageSupply } from './page-supply.js'
import type { RowSelection } from './selection.js'
import type { Tally } from './tally.js'

export interface FieldReader {
  /** The field's entries in the selected rows. Moves past the whole span. */
  read(selection: RowSelection): Decoding<Vector>
  /** Moves past rows. It costs nothing until the next `read`. */
  skip(rows: number): void
  /** After the row group's last row, throws if a chunk that was read to there goes on. */
  checkEnd(): Decoding<void>
  /** Before any `read`, the entries of the first leaf's dictionary, if it has one. */
  readDictionary(): Decoding<Vector | undefined>
  tally?(): Tally | undefined
  /** The levels that the last `read` decoded, from a leaf at or under the field. */
  readonly levels: Levels
}

export interface ReaderOptions {
  /** Whether its vectors may stay in the workspace. */
  readonly isResident?: boolean
  /** For a top-level leaf: values from a dictionary of up to this many entries are tallied, and given as nulls. */
  readonly mostTallied?: number
}

export type SupplyFor = (column: StoredColumn) => PageSupply

class GroupReader implements FieldReader {
  readonly levels: Levels
  readonly #field: StoredField
  /** Undefined for a child of which the file stores nothing. */
  readonly #children: readonly (FieldReader | undefined)[]

  constructor(field: StoredField, children: readonly (FieldReader | undefined)[]) {
    this.levels = (children.find(Boolean) as FieldReader).levels
    this.#field = field
    this.#children = children
  }

  *read(selection: RowSelection): Decoding<Vector> {
    const field = this.#field
    const vectors: (Vector | undefined)[] = []
    for (const child of this.#children) vectors.push(child && (yield* child.read(selection)))
    this.#checkAgreement()

    const { length } = vectors.find(Boolean) as Vector
    const nulls = this.levels.nullsOf(field)
    const children = field.children.map(
      (child, i) =>
        vectors[i] ??
        constantVector(child.constant ?? null, child, field.type.kind === 'struct' ? nulls : noNulls(length)),
    )
    if (field.type.kind === 'struct') return { kind: 'struct', ...nulls, children }
    return { kind: 'list', ...nulls, offsets: this.levels.offsetsOf(field), children }
  }

  readDictionary(): Decoding<Vector | undefined> {
    return (this.#children.find(Boolean) as FieldReader).readDictionary()
  }

  skip(rows: number): void {
    for (const child of this.#children) child?.skip(rows)
  }

  *checkEnd(): Decoding<void> {
    for (const child of this.#children) if (child) yield* child.checkEnd()
  }

  #checkAgreement(): void {
    const { type, depth, definedLevel, children } = this.#field
    // A map's key and value must also agree on its entries, one list further in.
    const inward = type.kind === 'struct' ? 0 : 1
    const dissenter = this.#children.findIndex(
      child =>
        child &&
        child.levels !== this.levels &&
        !this.levels.agreesWith(child.levels, depth + inward, definedLevel + inward),
    )
    if (dissenter < 0) return
    const [first, other] = [children, [children[dissenter]]].map(fields => formatPath(columnsOf(fields)[0].path))
    throw new CorruptFileError(`its levels disagree with those of ${first} about the lists and nulls above both`, {
      column: other,
    })
  }
}

/** Undefined for a field of which the file stores nothing. */
export function readerFor(
  field: StoredField,
  context: DecodeContext,
  supplyFor: SupplyFor,
  options: ReaderOptions = {},
): FieldReader | undefined {
  if (field.column) return new LeafReader(context, field, field.column, supplyFor(field.column), options)
  if (!hasColumns(field)) return undefined
  return new GroupReader(
    field,
    field.children.map(child => readerFor(child, context, supplyFor, { isResident: options.isResident })),
  )
}
