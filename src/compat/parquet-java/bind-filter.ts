// From parquet-java's filter to Marquet's predicate on one file.

import { InvalidArgumentError } from '../../base/errors.js'
import { floatOfKey } from '../../expr/keys.js'
import {
  type Depth,
  deeper,
  isIn,
  isNull,
  junction,
  type Literal,
  not,
  or,
  type Predicate,
} from '../../expr/predicate.js'
import { keyOfStored, signedBigEndian } from '../../expr/stored-keys.js'
import { noSuchColumn } from '../../schema/lookup.js'
import type { PhysicalType } from '../../schema/parquet-types.js'
import type { SchemaNode } from '../../schema/schema-tree.js'
import { type StoredColumn, type StoredField, storedFields } from '../../schema/stored-field.js'
import { SECONDS_PER_DAY, UNIX_EPOCH_JULIAN_DAY } from '../../time/calendar.js'
import { Timestamp } from '../../time/timestamp.js'
import { formatDecimal } from '../../vector/numbers.js'
import { Binary, NanoTime } from './binary.js'
import type { ColumnKind, Condition, FilterColumn, PhysicalLiteral } from './filter-api.js'
import type { PhysicalTable } from './physical-table.js'
import { javaNameOf } from './types.js'

const KINDS: Record<PhysicalType, ColumnKind> = {
  BOOLEAN: 'boolean',
  INT32: 'int',
  INT64: 'long',
  INT96: 'binary',
  FLOAT: 'float',
  DOUBLE: 'double',
  BYTE_ARRAY: 'binary',
  FIXED_LEN_BYTE_ARRAY: 'binary',
}

function leafOf({ kind, path }: FilterColumn, { schema }: PhysicalTable): SchemaNode {
  const leaf = schema.leaves.find(leaf => leaf.path.join('.') === path)
  const fault = (reason: string): Error => new InvalidArgumentError(reason, { column: path })
  if (!leaf) {
    const isGroup = schema.leaves.some(leaf => leaf.path.join('.').startsWith(`${path}.`))
    throw isGroup ? fault('a group cannot be filtered') : noSuchColumn(storedFields(schema), path.split('.'))
  }
  if (leaf.maxRepetitionLevel > 0) throw fault('it has many values in a record, and so cannot be filtered')
  const type = leaf.element.type as PhysicalType
  if (KINDS[type] === kind) return leaf
  throw fault(`it is ${javaNameOf(type)}, which is filtered with ${KINDS[type]}Column, not ${kind}Column`)
}

function instantOf(binary: Binary, column: string): Timestamp {
  const time = NanoTime.fromBinary(binary)
  const nanos = Number(time.getTimeOfDayNanos())
  if (nanos < 0 || nanos >= SECONDS_PER_DAY * 1e9)
    throw new InvalidArgumentError(`${time} is no time of day`, { column })
  const midnight = (time.getJulianDay() - UNIX_EPOCH_JULIAN_DAY) * SECONDS_PER_DAY
  return new Timestamp(midnight + Math.floor(nanos / 1e9), nanos % 1e9)
}

function literalOfBinary(binary: Binary, field: StoredField): Literal {
  const { type } = field
  const bytes = binary.getBytesUnsafe()
  if (type.kind === 'binary') return bytes
  const column = field.column as StoredColumn
  const place = { column: column.path.join('.') }
  if (type.kind === 'decimal' ? bytes.length === 0 : bytes.length !== column.width) {
    throw new InvalidArgumentError(`a Binary of ${bytes.length} bytes is no value of this column`, place)
  }
  if (type.kind === 'decimal') return formatDecimal(signedBigEndian(bytes), type.scale)
  return type.kind === 'int96'
    ? instantOf(binary, place.column)
    : floatOfKey(keyOfStored(bytes, type, column) as bigint)
}

function literalOf(value: PhysicalLiteral, field: StoredField): Literal {
  if (value instanceof Binary) return literalOfBinary(value, field)
  const { type } = field
  return type.kind === 'integer' && !type.signed ? BigInt.asUintN(type.bits, BigInt(value)) : value
}

export function bindCondition(condition: Condition, table: PhysicalTable, depth: Depth): Predicate {
  const bind = (operand: Condition): Predicate => bindCondition(operand, table, deeper(depth))
  if (condition.op === 'not') return not(bind(condition.operand))
  if ('operands' in condition) return junction(condition.op, condition.operands.map(bind))

  const { path, field } = table.comparable(leafOf(condition.column, table))
  if (condition.op !== 'in') return { op: condition.op, column: path, value: literalOf(condition.value, field) }
  const literals = condition.values.filter(value => value !== null).map(value => literalOf(value, field))
  return condition.values.includes(null) ? or(isNull(path), isIn(path, literals)) : isIn(path, literals)
}
