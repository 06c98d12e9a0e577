// A table's columns as the scan engine knows them.

import { SchemaIncompatibleError, UnsupportedError } from '../../base/errors.js'
import type { ColumnRef } from '../../expr/filter.js'
import type { Field } from '../../schema/field.js'
import { FileSchema } from '../../schema/file-schema.js'
import { fieldAt } from '../../schema/lookup.js'
import { prune } from '../../schema/prune.js'
import { SchemaElement } from '../../schema/schema-element.js'
import { type Constant, type StoredField, storedFields } from '../../schema/stored-field.js'
import { elementsOfField } from '../../schema/to-elements.js'
import type { TableMetadata } from '../metadata.js'
import { parquetSchemaOf } from '../schema/parquet-schema.js'
import type { Schema } from '../schema/schema.js'
import { contestedIds, NAME_MAPPING_PROPERTY, type NameMapping, parseNameMapping } from './name-mapping.js'
import { constantOfJson } from './values.js'

/** The leaves that have one value in each row, by id. */
function leavesOf(fields: readonly Field[], parents: readonly string[] = []): [number, ColumnRef][] {
  return fields.flatMap(({ id, name, type, children }): [number, ColumnRef][] => {
    const names = [...parents, name]
    if (type.kind === 'struct') return leavesOf(children, names)
    return children.length === 0 && id !== undefined ? [[id, { names, type }]] : []
  })
}

const optional = (field: StoredField): StoredField => ({
  ...field,
  nullable: true,
  children: field.children.map(optional),
})

export function schemaOfFields(fields: readonly Field[]): FileSchema {
  const elements = (fields as readonly StoredField[]).flatMap(elementsOfField)
  return FileSchema.fromFooter([SchemaElement.root('table', fields.length), ...elements])
}

export class Columns {
  readonly fields: readonly StoredField[]
  /** For each leaf that only other schemas have, a column that holds just that. */
  readonly dropped: StoredField[] = []
  readonly #leaves: Map<number, ColumnRef>
  /** The scan's own first, then the newest. */
  readonly #schemas: readonly Schema[]
  readonly #mappingText: string | undefined
  #mapping: NameMapping | undefined
  #contested: ReadonlySet<number | undefined> | undefined

  constructor(schema: Schema, { schemas, properties }: TableMetadata) {
    this.fields = storedFields(parquetSchemaOf(schema))
    this.#leaves = new Map(leavesOf(this.fields))
    this.#schemas = [schema, ...schemas.toReversed()]
    this.#mappingText = properties[NAME_MAPPING_PROPERTY]
    const seen = new Set(schema.flat.map(({ id }) => id))
    for (const other of this.#schemas) {
      if (other.flat.every(({ id }) => seen.has(id))) continue
      this.#addDropped(other)
      for (const { id } of other.flat) seen.add(id)
    }
  }

  /** Undefined for a field that is no leaf, or lies in a list or map. */
  leaf(id: number): ColumnRef | undefined {
    return this.#leaves.get(id)
  }

  idOf({ names }: ColumnRef): number | undefined {
    return fieldAt(this.fields, names)?.id
  }

  /** The fields pruned to some leaves. */
  holding(leaves: readonly ColumnRef[]): StoredField[] {
    return prune(
      [...this.fields, ...this.dropped],
      leaves.map(({ names }) => ({ names, whole: true })),
    )
  }

  readonly nameMapping = (): NameMapping | undefined => {
    if (this.#mappingText !== undefined) this.#mapping ??= parseNameMapping(this.#mappingText)
    return this.#mapping
  }

  /** Whether files may lack ids. A column of such a file may read as absent although the manifest has metrics for it. */
  get hasNameMapping(): boolean {
    return this.#mappingText !== undefined
  }

  /** Leaves out those whose metrics, made under an earlier name mapping, may not bound what they read as today. */
  withSoundMetrics(ids: readonly number[]): readonly number[] {
    if (!this.hasNameMapping || ids.length === 0) return ids
    try {
      this.#contested ??= contestedIds(this.nameMapping() as NameMapping, this.#schemas)
    } catch {
      // A file that needs the mapping will report the damage.
      return []
    }
    const isSound = (id: number): boolean =>
      !this.#contested?.has(id) && (this.#declared({ id })?.initialDefault ?? null) === null
    return ids.filter(id => [id, ...this.structsAround(id)].every(isSound))
  }

  /** The ids of the structs that hold a leaf. */
  structsAround(id: number): number[] {
    const names = this.leaf(id)?.names ?? []
    return names.slice(1).flatMap((_, depth) => fieldAt(this.fields, names.slice(0, depth + 1))?.id ?? [])
  }

  /** The value in a file that is older than the field. */
  readonly initialValue = (field: Field): Constant => {
    const defaultOf = (some: Field): unknown => this.#declared(some)?.initialDefault
    const value = constantOfJson(defaultOf(field), field, defaultOf)
    if (value !== null || field.nullable) return value
    throw new SchemaIncompatibleError('the file lacks it, but it is required and has no default')
  }

  /** A type from a later version of the format stands among the fields as always null. */
  refuseUnknownTypes(fields: readonly Field[]): void {
    for (const field of fields) {
      const declared = field.type.kind === 'null' ? this.#declared(field) : undefined
      if (typeof declared?.type === 'string' && declared.type !== 'unknown')
        throw new UnsupportedError(`the type ${declared.type} is not supported`, { column: declared.name })
      this.refuseUnknownTypes(field.children)
    }
  }

  #declared({ id = -1 }: Pick<Field, 'id'>): Schema['flat'][number] | undefined {
    return this.#schemas.find(schema => schema.hasField(id))?.findField(id)
  }

  #addDropped(schema: Schema): void {
    const fields = storedFields(parquetSchemaOf(schema))
    for (const [id, { names, type }] of leavesOf(fields)) {
      if (this.#leaves.has(id)) continue
      const name = `${names[0]} (for dropped field ${id})`
      this.dropped.push({ ...optional(prune(fields, [{ names, whole: true }])[0]), name })
      this.#leaves.set(id, { names: [name, ...names.slice(1)], type })
    }
  }
}
