// The schema that a dataset's files are held to.

import { CorruptFileError, SchemaIncompatibleError } from '../base/errors.js'
import type { ParquetFile } from '../scan/plan/parquet-file.js'
import { crsName } from '../schema/crs.js'
import type { Field } from '../schema/field.js'
import { fieldNamed } from '../schema/lookup.js'
import type { LogicalType } from '../schema/parquet-types.js'
import { formatPath } from '../schema/path.js'
import { printLogicalType } from '../schema/print.js'
import type { StoredField } from '../schema/stored-field.js'

/** One coordinate system has many spellings. */
function withPlainCrs(logical: LogicalType): LogicalType {
  if (logical.type === 'GEOMETRY') return { ...logical, crs: crsName(logical.crs) }
  if (logical.type !== 'GEOGRAPHY') return logical
  return { ...logical, crs: crsName(logical.crs), algorithm: logical.algorithm ?? 'SPHERICAL' }
}

/** How a field is stored, leaving aside its children. Two fields agree if this text does. */
function describeStorage({ nullable, type, column }: StoredField): string {
  const repetition = nullable ? 'optional' : 'required'
  if (!column) return `${repetition} ${type.kind === 'null' ? 'empty group' : type.kind}`
  const { physicalType, width, logicalType } = column
  const isImplied = logicalType?.type === 'INTEGER' && logicalType.isSigned && logicalType.bitWidth === 8 * width
  const length = physicalType === 'FIXED_LEN_BYTE_ARRAY' ? `(${width})` : ''
  return `${repetition} ${physicalType}${length}${logicalType && !isImplied ? ` (${printLogicalType(withPlainCrs(logicalType))})` : ''}`
}

/** A field as the first file that has it stores it. */
class Entry {
  readonly field: StoredField
  readonly file: string
  readonly children: Map<string, Entry>
  /** Whether a file that has its parent lacks it. */
  isSometimesAbsent = false
  #storage: string | undefined

  constructor(field: StoredField, file: string) {
    this.field = field
    this.file = file
    this.children = entriesOf(field.children, file)
  }

  get storage(): string {
    this.#storage ??= describeStorage(this.field)
    return this.#storage
  }

  /** The field itself, unless another file has added to it or lacks part of it. */
  merged(): StoredField {
    const { field, isSometimesAbsent } = this
    const children = Array.from(this.children.values(), child => child.merged())
    const isUnchanged = !isSometimesAbsent && children.every((child, i) => child === field.children[i])
    return isUnchanged ? field : { ...field, nullable: field.nullable || isSometimesAbsent, children }
  }
}

function entriesOf(fields: readonly StoredField[], file: string): Map<string, Entry> {
  return new Map(fields.map(field => [field.name, new Entry(field, file)]))
}

function mergeInto(entries: Map<string, Entry>, fields: readonly StoredField[], file: string): void {
  for (const [name, entry] of entries) if (!fieldNamed(fields, name)) entry.isSometimesAbsent = true
  for (const field of fields) {
    const entry = entries.get(field.name)
    if (!entry) entries.set(field.name, Object.assign(new Entry(field, file), { isSometimesAbsent: true }))
    // A conflict is left for the scan that touches it.
    else if (entry.field.type.kind === field.type.kind && field.type.kind !== 'variant')
      mergeInto(entry.children, field.children, file)
  }
}

export class Reference {
  readonly #entries: Map<string, Entry>
  readonly #allowsAbsence: boolean

  constructor(first: ParquetFile, allowsAbsence: boolean) {
    this.#entries = entriesOf(first.fields, first.name)
    this.#allowsAbsence = allowsAbsence
  }

  merge({ fields, name }: ParquetFile): void {
    mergeInto(this.#entries, fields, name)
  }

  fields(): StoredField[] {
    return Array.from(this.#entries.values(), entry => entry.merged())
  }

  /** Throws unless the file stores each of some pruned fields as the reference does, and well enough to be read. */
  check(file: ParquetFile, touched: readonly Field[]): void {
    const visit = (
      wanted: readonly Field[],
      stored: readonly StoredField[],
      entries: Map<string, Entry>,
      parents: string[],
    ): void => {
      for (const { name, children } of wanted) {
        const entry = entries.get(name) as Entry
        const field = fieldNamed(stored, name)
        if (!field && this.#allowsAbsence) continue
        const place = (): { file: string; column: string } => ({
          file: file.name,
          column: formatPath([...parents, name]),
        })
        if (field?.defect) throw new CorruptFileError(field.defect, place())
        if (!field) {
          const advice = 'mergeSchema or --merge-schema reads it as null'
          throw new SchemaIncompatibleError(
            `the file lacks it, but it is ${entry.storage} in ${entry.file}; ${advice}`,
            place(),
          )
        }
        if (field !== entry.field && describeStorage(field) !== entry.storage) {
          throw new SchemaIncompatibleError(
            `it is ${describeStorage(field)}, but ${entry.storage} in ${entry.file}`,
            place(),
          )
        }
        // Each file may shred a variant in its own way.
        if (children.length > 0 && field.type.kind !== 'variant')
          visit(children, field.children, entry.children, [...parents, name])
      }
    }
    visit(touched, file.fields, this.#entries, [])
  }
}
