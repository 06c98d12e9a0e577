// Iceberg's rules for reading a data file under a table's schema: the promotions that it allows, and the values of absent fields.

import { SchemaIncompatibleError } from '../../base/errors.js'
import type { DataType, Field } from '../../schema/field.js'
import { fieldNamed } from '../../schema/lookup.js'
import type { Constant, StoredField } from '../../schema/stored-field.js'
import { fieldsWithId, type MappingRules, type StoredGroup } from '../../table/column-mapping.js'
import { NAME_MAPPING_PROPERTY, type NameMapping, namesMappedTo } from './name-mapping.js'

const isPlainInteger = (type: DataType, bits: number): boolean =>
  type.kind === 'integer' && type.signed && type.bits === bits

const BYTE_KINDS = ['string', 'json', 'binary', 'uuid']

/** The specification's promotions, and the forms in which files that were imported into a table hold its types. */
function isReadableAs({ type: from, column }: StoredField, { type: to, column: wanted }: StoredField): boolean {
  switch (to.kind) {
    case 'integer':
      return from.kind === 'integer' && (from.signed ? from.bits <= to.bits : from.bits < to.bits)
    case 'float':
      return from.kind === 'float' && from.bits <= to.bits
    case 'decimal':
      return from.kind === 'decimal' && from.scale === to.scale && from.precision <= to.precision
    case 'date':
      return from.kind === 'date' || isPlainInteger(from, 32)
    case 'time':
      return from.kind === 'time' || isPlainInteger(from, 64)
    case 'timestamp':
      return (
        from.kind === 'timestamp' ||
        from.kind === 'int96' ||
        (from.kind === 'date' && !to.utc) ||
        isPlainInteger(from, 64)
      )
    case 'string':
      return BYTE_KINDS.includes(from.kind) && column?.width === 0
    case 'uuid':
    case 'binary':
      return BYTE_KINDS.includes(from.kind) && (!wanted?.width || wanted.width === column?.width)
    case 'variant':
      // Early writers stored variants as structs without the annotation.
      return from.kind === 'variant' || from.kind === 'struct'
    default:
      return from.kind === to.kind
  }
}

/** Where the values of a field come from if the file has no column with its id, in order of precedence. */
export interface Fallbacks {
  partitionValue(field: Field): Constant | undefined
  /** Whether the partition gives a value to something in a struct, which then cannot be null. */
  fillsStruct(field: Field): boolean
  /** Called only where a column has no id, so that a damaged mapping fails no other file. */
  nameMapping(): NameMapping | undefined
  /** Throws if the field may not be absent. */
  lastResort(field: Field): Constant
}

function byMappedName(
  { id }: Field,
  { fields, storedPath }: StoredGroup,
  fallbacks: Fallbacks,
): readonly StoredField[] {
  const withoutIds = fieldsWithId(fields, undefined)
  let names = withoutIds.length > 0 ? fallbacks.nameMapping() : undefined
  for (const name of storedPath) names = names?.get(name)?.fields
  if (names) return namesMappedTo(id, names).flatMap(name => fieldNamed(withoutIds, name) ?? [])
  if (withoutIds.length < fields.length) return []
  throw new SchemaIncompatibleError(
    `the file's columns have no field ids, and the table has no ${NAME_MAPPING_PROPERTY}`,
  )
}

/** The value of a field that the file lacks. `given` is its part of the default of an enclosing struct. */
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

export function mappingRules(fallbacks: Fallbacks): MappingRules {
  return {
    isReadableAs,
    partitionValue: wanted => fallbacks.partitionValue(wanted),
    matchByName: (wanted, group) => byMappedName(wanted, group, fallbacks),
    absentValue: wanted => absentValue(wanted, undefined, fallbacks),
  }
}
