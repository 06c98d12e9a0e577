// From parquet-java's filter to Marquet's predicate on one file.

import {
  InvalidArgumentError,
  isIn,
  isNull,
  type Literal,
  not,
  or,
  type PhysicalType,
  type Predicate,
  type SchemaNode,
  Timestamp,
} from '../../index.js'
import { deeper, junction, type PhysicalTable } from '../../low-level/index.js'
import { Binary, NanoTime } from './binary.js'
import type { ColumnKind, Condition, FilterColumn, PhysicalLiteral } from './filter-api.js'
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

function leafOf({ kind, path }: FilterColumn, table: PhysicalTable): SchemaNode {
  const { schema } = table
  const leaf = schema.leaves.find(leaf => leaf.path.join('.') === path)
  const fault = (reason: string): Error => new InvalidArgumentError(reason, { column: path })
  if (!leaf) {
    const isGroup = schema.leaves.some(leaf => leaf.path.join('.').startsWith(`${path}.`))
    throw isGroup ? fault('a group cannot be filtered') : table.noSuchColumn(path.split('.'))
  }
  if (leaf.maxRepetitionLevel > 0) throw fault('it has many values in a record, and so cannot be filtered')
  const type = leaf.element.type as PhysicalType
  if (KINDS[type] === kind) return leaf
  throw fault(`it is ${javaNameOf(type)}, which is filtered with ${KINDS[type]}Column, not ${kind}Column`)
}

const SECONDS_PER_DAY = 86_400
const UNIX_EPOCH_JULIAN_DAY = 2_440_588

function instantOf(binary: Binary, column: string): Timestamp {
  const time = NanoTime.fromBinary(binary)
  const nanos = Number(time.getTimeOfDayNanos())
  if (nanos < 0 || nanos >= SECONDS_PER_DAY * 1e9)
    throw new InvalidArgumentError(`${time} is no time of day`, { column })
  const midnight = (time.getJulianDay() - UNIX_EPOCH_JULIAN_DAY) * SECONDS_PER_DAY
  return new Timestamp(midnight + Math.floor(nanos / 1e9), nanos % 1e9)
}

export function bindCondition(
  condition: Condition,
  table: PhysicalTable,
  depth: Parameters<typeof deeper>[0],
): Predicate {
  const bind = (operand: Condition): Predicate => bindCondition(operand, table, deeper(depth))
  if (condition.op === 'not') return not(bind(condition.operand))
  if ('operands' in condition) return junction(condition.op, condition.operands.map(bind))

  const { column } = condition
  const leaf = table.comparable(leafOf(column, table))
  const { path } = leaf
  function literalOf(value: PhysicalLiteral): Literal {
    if (!(value instanceof Binary)) return leaf.literalOf(value)
    const literal = leaf.literalOf(value.getBytesUnsafe())
    return leaf.holdsInstants ? instantOf(value, column.path) : literal
  }
  if (condition.op !== 'in') return { op: condition.op, column: path, value: literalOf(condition.value) }
  const literals = condition.values.filter(value => value !== null).map(literalOf)
  return condition.values.includes(null) ? or(isNull(path), isIn(path, literals)) : isIn(path, literals)
}
