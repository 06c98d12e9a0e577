// A tree of readers mirrors the schema. Leaves decode; the fields above them take their shape from the leaves' levels.

import { CorruptFileError, locate } from '../base/errors.js'
import { constantVector } from '../expr/constants.js'
import { variants } from '../on-demand.js'
import { someType } from '../schema/field.js'
import { formatPath } from '../schema/path.js'
import { columnsOf, hasColumns, type StoredColumn, type StoredField } from '../schema/stored-field.js'
import { byteSize, noNulls, nullVector, type StructVector, type Vector } from '../vector/vector.js'
import type { DecodeContext } from './context.js'
import { type FieldReader, LeafReader, type ReaderOptions } from './leaf-reader.js'
import { promotions } from './leaf-vector.js'
import type { Levels } from './levels.js'
import type { Decoding, PageSupply, RowSelection } from './page-supply.js'

export type SupplyFor = (column: StoredColumn) => PageSupply

const hasConstant = ({ constant = null }: StoredField): boolean => constant !== null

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
    const isRepeated = field.type.kind === 'list' || field.type.kind === 'map'
    const vectors: (Vector | undefined)[] = []
    for (const child of this.#children) vectors.push(child && (yield* child.read(selection)))
    this.#checkAgreement()

    const { length } = vectors.find(Boolean) as Vector
    const nulls = this.levels.nullsOf(field)
    const unstored = (child: StoredField): Vector =>
      hasConstant(child)
        ? constantVector(child.constant ?? null, child, isRepeated ? noNulls(length) : nulls)
        : nullVector(length)
    const children = field.children.map((child, i) => vectors[i] ?? unstored(child))
    if (!isRepeated) return { kind: 'struct', ...nulls, children }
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
    const inward = type.kind === 'map' || type.kind === 'list' ? 1 : 0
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

class VariantReader extends GroupReader {
  readonly #column: string
  readonly #context: DecodeContext
  readonly #unshred: (stored: StructVector) => StructVector

  constructor(
    field: StoredField,
    children: readonly (FieldReader | undefined)[],
    path: readonly string[],
    context: DecodeContext,
  ) {
    super(field, children)
    this.#column = formatPath(path)
    this.#unshred = this.#located(() => variants.loaded.unshredder(field, context.checkRoom))
    this.#context = context
  }

  override *read(selection: RowSelection): Decoding<Vector> {
    const stored = yield* super.read(selection)
    const vector = this.#located(() => this.#unshred(stored as StructVector))
    this.#context.batchBytes += byteSize(vector.children[1])
    return vector
  }

  #located<Result>(work: () => Result): Result {
    try {
      return work()
    } catch (error) {
      throw locate(error, { column: this.#column })
    }
  }
}

const isPromoted = ({ storedType, children }: StoredField): boolean => Boolean(storedType) || children.some(isPromoted)

/** Must come before `readerFor`. */
export async function loadReaders(fields: readonly StoredField[]): Promise<void> {
  if (someType(fields, ({ kind }) => kind === 'variant')) await variants.load()
  if (fields.some(isPromoted)) await promotions.load()
}

/** Undefined for a field of which the file stores nothing. */
export function readerFor(
  field: StoredField,
  context: DecodeContext,
  supplyFor: SupplyFor,
  options: ReaderOptions = {},
  parents: readonly string[] = [],
): FieldReader | undefined {
  if (field.column) return new LeafReader(context, field, field.column, supplyFor(field.column), options)
  if (!hasColumns(field)) return undefined
  const path = [...parents, field.name]
  const isVariant = field.type.kind === 'variant'
  const inner = {
    isResident: options.isResident && field.type.kind === 'struct',
    readsOnlyNulls: options.readsOnlyNulls && !isVariant,
  }
  const children = field.children.map(child => readerFor(child, context, supplyFor, inner, path))
  return isVariant ? new VariantReader(field, children, path, context) : new GroupReader(field, children)
}
