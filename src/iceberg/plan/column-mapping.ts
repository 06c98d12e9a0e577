// Finds a table's fields in a file, by their ids.

import { CorruptFileError, locate, SchemaIncompatibleError } from '../../base/errors.js'
import { describeType, type Field } from '../../schema/field.js'
import { fieldNamed } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { asVariant, type Constant, constantField, hasColumns, type StoredField } from '../../schema/stored-field.js'
import { NAME_MAPPING_PROPERTY, type NameMapping, namesMappedTo } from './name-mapping.js'
import { isReadableAs } from './readable-types.js'

/** Where the values of a field come from if the file has no column with its id, in order of precedence. */
export interface Fallbacks {
  partitionValue(field: Field): Constant | undefined
  /** Whether the partition gives a value to something in a struct, which then cannot be null. */
  fillsStruct(field: Field): boolean
  nameMapping(): NameMapping | undefined
  /** Throws if the field may not be absent. */
  lastResort(field: Field): Constant
}

/** Asked for only where a column has no id. */
type LazyMapping = Fallbacks['nameMapping']

interface Level {
  readonly fields: readonly StoredField[]
  readonly mapping: LazyMapping
  readonly definedLevel: number
  readonly path: readonly string[]
}

const indexes = new WeakMap<readonly StoredField[], Map<number | undefined, StoredField[]>>()

function withId(fields: readonly StoredField[], id: number | undefined): readonly StoredField[] {
  let index = indexes.get(fields)
  if (!index) {
    index = new Map()
    for (const field of fields) index.get(field.id)?.push(field) ?? index.set(field.id, [field])
    indexes.set(fields, index)
  }
  return index.get(id) ?? []
}

function byMappedName({ id }: Field, { fields, mapping }: Level): readonly StoredField[] {
  const nameless = withId(fields, undefined)
  const names = nameless.length > 0 ? mapping() : undefined
  if (names) return namesMappedTo(id, names).flatMap(name => fieldNamed(nameless, name) ?? [])
  if (nameless.length < fields.length) return []
  throw new SchemaIncompatibleError(
    `the file's columns have no field ids, and the table has no ${NAME_MAPPING_PROPERTY}`,
  )
}

/** `given` is its part of the default of a struct around it. */
function absentValue(wanted: Field, given: Constant | undefined, fallbacks: Fallbacks): Constant {
  const ofPartition = fallbacks.partitionValue(wanted)
  if (ofPartition !== undefined) return ofPartition
  const isStruct = wanted.type.kind === 'struct'
  let value = given
  if (isStruct && fallbacks.fillsStruct(wanted)) value ??= []
  if (value === undefined) value = fallbacks.lastResort(wanted)
  if (!isStruct || value === null) return value
  return wanted.children.map((child, i) => absentValue(child, value[i], fallbacks))
}

function resolveChild(wanted: Field, level: Level, fallbacks: Fallbacks): StoredField {
  const constant = (value: Constant): StoredField => constantField(wanted, value, level.definedLevel)
  if (wanted.type.kind === 'null') return constant(null)
  let matches = withId(level.fields, wanted.id)
  if (matches.length === 0) {
    const value = fallbacks.partitionValue(wanted)
    if (value !== undefined) return constant(value)
    matches = byMappedName(wanted, level)
  }
  if (matches.length > 1) throw new CorruptFileError(`${matches.length} of the file's columns have its field id`)
  return matches.length > 0
    ? resolveField(wanted, matches[0], level, fallbacks)
    : constant(absentValue(wanted, undefined, fallbacks))
}

function resolveField(wanted: Field, stored: StoredField, level: Level, fallbacks: Fallbacks): StoredField {
  const { name, type } = wanted
  if (stored.defect) throw new CorruptFileError(stored.defect)
  if (stored.type.kind === 'null') return constantField(wanted, null)
  if (!isReadableAs(stored, wanted as StoredField)) {
    const reason = `the file stores it as ${describeStored(stored)}, which cannot be read as ${describeStored(wanted as StoredField)}`
    throw new SchemaIncompatibleError(reason)
  }
  if (stored.column) {
    const isAlike =
      JSON.stringify(stored.type) === JSON.stringify(type) &&
      describeStored(stored) === describeStored(wanted as StoredField)
    return { ...stored, name, type, storedType: isAlike ? undefined : stored.type }
  }
  if (type.kind === 'variant') {
    const variant = asVariant(stored)
    if (variant.defect) throw new CorruptFileError(variant.defect)
    return { ...variant, name }
  }

  const inner: Level = {
    fields: stored.children,
    mapping: () => level.mapping()?.get(stored.name)?.fields,
    definedLevel: stored.definedLevel,
    path: [...level.path, name],
  }
  const children = resolveAll(wanted.children, inner, child =>
    type.kind === 'struct' ? resolveChild(child, inner, fallbacks) : resolveMember(child, inner, fallbacks),
  )
  // Some leaf must tell its nulls and lengths, under a name that the table cannot mean.
  const witness = children.some(hasColumns)
    ? []
    : [{ ...(stored.children.find(hasColumns) as StoredField), name: '\0' }]
  return { ...stored, name, children: [...children, ...witness] }
}

/** An element, key or value cannot be replaced, so its place is as good as its id. */
function resolveMember(wanted: Field, level: Level, fallbacks: Fallbacks): StoredField {
  if (wanted.type.kind === 'null') return constantField(wanted, null)
  return resolveField(wanted, fieldNamed(level.fields, wanted.name) as StoredField, level, fallbacks)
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
  fallbacks: Fallbacks,
): StoredField[] {
  const top: Level = { fields: file.fields, mapping: fallbacks.nameMapping, definedLevel: 0, path: [] }
  try {
    return resolveAll(wanted, top, field => resolveChild(field, top, fallbacks))
  } catch (error) {
    throw locate(error, { file: file.name })
  }
}
