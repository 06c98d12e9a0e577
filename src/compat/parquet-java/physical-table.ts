// One file as a table without annotations. A scan of it gives the stored tree and the stored values, so that groups
// need neither know the shapes of lists and maps, nor undo any conversion.

import { CorruptFileError } from '../../base/errors.js'
import type { ParquetFile } from '../../file/parquet-file.js'
import { type DataFile, type Table, tableOfOneFile } from '../../scan/table.js'
import type { DataType } from '../../schema/field.js'
import type { FileSchema } from '../../schema/file-schema.js'
import { fieldAt } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import type { SchemaNode } from '../../schema/schema-tree.js'
import { type StoredColumn, type StoredField, storedFields } from '../../schema/stored-field.js'

function asPlainGroups(node: SchemaNode): SchemaNode {
  return node.element.isGroup() ? { ...node, logicalType: undefined, children: node.children.map(asPlainGroups) } : node
}

/** Integers stay unsigned, since that is their order. */
function physicalTypeOf({ physicalType, logicalType, width }: StoredColumn): DataType {
  const signed = logicalType?.type !== 'INTEGER' || logicalType.isSigned
  if (physicalType === 'INT32' || physicalType === 'INT64') return { kind: 'integer', bits: 8 * width, signed }
  if (physicalType === 'FLOAT' || physicalType === 'DOUBLE') return { kind: 'float', bits: width === 4 ? 32 : 64 }
  return { kind: physicalType === 'BOOLEAN' ? 'boolean' : 'binary' }
}

function asPhysical(field: StoredField): StoredField {
  const { column, children, type } = field
  if (!column) return { ...field, children: children.map(asPhysical) }
  // An interval has no order, so its bounds say nothing of its bytes.
  const hasKnownOrder = column.hasKnownOrder && type.kind !== 'interval'
  return { ...field, type: physicalTypeOf(column), column: { ...column, hasKnownOrder } }
}

/** Numbers that are stored as bytes do not order as those do. */
function isNumberInBytes({ type, column }: StoredField): boolean {
  return ['decimal', 'float', 'int96'].includes(type.kind) && physicalTypeOf(column as StoredColumn).kind === 'binary'
}

function refuseDefects({ name, defect, children }: StoredField, parents: readonly string[] = []): void {
  if (defect) throw new CorruptFileError(defect, { column: formatPath([...parents, name]) })
  for (const child of children) refuseDefects(child, [...parents, name])
}

export class PhysicalTable {
  readonly schema: FileSchema
  /** The fields of the records, one for each child of the projection. */
  readonly output: readonly StoredField[]
  readonly #file: ParquetFile
  /** Columns that only the filter reads. */
  readonly #tested = new Map<SchemaNode, StoredField>()

  /** `projection` is the file's root, with any nodes left out or reordered. */
  constructor(file: ParquetFile, projection: SchemaNode) {
    this.schema = file.schema
    this.#file = file
    this.output = storedFields({ root: asPlainGroups(projection), leaves: file.schema.leaves }).map(asPhysical)
  }

  /** A field that holds the values of a leaf outside any list, in their proper order, and the path to it. */
  comparable(leaf: SchemaNode): { path: readonly string[]; field: StoredField } {
    const field = this.#tested.get(leaf) ?? this.#standingAlone(leaf)
    const projected = fieldAt(this.output, leaf.path)
    if (projected && !isNumberInBytes(field)) return { path: leaf.path, field: projected }
    this.#tested.set(leaf, field)
    return { path: [field.name], field }
  }

  /** It has the fields that `comparable` has given so far. */
  toTable(verifyChecksums: boolean): Table {
    const file = this.#file
    const fields = [...this.output, ...this.#tested.values()]
    for (const field of fields) refuseDefects(field)
    const dataFile: DataFile = { size: () => file.source.size, open: async () => file, fieldsOf: () => fields }
    const values = { binary: 'string', invalidText: 'replace' } as const
    return tableOfOneFile(
      { fields, values, verifyChecksums, limits: file.limits, schemaOf: () => file.schema },
      () => dataFile,
    )
  }

  /** The leaf as a column of its own, which is null wherever a group above it is. */
  #standingAlone(leaf: SchemaNode): StoredField {
    const { root, leaves } = this.schema
    const [field] = storedFields({ root: { ...root, children: [leaf] }, leaves })
    let name = formatPath(leaf.path)
    while (root.children.some(column => column.name === name)) name += ' '
    return { ...(isNumberInBytes(field) ? field : asPhysical(field)), name, nullable: field.definedLevel > 0 }
  }
}
