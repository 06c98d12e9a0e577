// Commits a changed schema, with all else in the metadata that names its columns.

import { aFunction, anAbortSignal, invalidArgument, optionsOf } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { formatPath } from '../../schema/path.js'
import { exactJson } from '../../table/json/exact.js'
import { CommitConflictError } from '../errors.js'
import type { TableParts } from '../parts.js'
import { NAME_MAPPING_PROPERTY, parseNameMapping } from '../plan/name-mapping.js'
import { parseTransform } from '../plan/transforms.js'
import { nameOfType, widened } from '../schema/changes.js'
import { Schema } from '../schema/schema.js'
import { childrenOf, type StructField, type StructType, type Type, withChildren } from '../schema/types.js'
import { commit, metadataJson } from './commit/commit.js'
import { type Change, LAST_ADDED, type TableUpdate } from './commit/updates.js'
import { COLUMN_PROPERTIES, type Properties } from './file-properties.js'
import { checkedField } from './table-schema.js'

/** How {@link IcebergTable.evolve} runs. */
export interface EvolveOptions {
  /** Aborts it, unless the commit has been sent. */
  readonly signal?: AbortSignal
}

const checkOptions = optionsOf<EvolveOptions>({ signal: anAbortSignal })

/** The ids of the fields that have been dropped, renamed or otherwise changed. */
function touchedIds(before: Schema, after: Schema): number[] {
  function outline(schema: Schema, id: number): string {
    const { name, type, required, doc } = schema.findField(id)
    return JSON.stringify([name, nameOfType(type), required, doc])
  }
  return before.flat.flatMap(({ id }) => (after.hasField(id) && outline(before, id) === outline(after, id) ? [] : id))
}

/** Checks a changed schema field by field, and gives the new ones ids that the table has never used. */
class Evolution {
  readonly #table: TableParts
  readonly #current: Schema
  #lastId: number

  constructor(table: TableParts) {
    this.#table = table
    this.#current = table.metadata.currentSchema
    this.#lastId = Math.max(table.metadata.lastColumnId, ...table.metadata.schemas.map(schema => schema.highestFieldId))
  }

  to(wanted: Schema): Schema {
    const { root, identifierFieldIds, schemaId } = this.#current
    const next = new Schema(this.#type(root, wanted.root, [], false) as StructType, schemaId, identifierFieldIds)
    if (String(wanted.identifierFieldIds) !== String(identifierFieldIds))
      throw new InvalidArgumentError("the fields that identify a table's rows cannot be changed")
    this.#checkSources(next)
    return next
  }

  #type(before: Type, after: Type, path: readonly string[], isInKey: boolean): Type {
    const known = new Map(childrenOf(before).map(field => [field.id, field]))
    const fields = childrenOf(after)
    const isStruct = nameOfType(after) === 'struct'
    const keepsFields = fields.length === known.size && fields.every(({ id }) => known.has(id))
    if (!keepsFields && (isInKey || !isStruct)) {
      const reason = isInKey ? "a map's key cannot gain or lose fields" : 'what a list or map holds must keep its id'
      throw new InvalidArgumentError(reason, { column: formatPath(path) })
    }
    const evolved = fields.map((field, i) => {
      const [old, own] = [known.get(field.id), [...path, field.name]]
      return old
        ? this.#kept(old, field, own, isInKey || (nameOfType(after) === 'map' && i === 0))
        : this.#added(field, own)
    })
    return withChildren(after, evolved)
  }

  #kept(old: StructField, field: StructField, path: readonly string[], isInKey: boolean): StructField {
    const column = formatPath(path)
    const refusal = (reason: string): Error => new InvalidArgumentError(reason, { column })
    const isSameKind = nameOfType(old.type) === nameOfType(field.type)
    const expected = isSameKind ? old : widened(old, field.type, column)
    if (field.required && !old.required) throw refusal('it cannot become required, since its rows may hold nulls')
    if (!field.required && this.#current.identifierFieldIds.includes(field.id))
      throw refusal('it identifies the rows, and so is required')
    if (exactJson(field['initial-default'] ?? null) !== exactJson(expected['initial-default'] ?? null))
      throw refusal('its initial default cannot be changed')
    if (isSameKind) return { ...field, type: this.#type(old.type, field.type, path, isInKey) }
    if (old.type === 'date') this.#checkDatePromotion(old.id, column)
    return checkedField({ ...field, type: this.#numbered(field.type) }, path, this.#table.metadata.formatVersion)
  }

  #added(field: StructField, path: readonly string[]): StructField {
    const refusal = (reason: string): Error => new InvalidArgumentError(reason, { column: formatPath(path) })
    if (this.#current.hasField(field.id)) throw refusal('a field cannot move into or out of a struct')
    if (field.required && (field['initial-default'] ?? null) === null)
      throw refusal('a new column cannot be required without a default, since earlier rows lack it')
    const numbered = { ...field, id: ++this.#lastId, type: this.#numbered(field.type) }
    return checkedField(numbered, path, this.#table.metadata.formatVersion)
  }

  #numbered(type: Type): Type {
    const moved = childrenOf(type).find(({ id }) => this.#current.hasField(id))
    if (moved)
      throw new InvalidArgumentError('a field cannot move into or out of a struct', {
        column: this.#current.nameOf(moved.id),
      })
    const fields = childrenOf(type).map(field => ({ ...field, id: ++this.#lastId }))
    return withChildren(
      type,
      fields.map(field => ({ ...field, type: this.#numbered(field.type) })),
    )
  }

  #checkDatePromotion(id: number, column: string): void {
    const { formatVersion, specs } = this.#table.metadata
    if (formatVersion < 3)
      throw new InvalidArgumentError('a date becomes a timestamp only in a table of format version 3', { column })
    const derived = specs.flatMap(({ fields }) => fields.filter(({ sourceId }) => sourceId === id))
    const changed = derived.find(({ transform }) => !/^(year|month|day|void)$/.test(parseTransform(transform).name))
    if (changed)
      throw new InvalidArgumentError(
        `as a timestamp it would give other values of the partition field ${changed.name}`,
        { column },
      )
  }

  /** Manifests of earlier specs cannot be read without their sources' types either. */
  #checkSources(next: Schema): void {
    const [json, current] = [metadataJson(this.#table), this.#current]
    const { specs, defaultSpecId } = this.#table.metadata
    function keep(id: number | undefined, why: string): void {
      if (id !== undefined && current.hasField(id) && !next.hasField(id))
        throw new InvalidArgumentError(`it cannot be dropped, since the table is ${why} by it`, {
          column: current.nameOf(id),
        })
    }
    for (const { id, fields } of specs) {
      for (const { sourceId, name } of fields) {
        keep(sourceId, id === defaultSpecId ? 'partitioned' : 'or was partitioned')
        const [before, after] = [current, next].map(({ flat }) => flat.find(field => field.name === name)?.id)
        if (id === defaultSpecId && after !== undefined && after !== before && after !== sourceId)
          throw new InvalidArgumentError('a partition field has that name', { column: name })
      }
    }
    const orderId = json.find('default-sort-order-id')?.integer()
    const order = json
      .find('sort-orders')
      ?.items()
      .find(item => item.get('order-id').integer() === orderId)
    for (const field of order?.get('fields').items() ?? []) keep(field.find('source-id')?.integer(), 'sorted')
  }
}

interface MappedField {
  readonly 'field-id'?: number
  readonly names?: readonly string[]
  readonly fields?: readonly MappedField[]
}

/** The mapping with each field's new name. A name is never taken from another field, whose files still have it. */
function mappedTo(type: Type, mapping: readonly MappedField[]): MappedField[] {
  const mapped = [...mapping]
  const taken = new Set(mapping.flatMap(({ names = [] }) => names))
  for (const { id, name, type: inner } of childrenOf(type)) {
    const at = mapped.findIndex(field => field['field-id'] === id)
    const old: MappedField = mapped[at] ?? { 'field-id': id }
    const names = [...(old.names ?? []), ...(taken.has(name) ? [] : [name])]
    const fields = typeof inner !== 'string' && { fields: mappedTo(inner, old.fields ?? []) }
    if (names.length > 0) mapped[at < 0 ? mapped.length : at] = { ...old, names, ...fields }
  }
  return mapped
}

/** Settings of a column follow it to its new name, and go when it does. */
function propertyUpdates(properties: Properties, current: Schema, next: Schema): TableUpdate[] {
  const updates: Record<string, string> = {}
  const left: string[] = []
  for (const { id, name } of current.flat) {
    const newName = next.hasField(id) ? next.nameOf(id) : undefined
    for (const prefix of newName === name ? [] : COLUMN_PROPERTIES.filter(prefix => prefix + name in properties)) {
      left.push(prefix + name)
      if (newName !== undefined) updates[prefix + newName] = properties[prefix + name]
    }
  }
  const mapping = properties[NAME_MAPPING_PROPERTY]
  // Parsing it refuses one that is damaged.
  if (mapping !== undefined && parseNameMapping(mapping))
    updates[NAME_MAPPING_PROPERTY] = JSON.stringify(mappedTo(next.root, JSON.parse(mapping)))
  const removals = left.filter(key => !(key in updates))
  return [
    ...(removals.length > 0 ? [{ action: 'remove-properties', removals } as const] : []),
    ...(Object.keys(updates).length > 0 ? [{ action: 'set-properties', updates } as const] : []),
  ]
}

/** If another writer has changed the schema meanwhile, the change is made again on theirs, provided that it means the same. */
export async function evolve(
  table: TableParts,
  change: (schema: Schema) => Schema,
  options: EvolveOptions,
): Promise<TableParts> {
  aFunction('the change', change)
  checkOptions('options', options)
  function changed(schema: Schema): Schema {
    const result = change(schema)
    if (result instanceof Schema) return result
    throw invalidArgument('what the change returns', 'a Schema, as its methods give', result)
  }
  const seen = table.metadata.currentSchema
  const meant = changed(seen)
  const meantIds = new Set(touchedIds(seen, meant))

  async function attempt(base: TableParts): Promise<Change | undefined> {
    const { currentSchema: current, schemas, properties } = base.metadata
    const wanted = current.schemaId === seen.schemaId ? meant : changed(current)
    const other = touchedIds(current, wanted).find(id => !meantIds.has(id))
    if (other !== undefined) {
      const reason =
        'another writer has changed the schema, so that this change would affect a column that it was not meant for'
      throw new CommitConflictError(reason, { file: base.name, column: current.nameOf(other) })
    }
    const next = new Evolution(base).to(wanted)
    if (JSON.stringify(next) === JSON.stringify(current)) return undefined
    const schema = { ...next.toJSON(), 'schema-id': Math.max(...schemas.map(({ schemaId }) => schemaId)) + 1 }
    return {
      updates: [
        { action: 'add-schema', schema, 'last-column-id': Math.max(base.metadata.lastColumnId, next.highestFieldId) },
        { action: 'set-current-schema', 'schema-id': LAST_ADDED },
        ...propertyUpdates(properties, current, next),
      ],
    }
  }
  return commit(table, attempt, options)
}
