// Finds a table's fields in a data file by their ids or stored names, so that columns can be renamed, added, dropped and widened.

import { CorruptFileError, locate, SchemaIncompatibleError } from '../base/errors.js'
import { describeType, type Field } from '../schema/field.js'
import { fieldNamed } from '../schema/lookup.js'
import { promotedLeaf } from '../schema/merged-types.js'
import { formatPath } from '../schema/path.js'
import { asVariant, type Constant, constantField, hasColumns, type StoredField } from '../schema/stored-field.js'

/** The name of a stored field that is read only for its group's levels. No table uses it. */
export const UNNAMED = '\0'

/** The children of one of a file's groups, or its top-level fields. */
export interface StoredGroup {
  readonly fields: readonly StoredField[]
  /** The group's path, by the file's own names. */
  readonly storedPath: readonly string[]
  /** The group's path, by the table's names. */
  readonly path: readonly string[]
}

/** What a table format decides. For a field that has no id, or whose id the file lacks, the last three are asked in order. */
export interface MappingRules {
  /** Whether the format allows the stored type to be read as the wanted one. */
  isReadableAs(stored: StoredField, wanted: StoredField): boolean
  /** The value that the file's partition gives the field, if any. */
  partitionValue(wanted: Field): Constant | undefined
  /** The fields of the group that hold the wanted one without carrying its id. */
  matchByName(wanted: Field, group: StoredGroup): readonly StoredField[]
  /** The value of a field that the file does not hold. Throws if the field may not be absent. */
  absentValue(wanted: Field): Constant
}

interface Level extends StoredGroup {
  readonly definedLevel: number
}

const indexes = new WeakMap<readonly StoredField[], Map<number | undefined, StoredField[]>>()

/** With an undefined `id`, the fields that have none. */
export function fieldsWithId(fields: readonly StoredField[], id: number | undefined): readonly StoredField[] {
  let index = indexes.get(fields)
  if (!index) {
    index = new Map()
    for (const field of fields) index.get(field.id)?.push(field) ?? index.set(field.id, [field])
    indexes.set(fields, index)
  }
  return index.get(id) ?? []
}

function resolveChild(wanted: Field, level: Level, rules: MappingRules): StoredField {
  const constant = (value: Constant): StoredField => constantField(wanted, value, level.definedLevel)
  if (wanted.type.kind === 'null') return constant(null)
  let matches = wanted.id === undefined ? [] : fieldsWithId(level.fields, wanted.id)
  if (matches.length === 0) {
    const value = rules.partitionValue(wanted)
    if (value !== undefined) return constant(value)
    matches = rules.matchByName(wanted, level)
  }
  if (matches.length > 1) throw new CorruptFileError(`${matches.length} of the file's columns have its field id`)
  return matches.length > 0 ? resolveField(wanted, matches[0], level, rules) : constant(rules.absentValue(wanted))
}

function resolveField(wanted: Field, stored: StoredField, level: Level, rules: MappingRules): StoredField {
  const { name, type } = wanted
  if (stored.defect) throw new CorruptFileError(stored.defect)
  if (stored.type.kind === 'null') return constantField(wanted, null)
  if (!rules.isReadableAs(stored, wanted as StoredField)) {
    const reason = `the file stores it as ${describeStored(stored)}, which cannot be read as ${describeStored(wanted as StoredField)}`
    throw new SchemaIncompatibleError(reason)
  }
  if (stored.column) return { ...promotedLeaf(stored, wanted as StoredField), name, type }
  if (type.kind === 'variant') {
    const variant = asVariant(stored)
    if (variant.defect) throw new CorruptFileError(variant.defect)
    return { ...variant, name }
  }

  const inner: Level = {
    fields: stored.children,
    storedPath: [...level.storedPath, stored.name],
    definedLevel: stored.definedLevel,
    path: [...level.path, name],
  }
  const children = resolveAll(wanted.children, inner, child =>
    type.kind === 'struct' ? resolveChild(child, inner, rules) : resolveMember(child, inner, rules),
  )
  // A group's nulls and lengths come from its leaves' levels. If no wanted leaf is stored, another is read.
  const forLevels = children.some(hasColumns)
    ? []
    : [{ ...(stored.children.find(hasColumns) as StoredField), name: UNNAMED }]
  return { ...stored, name, children: [...children, ...forLevels] }
}

/** A list's element and a map's key and value are matched by position, since a schema change cannot replace them. */
function resolveMember(wanted: Field, level: Level, rules: MappingRules): StoredField {
  if (wanted.type.kind === 'null') return constantField(wanted, null)
  return resolveField(wanted, fieldNamed(level.fields, wanted.name) as StoredField, level, rules)
}

function describeStored({ type, column }: StoredField): string {
  return type.kind === 'binary' && column?.width ? `fixed[${column.width}]` : describeType(type)
}

function resolveAll(fields: readonly Field[], { path }: Level, resolve: (field: Field) => StoredField): StoredField[] {
  return fields.map(field => {
    try {
      return resolve(field)
    } catch (error) {
      throw locate(error, { column: formatPath([...path, field.name]) })
    }
  })
}

/** The wanted fields, each as the file stores it or as a constant. */
export function mapColumns(
  file: { readonly name: string; readonly fields: readonly StoredField[] },
  wanted: readonly Field[],
  rules: MappingRules,
): StoredField[] {
  const top: Level = { fields: file.fields, storedPath: [], definedLevel: 0, path: [] }
  try {
    return resolveAll(wanted, top, field => resolveChild(field, top, rules))
  } catch (error) {
    throw locate(error, { file: file.name })
  }
}
