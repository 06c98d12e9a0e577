// One file as a table without annotations. A scan of it gives the stored tree and the stored values, so that a caller
// need neither know the shapes of lists and maps, nor undo any conversion.

import { InvalidArgumentError } from '../base/errors.js'
import { floatOfKey } from '../expr/keys.js'
import type { Literal } from '../expr/predicate.js'
import { keyOfStored } from '../expr/stored-keys.js'
import type { ParquetFile } from '../file/parquet-file.js'
import type { ScanOptions } from '../scan/options.js'
import { Scan } from '../scan/scan.js'
import { type DataFile, tableOfOneFile } from '../scan/table.js'
import type { DataType } from '../schema/field.js'
import type { FileSchema } from '../schema/file-schema.js'
import { fieldAt, noSuchColumn } from '../schema/lookup.js'
import { formatPath } from '../schema/path.js'
import type { SchemaNode } from '../schema/schema-tree.js'
import { refuseDefects, type StoredColumn, type StoredField, storedFields } from '../schema/stored-field.js'
import { formatDecimal, signedBigEndian } from '../vector/numbers.js'

function asPlainGroups(node: SchemaNode): SchemaNode {
  return node.element.isGroup() ? { ...node, logicalType: undefined, children: node.children.map(asPlainGroups) } : node
}

/** The type of the stored values. Unsigned integers stay unsigned, so that they keep their order. */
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

/** Whether the leaf is a number stored as bytes, whose order is not that of its bytes. */
function isNumberInBytes({ type, column }: StoredField): boolean {
  return ['decimal', 'float', 'int96'].includes(type.kind) && physicalTypeOf(column as StoredColumn).kind === 'binary'
}

/** A leaf as a filter compares it. */
export interface ComparableLeaf {
  /** The column for a predicate to name. */
  readonly path: readonly string[]
  /** Whether it is INT96, and so must be compared with a `Timestamp`. */
  readonly holdsInstants: boolean
  /** The literal for a value as it is stored. The bytes of an INT96 are only checked. */
  literalOf(stored: Literal): Literal
}

function literalOfBytes(bytes: Uint8Array, field: StoredField): Literal {
  const { type } = field
  if (type.kind === 'binary') return bytes
  const column = field.column as StoredColumn
  if (type.kind === 'decimal' ? bytes.length === 0 : bytes.length !== column.width) {
    const place = { column: column.path.join('.') }
    throw new InvalidArgumentError(`a Binary of ${bytes.length} bytes is no value of this column`, place)
  }
  if (type.kind === 'decimal') return formatDecimal(signedBigEndian(bytes), type.scale)
  return type.kind === 'int96' ? bytes : floatOfKey(keyOfStored(bytes, type, column) as bigint)
}

function comparableAs(path: readonly string[], field: StoredField): ComparableLeaf {
  const { type } = field
  function literalOf(stored: Literal): Literal {
    if (stored instanceof Uint8Array) return literalOfBytes(stored, field)
    return type.kind === 'integer' && !type.signed
      ? BigInt.asUintN(type.bits, BigInt(stored as number | bigint))
      : stored
  }
  return { path, holdsInstants: type.kind === 'int96', literalOf }
}

export class PhysicalTable {
  readonly schema: FileSchema
  /** The fields of the records, one for each child of the projection. */
  readonly #output: readonly StoredField[]
  readonly #file: ParquetFile
  /** Columns that only the filter reads. */
  readonly #tested = new Map<SchemaNode, StoredField>()

  /** `projection` is the file's root, with any nodes left out or reordered. */
  constructor(file: ParquetFile, projection: SchemaNode) {
    this.schema = file.schema
    this.#file = file
    this.#output = storedFields({ root: asPlainGroups(projection), leaves: file.schema.leaves }).map(asPhysical)
  }

  /** The error for a path that the file lacks, which suggests the nearest that it has. */
  noSuchColumn(path: readonly string[]): Error {
    return noSuchColumn(storedFields(this.schema), path)
  }

  /** Makes a leaf outside any list available to filters, with its values in their proper order. */
  comparable(leaf: SchemaNode): ComparableLeaf {
    const field = this.#tested.get(leaf) ?? this.#standingAlone(leaf)
    const projected = fieldAt(this.#output, leaf.path)
    if (projected && !isNumberInBytes(field)) return comparableAs(leaf.path, projected)
    this.#tested.set(leaf, field)
    return comparableAs([field.name], field)
  }

  /** A scan of the projection. Its filter may name the leaves that `comparable` has given so far. */
  scan({ verifyChecksums, ...options }: ScanOptions & { readonly verifyChecksums: boolean }): Scan {
    const file = this.#file
    const fields = [...this.#output, ...this.#tested.values()]
    refuseDefects(fields, fields, file.name)
    const dataFile: DataFile = { size: () => file.source.size, open: async () => file, fieldsOf: () => fields }
    const values = { binary: 'string', invalidText: 'replace' } as const
    const table = tableOfOneFile(
      { fields, values, verifyChecksums, limits: file.limits, schemaOf: () => file.schema },
      () => dataFile,
    )
    const scan: Scan = Scan.of(table, options)
    return this.#output.length > 0 ? scan.select(...this.#output.map(({ name }) => [name])) : scan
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
