// The types that hold the values of several files' columns, and a file's fields as those.

import { type DataType, isSameType } from './field.js'
import { fieldNamed } from './lookup.js'
import { scaleOf, ticksPerDay, unitOf } from './promotion.js'
import type { StoredField } from './stored-field.js'

type IntegerType = DataType & { kind: 'integer' }

const isNumber = (type: DataType): type is IntegerType => type.kind === 'integer' && !type.duration

function wholeDigitsOf(type: DataType): number {
  if (type.kind === 'decimal') return type.precision - type.scale
  const { bits, signed } = type as IntegerType
  return Math.ceil((signed ? bits - 1 : bits) * Math.log10(2))
}

/** Undefined for a 64-bit unsigned type beside a signed one. */
function widestInteger(types: readonly IntegerType[]): DataType | undefined {
  const signed = types.some(type => type.signed)
  const bits = Math.max(...types.map(type => (signed && !type.signed ? 2 * type.bits : type.bits)))
  return bits <= 64 ? { kind: 'integer', bits, signed } : undefined
}

function widestDecimal(types: readonly DataType[]): DataType {
  const scale = Math.max(...types.map(scaleOf))
  return { kind: 'decimal', precision: Math.max(...types.map(wholeDigitsOf)) + scale, scale }
}

/** Types that differ only in their unit have the same one of these. */
function timeKindOf(type: DataType): string | undefined {
  if (type.kind === 'time' || type.kind === 'timestamp') return `${type.kind} ${type.utc}`
  return type.kind === 'int96' ? 'timestamp true' : unitOf(type) && 'duration'
}

/** The narrowest type that holds the values of all these, or undefined if there is none. Their order does not matter. */
export function mergedType(all: readonly DataType[]): DataType | undefined {
  const types = all.filter(({ kind }) => kind !== 'null')
  const [first = all[0]] = types
  if (types.every(type => isSameType(type, first))) return first
  if (types.every(isNumber)) return widestInteger(types) ?? widestDecimal(types)
  if (types.every(type => isNumber(type) || type.kind === 'decimal')) return widestDecimal(types)
  if (types.every(type => isNumber(type) || type.kind === 'float'))
    return { kind: 'float', bits: types.every(type => type.kind === 'float' && type.bits <= 32) ? 32 : 64 }
  // A plain integer has no unit, so durations beside it keep their counts, which only one unit allows.
  if (types.some(isNumber) && types.every(type => type.kind === 'integer'))
    return new Set(types.flatMap(type => unitOf(type) ?? [])).size === 1 ? widestInteger(types) : undefined
  if (!types.every(type => timeKindOf(type) && timeKindOf(type) === timeKindOf(first))) return undefined
  // INT96 has nanoseconds, and far more years than 64 bits of them.
  const finest = (a: DataType, b: DataType): DataType => ((ticksPerDay(b) ?? 0n) > (ticksPerDay(a) ?? 0n) ? b : a)
  return types.find(({ kind }) => kind === 'int96') ?? types.reduce(finest)
}

/**
 * A file's leaf, read as the type of a table's. The caller decides which promotions it allows. The decoders and the
 * statistics convert from `storedType`.
 */
export function promotedLeaf(field: StoredField, target: StoredField): StoredField {
  // A decimal's vector is the same however many bytes store it.
  const isSameWidth = field.type.kind === 'decimal' || field.column?.width === target.column?.width
  if (isSameType(field.type, target.type) && isSameWidth) return field
  return { ...field, type: target.type, storedType: field.type }
}

/** A file's fields, with each leaf read as the type that the field of its name has among `wanted`. */
export function promotedTo(wanted: readonly StoredField[], stored: readonly StoredField[]): readonly StoredField[] {
  function promoted(field: StoredField): StoredField {
    const target = fieldNamed(wanted, field.name)
    if (!target || field.type.kind === 'null' || field.type.kind === 'variant') return field
    if (!field.column) {
      const children = promotedTo(target.children, field.children)
      return children === field.children ? field : { ...field, children }
    }
    // A conflict is for the table to report, and only where a scan touches it.
    const isWider = isSameType(mergedType([field.type, target.type]) ?? { kind: 'null' }, target.type)
    return isWider ? promotedLeaf(field, target) : field
  }
  const fields = stored.map(promoted)
  return fields.every((field, i) => field === stored[i]) ? stored : fields
}
