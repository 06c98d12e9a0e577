// The schema that a dataset's files are held to: that of the first, or all of theirs merged.

import { SchemaIncompatibleError } from '../base/errors.js'
import type { ParquetFile } from '../file/parquet-file.js'
import type { ArrowDetails } from '../schema/arrow-details.js'
import { crsName } from '../schema/crs.js'
import { type DataType, describeType, type Field, isSameType } from '../schema/field.js'
import { fieldNamed } from '../schema/lookup.js'
import { mergedType } from '../schema/merged-types.js'
import type { LogicalType } from '../schema/parquet-types.js'
import { formatPath } from '../schema/path.js'
import { printLogicalType } from '../schema/print.js'
import { type Storage, storageOf } from '../schema/storage.js'
import type { StoredColumn, StoredField } from '../schema/stored-field.js'

/** The details that two files' fields have in common. The result is `a` itself where they agree. */
function commonDetails(a: ArrowDetails | undefined, b: ArrowDetails = {}): ArrowDetails | undefined {
  if (!a || a === b) return a
  const agree = (key: string): boolean =>
    JSON.stringify(a[key as keyof ArrowDetails]) === JSON.stringify(b[key as keyof ArrowDetails])
  if (Object.keys(a).every(agree)) return a
  // The width of the indices is the writer's to settle. An enum's order is in its metadata.
  const dictionary = a.dictionary && {
    ...a.dictionary,
    ordered: a.dictionary.ordered && b.dictionary?.ordered === true && agree('metadata'),
  }
  return { ...Object.fromEntries(Object.entries(a).filter(([key]) => agree(key))), dictionary }
}

/** One coordinate system has many spellings. */
function withPlainCrs(logical: LogicalType): LogicalType {
  if (logical.type === 'GEOMETRY') return { ...logical, crs: crsName(logical.crs) }
  if (logical.type !== 'GEOGRAPHY') return logical
  return { ...logical, crs: crsName(logical.crs), algorithm: logical.algorithm ?? 'SPHERICAL' }
}

function describeAnnotation({ type, column }: StoredField): string {
  if (type.kind === 'integer' && type.duration) return describeType(type)
  const logicalType = column?.logicalType
  const isImplied =
    logicalType?.type === 'INTEGER' && logicalType.isSigned && logicalType.bitWidth === 8 * (column?.width ?? 0)
  return logicalType && !isImplied ? printLogicalType(withPlainCrs(logicalType)) : ''
}

function describeValues(field: StoredField): string {
  const { type, column } = field
  if (!column) return type.kind === 'null' ? 'empty group' : type.kind
  const length = column.physicalType === 'FIXED_LEN_BYTE_ARRAY' ? `(${column.width})` : ''
  const annotation = describeAnnotation(field)
  return `${column.physicalType}${length}${annotation && ` (${annotation})`}`
}

/** How a field is stored, leaving aside its children. Two fields agree if this text does. */
const describeStorage = (field: StoredField): string =>
  `${field.nullable ? 'optional' : 'required'} ${describeValues(field)}`

const isTyped = ({ type }: StoredField): boolean => type.kind !== 'null'

/** What binary holds, such as geometries in some coordinate system, is said by its annotation alone. */
function canMerge(fields: readonly StoredField[]): boolean {
  const type = mergedType(fields.map(field => field.type))
  return type?.kind === 'binary'
    ? new Set(fields.filter(isTyped).map(describeAnnotation)).size === 1
    : type !== undefined
}

/** How a merged type shows in a schema, and so how a copy stores it. */
function mergedStorageOf(type: DataType, merged: readonly StoredField[]): Storage {
  const { physicalType, width, logicalType } = merged.find(field => isSameType(field.type, type))?.column ?? {}
  if (type.kind === 'binary') return { ...storageOf(type), logicalType }
  const isWidened = ['integer', 'float', 'decimal', 'string'].includes(type.kind)
  return isWidened ? storageOf(type) : ({ physicalType, width, logicalType } as Storage)
}

/** One way in which a field is stored, and the first file that stores it so. */
interface Form {
  readonly field: StoredField
  readonly file: string
}

/** A field, across the files that have it. */
class Entry {
  /** By `describeStorage`. They can all be merged. */
  readonly forms = new Map<string, Form>()
  #children: Map<string, Entry> | undefined
  /** What the files agree on, of that which is passed on to a copy. */
  #carried: Pick<StoredField, 'arrow' | 'origin'> | undefined
  /** Whether a file that has its parent lacks it. */
  isSometimesAbsent = false
  readonly #first: StoredField

  constructor(field: StoredField, file: string) {
    this.#first = field
    this.#addForm(field, file)
  }

  /** Files with the same schema share their fields, which need no describing. */
  hasForm(field: StoredField): boolean {
    return field === this.#first || this.forms.has(describeStorage(field))
  }

  get children(): ReadonlyMap<string, Entry> {
    return this.#children ?? new Map()
  }

  get #fields(): StoredField[] {
    return Array.from(this.forms.values(), form => form.field)
  }

  /** A conflict is left for the scan that touches it. */
  merge(field: StoredField, file: string): void {
    if (!this.hasForm(field) && !canMerge([...this.#fields, field])) return
    // Each file may shred a variant in its own way.
    if (this.#children && isTyped(field) && field.type.kind !== 'variant')
      mergeInto(this.#children, field.children, file)
    this.#addForm(field, file)
  }

  /** The first file's field itself, unless another file has widened it, added to it or lacks part of it. */
  merged(): StoredField {
    const fields = this.#fields
    const typed = fields.filter(isTyped)
    const [stored = fields[0]] = typed
    const { arrow, origin } = this.#carried ?? stored
    const first = arrow === stored.arrow && origin === stored.origin ? stored : { ...stored, arrow, origin }
    const nullable =
      this.isSometimesAbsent || fields.some(field => field.nullable || (typed.length > 0 && !isTyped(field)))
    const children = Array.from(this.children.values(), child => child.merged())
    if (typed.some(field => describeValues(field) !== describeValues(first))) {
      const type = mergedType(typed.map(field => field.type)) as DataType
      return {
        ...first,
        nullable,
        type,
        column: { ...(first.column as StoredColumn), ...mergedStorageOf(type, typed) },
      }
    }
    const isUnchanged = nullable === first.nullable && children.every((child, i) => child === first.children[i])
    return isUnchanged ? first : { ...first, nullable, children }
  }

  #addForm(field: StoredField, file: string): void {
    const storage = describeStorage(field)
    if (!this.forms.has(storage)) this.forms.set(storage, { field, file })
    if (field.children.length > 0) this.#children ??= entriesOf(field.children, file)
    if (!isTyped(field)) return
    const { arrow, origin } = this.#carried ?? field
    const isAlike = origin?.unknownAnnotation === field.origin?.unknownAnnotation
    this.#carried = { arrow: commonDetails(arrow, field.arrow), origin: isAlike ? origin : undefined }
  }
}

function entriesOf(fields: readonly StoredField[], file: string): Map<string, Entry> {
  return new Map(fields.map(field => [field.name, new Entry(field, file)]))
}

function mergeInto(entries: Map<string, Entry>, fields: readonly StoredField[], file: string): void {
  for (const [name, entry] of entries) if (!fieldNamed(fields, name)) entry.isSometimesAbsent = true
  for (const field of fields) {
    const entry = entries.get(field.name)
    if (entry) entry.merge(field, file)
    else entries.set(field.name, Object.assign(new Entry(field, file), { isSometimesAbsent: true }))
  }
}

const MERGING = 'mergeSchema or --merge-schema'

/** Why a file's field, or its lack of one, does not fit the entry. */
function describeMisfit(field: StoredField | undefined, { forms }: Entry): string {
  const all = [...forms.values()]
  const rival = field && all.find(form => !canMerge([form.field, field]))
  const { field: other, file } = rival ?? all[0]
  const elsewhere = `${describeStorage(other)} in ${file}`
  if (!field) return `the file lacks it, but it is ${elsewhere}; ${MERGING} reads it as null`
  const contrast = `it is ${describeStorage(field)}, but ${elsewhere}`
  if (rival) return `${contrast}; no type holds the values of both`
  // Only these types merge in pairs but not all together.
  if (!canMerge([...all.map(form => form.field), field]))
    return `${contrast}; the files have durations of several units and plain integers, whose unit is unknown`
  return `${contrast}; ${MERGING} reads both as one type`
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

  /** Throws unless the file stores each of some pruned fields as the reference does. */
  check(file: ParquetFile, touched: readonly Field[]): void {
    const visit = (
      wanted: readonly Field[],
      stored: readonly StoredField[],
      entries: ReadonlyMap<string, Entry>,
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
        if (!field || !entry.hasForm(field)) throw new SchemaIncompatibleError(describeMisfit(field, entry), place())
        if (children.length > 0 && isTyped(field) && field.type.kind !== 'variant')
          visit(children, field.children, entry.children, [...parents, name])
      }
    }
    visit(touched, file.fields, this.#entries, [])
  }
}
