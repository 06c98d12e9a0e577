// Reads a Parquet schema as fields, through every legacy shape of list and map.

import { CorruptFileError } from '../base/errors.js'
import { hasKnownOrder } from './annotation.js'
import type { ArrowDetails } from './arrow-details.js'
import { type DataType, decimalWords, type Field, type ScalarType } from './field.js'
import { fieldNamed } from './lookup.js'
import type { LogicalType, PhysicalType } from './parquet-types.js'
import { formatPath } from './path.js'
import type { SchemaNode, SchemaTree } from './schema-tree.js'

/** A leaf column of a file. */
export interface StoredColumn {
  /** Its position among a row group's chunks. */
  readonly index: number
  readonly path: readonly string[]
  readonly physicalType: PhysicalType
  readonly logicalType?: LogicalType
  /** False where an annotation may have had its bounds computed in an order that we do not know. */
  readonly hasKnownOrder: boolean
  /** The bytes in one decoded value, or 0 for a BYTE_ARRAY. */
  readonly width: number
  /** An integer's `type_length`: the most bits that a value needs. */
  readonly bitLength?: number
  /** For each list above it, from the outside in, the definition level at which that list has an element. */
  readonly elementLevels: readonly number[]
}

/** The bytes that each value or null takes in a vector. For a byte array, those of its offset. */
export function slotBytesOf({ width, logicalType }: StoredColumn): number {
  return Math.max(width || 4, logicalType?.type === 'DECIMAL' ? 8 * decimalWords(logicalType.precision) : 0)
}

/** A scalar's key as text; a struct's values in order; or for each child of a list or map, the array of its values. */
export type Constant = string | null | readonly Constant[]

/** A field, with the levels that encode it in one file. Plain data. */
export interface StoredField extends Field {
  readonly children: readonly StoredField[]
  /** How many lists it lies in. */
  readonly depth: number
  /** The definition level from which a slot is an entry of this field, null or not. */
  readonly entryLevel: number
  /** The definition level from which that entry is not null. */
  readonly definedLevel: number
  /** Present on a leaf that has data in the file. */
  readonly column?: StoredColumn
  /** Of a variant. */
  readonly annotation?: LogicalType
  /** From `ARROW:schema`. A duration's unit is in `type`. */
  readonly arrow?: Omit<ArrowDetails, 'duration'>
  /** Of a field with a logical or extension type that we do not know: the former, and the `shapeOf` that they describe. */
  readonly origin?: { readonly unknownAnnotation?: string; readonly shape: string }
  /** From GeoParquet's metadata, each as xmin, ymin, xmax, ymax: the columns that bound each row, and the file's bounds. */
  readonly geoBounds?: {
    readonly covering?: readonly (readonly string[])[]
    readonly file?: readonly [number, number, number, number]
  }
  /** From GeoParquet's metadata: each polygon of this geography lies to the left of its rings. */
  readonly isOriented?: boolean
  /** What the column holds, where that has to be promoted to `type`. */
  readonly storedType?: DataType
  /** The value of a field that the file does not store. */
  readonly constant?: Constant
  /** Why the field cannot be read. The rest of the file still can. */
  readonly defect?: string
}

const WIDTHS = { BOOLEAN: 1, INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8, BYTE_ARRAY: 0 }

const UNANNOTATED: Record<PhysicalType, ScalarType> = {
  BOOLEAN: { kind: 'boolean' },
  INT32: { kind: 'integer', bits: 32, signed: true },
  INT64: { kind: 'integer', bits: 64, signed: true },
  INT96: { kind: 'int96' },
  FLOAT: { kind: 'float', bits: 32 },
  DOUBLE: { kind: 'float', bits: 64 },
  BYTE_ARRAY: { kind: 'binary' },
  FIXED_LEN_BYTE_ARRAY: { kind: 'binary' },
}

/** Far above any database's decimals (PostgreSQL declares at most 1,000 digits); each digit costs memory in every row. */
export const MAX_DECIMAL_DIGITS = 10_000

function scalarType({ logicalType: logical, element }: SchemaNode, physicalType: PhysicalType): ScalarType {
  const duration = element.arrow?.duration
  if (duration && physicalType === 'INT64') return { kind: 'integer', bits: 64, signed: true, duration }
  switch (logical?.type) {
    case 'STRING':
    case 'ENUM':
      return { kind: 'string' }
    case 'JSON':
      return { kind: 'json' }
    case 'UUID':
      return { kind: 'uuid' }
    case 'DATE':
      return { kind: 'date' }
    case 'INTERVAL':
      return { kind: 'interval' }
    case 'NULL':
      return { kind: 'null' }
    case 'GEOMETRY':
      return { kind: 'binary', spatial: { edges: 'PLANAR', crs: logical.crs } }
    case 'GEOGRAPHY':
      return { kind: 'binary', spatial: { edges: logical.algorithm ?? 'SPHERICAL', crs: logical.crs } }
    case 'FLOAT16':
      return { kind: 'float', bits: 16 }
    case 'INTEGER':
      return { kind: 'integer', bits: logical.bitWidth, signed: logical.isSigned }
    case 'DECIMAL': {
      // The precision sets a vector's width, and an integer's must stay one word whatever the footer claims.
      const isInteger = physicalType === 'INT32' || physicalType === 'INT64'
      // Past the most digits, a column is refused when it is read. But a filter is bound to its type before that.
      const within = (digits: number, most: number): number => Math.max(Math.min(digits, most), -most)
      return {
        kind: 'decimal',
        precision: within(logical.precision, isInteger ? 18 : MAX_DECIMAL_DIGITS),
        scale: within(logical.scale, MAX_DECIMAL_DIGITS),
      }
    }
    case 'TIME':
      return { kind: 'time', unit: logical.unit, utc: logical.isAdjustedToUTC }
    case 'TIMESTAMP':
      return { kind: 'timestamp', unit: logical.unit, utc: logical.isAdjustedToUTC }
    default:
      return UNANNOTATED[physicalType]
  }
}

/** What is wrong with an element, if it is so damaged that its values have no meaning. */
export function elementDefect({ element, logicalType }: SchemaNode): string | undefined {
  const { name, type, typeLength = 0 } = element
  if (name === null) return 'a schema element has no name'
  if (type === 'FIXED_LEN_BYTE_ARRAY' && !(typeLength >= 1)) return 'the schema gives a FIXED_LEN_BYTE_ARRAY no length'
  if (logicalType?.type !== 'DECIMAL') return undefined
  const { precision, scale } = logicalType
  const plausible = precision >= 1 && precision <= MAX_DECIMAL_DIGITS && Math.abs(scale) <= MAX_DECIMAL_DIGITS
  return plausible ? undefined : `the schema gives a decimal precision ${precision} and scale ${scale}`
}

/** The backward-compatibility rules for lists, in LogicalTypes.md. */
function isElementItself(repeated: SchemaNode, list: SchemaNode): boolean {
  const { children, name } = repeated
  return (
    children.length !== 1 || children[0].repetition === 'REPEATED' || name === 'array' || name === `${list.name}_tuple`
  )
}

/** Old writers annotated only a map's entries. A group around a repeated one has MAP_KEY_VALUE in place of MAP instead. */
const isMapEntry = (node: SchemaNode | undefined): boolean =>
  node?.logicalType?.type === 'MAP' &&
  node.element.convertedType === 'MAP_KEY_VALUE' &&
  [1, 2].includes(node.children.length) &&
  node.children[0].repetition !== 'REPEATED'

/** Rows are objects, which hold one value for a name, so a name that recurs gets a suffix. */
function withDistinctNames(fields: StoredField[]): StoredField[] {
  const taken = new Set(fields.map(field => field.name))
  if (taken.size === fields.length) return fields
  const suffixes = new Map<string, number>()
  return fields.map(field => {
    let suffix = suffixes.get(field.name) ?? 0
    while (suffix > 0 && taken.has(`${field.name}_${suffix}`)) suffix++
    suffixes.set(field.name, suffix + 1)
    if (suffix === 0) return field
    taken.add(`${field.name}_${suffix}`)
    return { ...field, name: `${field.name}_${suffix}` }
  })
}

/** A field that has one value, in a struct that is not null from `definedLevel` on. */
export function constantField(
  { name, type, nullable, children }: Field,
  constant: Constant,
  definedLevel = 0,
): StoredField {
  const parts = type.kind === 'struct' ? (constant as readonly Constant[] | null) : null
  const inner = children.map((child, i) => constantField(child, parts?.[i] ?? null, definedLevel))
  return { name, type, nullable, children: inner, depth: 0, entryLevel: 0, definedLevel, constant }
}

const defectIn = ({ defect, children }: StoredField): string | undefined =>
  defect ?? children.map(defectIn).find(Boolean)

/** Gives a file's fields back, unless one of some pruned fields is stored too badly to be read. */
export function refuseDefects(
  stored: readonly StoredField[],
  touched: readonly Field[],
  file?: string,
  parents: readonly string[] = [],
): readonly StoredField[] {
  for (const { name, children } of touched) {
    const field = fieldNamed(stored, name)
    if (field?.defect) throw new CorruptFileError(field.defect, { file, column: formatPath([...parents, name]) })
    if (field && children.length > 0) refuseDefects(field.children, children, file, [...parents, name])
  }
  return stored
}

/** A variant is read whole or not at all, so a defect in any part is its own. */
export const asVariant = (group: StoredField): StoredField => ({
  ...group,
  type: { kind: 'variant' },
  defect: defectIn(group),
})

export function hasColumns(field: StoredField): boolean {
  return field.column !== undefined || field.children.some(hasColumns)
}

/** The leaves that have data, under the given fields. They are added to `found`. */
export function columnsOf(fields: readonly StoredField[], found: StoredColumn[] = []): StoredColumn[] {
  for (const { column, children } of fields) {
    if (column) found.push(column)
    else columnsOf(children, found)
  }
  return found
}

/** The top-level fields of a file. */
export function storedFields({ root, leaves }: SchemaTree): StoredField[] {
  const leafIndexes = new Map(leaves.map((leaf, index) => [leaf, index]))

  /** `lists` holds the element level of each list around the node. */
  function fieldOf(node: SchemaNode, lists: readonly number[]): StoredField {
    if (node.repetition !== 'REPEATED') return singleOf(node, lists)
    const element = { ...singleOf(node, [...lists, node.maxDefinitionLevel]), name: 'element', id: undefined }
    const list = { ...place(node, lists, { kind: 'list' }, [element]), definedLevel: node.maxDefinitionLevel - 1 }
    return orNull(list)
  }

  /** The node as one value, leaving aside that it may repeat. */
  function singleOf(node: SchemaNode, lists: readonly number[]): StoredField {
    const { type: physicalType, typeLength = 0 } = node.element
    if (physicalType === undefined) return orNull(containerOf(node, lists) ?? structOf(node, lists))
    const column: StoredColumn = {
      index: leafIndexes.get(node) as number,
      path: node.path,
      physicalType,
      logicalType: node.logicalType,
      hasKnownOrder: hasKnownOrder(node.element),
      width: physicalType === 'FIXED_LEN_BYTE_ARRAY' ? typeLength : WIDTHS[physicalType],
      bitLength: physicalType === 'INT32' || physicalType === 'INT64' ? node.element.typeLength : undefined,
      elementLevels: lists,
    }
    return { ...place(node, lists, scalarType(node, physicalType), []), column }
  }

  function structOf(node: SchemaNode, lists: readonly number[]): StoredField {
    const struct = place(
      node,
      lists,
      { kind: 'struct' },
      withDistinctNames(node.children.map(child => fieldOf(child, lists))),
    )
    return node.logicalType?.type === 'VARIANT' ? { ...asVariant(struct), annotation: node.logicalType } : struct
  }

  /** The list or map that the node is annotated as, unless its shape is not that of one. */
  function containerOf(node: SchemaNode, lists: readonly number[]): StoredField | undefined {
    const [repeated] = node.children
    const annotation = node.logicalType?.type ?? (isMapEntry(repeated) ? 'MAP' : undefined)
    if (annotation !== 'LIST' && annotation !== 'MAP') return undefined
    if (node.children.length !== 1 || repeated.repetition !== 'REPEATED') return undefined

    const inner = [...lists, repeated.maxDefinitionLevel]
    const isWrapper =
      annotation === 'MAP' ? [1, 2].includes(repeated.children.length) : !isElementItself(repeated, node)
    const container = (kind: 'list' | 'map', ...children: StoredField[]): StoredField => {
      const names = kind === 'list' ? ['element'] : ['key', 'value']
      const field = place(
        node,
        lists,
        { kind },
        children.map((child, index) => ({
          ...child,
          name: names[index],
          storedAs: isWrapper ? [repeated.name, child.name] : [repeated.name],
        })),
      )
      return { ...field, defect: field.defect ?? elementDefect(repeated) }
    }
    const [first, second] = repeated.children
    if (annotation === 'MAP' && repeated.children.length === 2) {
      return container('map', fieldOf(first, inner), fieldOf(second, inner))
    }
    return container('list', isWrapper ? fieldOf(first, inner) : singleOf(repeated, inner))
  }

  return withDistinctNames(root.children.map(child => fieldOf(child, [])))
}

/** A field's type and those of its children, as text. */
export const shapeOf = ({ type, children }: Field): string =>
  `${JSON.stringify(type)}(${children.map(child => JSON.stringify(child.name) + shapeOf(child))})`

function place(node: SchemaNode, lists: readonly number[], type: DataType, children: StoredField[]): StoredField {
  const { arrow, unknownAnnotation } = node.element
  const field = {
    name: node.name,
    type,
    nullable: node.repetition === 'OPTIONAL',
    id: node.element.fieldId,
    children,
    depth: lists.length,
    entryLevel: lists.at(-1) ?? 0,
    definedLevel: node.maxDefinitionLevel,
    defect: elementDefect(node),
    arrow,
  }
  return unknownAnnotation || arrow?.metadata
    ? { ...field, origin: { unknownAnnotation, shape: shapeOf(field) } }
    : field
}

/** A group without leaves stores nothing, not even whether it is there. */
function orNull(group: StoredField): StoredField {
  return hasColumns(group) ? group : { ...group, type: { kind: 'null' }, nullable: true, children: [] }
}
