// The types that text can be given.

import { InvalidArgumentError } from '../../base/errors.js'
import { noSuchColumn } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { SchemaElement } from '../../schema/schema-element.js'

export type ColumnType =
  | { readonly kind: 'string' | 'json' | 'binary' | 'boolean' | 'date' }
  | { readonly kind: 'integer'; readonly bits: number; readonly signed: boolean }
  | { readonly kind: 'float'; readonly bits: 64 }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly kind: 'time' | 'timestamp'; readonly unit: 'MICROS' | 'NANOS'; readonly utc: boolean }

export const STRING: ColumnType = { kind: 'string' }
export const INT64: ColumnType = { kind: 'integer', bits: 64, signed: true }
export const DOUBLE: ColumnType = { kind: 'float', bits: 64 }

/** Whether its cells are taken as text, and not as numbers or times. Binary is base64. */
export const isTextual = ({ kind }: ColumnType): boolean => kind === 'string' || kind === 'json' || kind === 'binary'

/** The most that other engines read. */
export const MAX_PRECISION = 38

/**
 * A type that a column can be given. `json` is JSON text, `timestamp` has no zone, and `timestamptz` is UTC. A decimal has up
 * to 38 digits.
 */
export type TypeName =
  | 'string'
  | 'json'
  | 'boolean'
  | `${'int' | 'uint'}${8 | 16 | 32 | 64}`
  | 'double'
  | 'float64'
  | `decimal(${number},${number})`
  | 'date'
  | 'time'
  | 'timestamp'
  | 'timestamptz'

const NAMED = new Map<string, ColumnType>([
  ...(['string', 'json', 'boolean', 'date'] as const).map(kind => [kind, { kind }] as const),
  ['double', DOUBLE],
  ['float64', DOUBLE],
  ['time', { kind: 'time', unit: 'MICROS', utc: false }],
  ['timestamp', { kind: 'timestamp', unit: 'MICROS', utc: false }],
  ['timestamptz', { kind: 'timestamp', unit: 'MICROS', utc: true }],
])

/** `subject` is what the message calls the setting. */
export function typeNamed(name: string, subject: string): ColumnType {
  const integer = /^(u?)int(8|16|32|64)$/.exec(name)
  if (integer) return { kind: 'integer', bits: Number(integer[2]), signed: !integer[1] }
  const [, precision = 0, scale = 0] = /^decimal\( *(\d+) *, *(\d+) *\)$/.exec(name)?.map(Number) ?? []
  if (precision >= Math.max(1, scale) && precision <= MAX_PRECISION) return { kind: 'decimal', precision, scale }
  const type = NAMED.get(name)
  if (type) return type
  const known = `${[...NAMED.keys()].join(', ')}, int8 to int64, uint8 to uint64, and decimal(P,S) of up to 38 digits`
  throw new InvalidArgumentError(`${subject} has no type ${name}; it takes ${known}`)
}

/** The command's `name:type` pairs, with commas between them. */
export function parseTypeNames(text: string): Map<string, TypeName> {
  const pair = /\s*(?:"((?:[^"]|"")*)"|([^,]+?))\s*[:=]\s*(\w+(?:\([^)]*\))?)\s*(?:,|$)/y
  const types = new Map<string, TypeName>()
  do {
    const match = pair.exec(text)
    if (!match)
      throw new InvalidArgumentError(`--types takes pairs such as zip:string,price:decimal(9,2), not '${text}'`)
    const name = match[3].toLowerCase()
    typeNamed(name, '--types')
    types.set(match[2] ?? match[1].replaceAll('""', '"'), name as TypeName)
  } while (pair.lastIndex < text.length)
  return types
}

export const typesNamed = (names: Iterable<readonly [string, string]>, subject: string): Map<string, ColumnType> =>
  new Map(Array.from(names, ([key, name]) => [key, typeNamed(name, subject)]))

export const parseTypes = (text: string): Map<string, ColumnType> => typesNamed(parseTypeNames(text), '--types')

/** The name by which `types` knows a column. */
export const keyOf = (path: readonly string[]): string => path.join('.')

/** A column's name in messages. */
export const labelOf = (path: readonly string[]): string => (path.length === 1 ? path[0] : formatPath(path))

export function checkTypedPaths(
  types: ReadonlyMap<string, ColumnType> | undefined,
  columns: readonly { readonly path: readonly string[] }[],
  subject: string,
): void {
  const keys = new Set(columns.map(({ path }) => keyOf(path)))
  const unknown = [...(types?.keys() ?? [])].find(key => key !== '*' && !keys.has(key))
  if (unknown === undefined) return
  const fields = [...keys].map(name => ({ name, type: STRING, children: [] }))
  throw new InvalidArgumentError(`${subject}: ${noSuchColumn(fields, [unknown]).message}`)
}

/** Every column is optional, so that files made from different exports have the same schema. */
export function elementOf(name: string, type: ColumnType): SchemaElement {
  switch (type.kind) {
    case 'string':
    case 'json':
      return SchemaElement.primitive(name, 'BYTE_ARRAY', 'OPTIONAL', { type: type.kind === 'json' ? 'JSON' : 'STRING' })
    case 'binary':
      return SchemaElement.primitive(name, 'BYTE_ARRAY', 'OPTIONAL')
    case 'boolean':
      return SchemaElement.primitive(name, 'BOOLEAN', 'OPTIONAL')
    case 'date':
      return SchemaElement.primitive(name, 'INT32', 'OPTIONAL', { type: 'DATE' })
    case 'float':
      return SchemaElement.primitive(name, 'DOUBLE', 'OPTIONAL')
    case 'integer': {
      const { bits, signed } = type
      const annotation = signed && bits >= 32 ? null : ({ type: 'INTEGER', bitWidth: bits, isSigned: signed } as const)
      return SchemaElement.primitive(name, bits === 64 ? 'INT64' : 'INT32', 'OPTIONAL', annotation)
    }
    case 'decimal': {
      const annotation = { type: 'DECIMAL', precision: type.precision, scale: type.scale } as const
      if (type.precision > 18) return SchemaElement.fixedLengthPrimitive(name, 16, 'OPTIONAL', annotation)
      return SchemaElement.primitive(name, type.precision > 9 ? 'INT64' : 'INT32', 'OPTIONAL', annotation)
    }
    case 'time':
    case 'timestamp':
      return SchemaElement.primitive(name, 'INT64', 'OPTIONAL', {
        type: type.kind === 'time' ? 'TIME' : 'TIMESTAMP',
        unit: type.unit,
        isAdjustedToUTC: type.utc,
      })
  }
}
