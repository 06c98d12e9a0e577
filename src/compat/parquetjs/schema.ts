import { InvalidArgumentError } from '../../index.js'
import { checkChoice, checkInteger, formatPath, invalidArgument, locate, THRIFT_ENUMS } from '../../low-level/index.js'
import type { FieldDefinition, OriginalType, ParquetField, PrimitiveType, SchemaDefinition } from './definition.js'
import { definitionOfJsonSchema } from './json-schema.js'

const STORED_AS: Record<Exclude<OriginalType, 'LIST' | 'MAP'>, PrimitiveType> = {
  UTF8: 'BYTE_ARRAY',
  ENUM: 'BYTE_ARRAY',
  JSON: 'BYTE_ARRAY',
  BSON: 'BYTE_ARRAY',
  DECIMAL: 'INT64',
  DATE: 'INT32',
  TIME_MILLIS: 'INT32',
  TIME_MICROS: 'INT64',
  TIMESTAMP_MILLIS: 'INT64',
  TIMESTAMP_MICROS: 'INT64',
  UINT_8: 'INT32',
  UINT_16: 'INT32',
  UINT_32: 'INT32',
  UINT_64: 'INT64',
  INT_8: 'INT32',
  INT_16: 'INT32',
  INT_32: 'INT32',
  INT_64: 'INT64',
  INTERVAL: 'FIXED_LEN_BYTE_ARRAY',
}

const LEAF_TYPES = [...THRIFT_ENUMS.Type, ...Object.keys(STORED_AS)]
const ENCODINGS = ['PLAIN', 'RLE', 'PLAIN_DICTIONARY', 'RLE_DICTIONARY'] as const
const COMPRESSIONS = ['UNCOMPRESSED', 'GZIP', 'SNAPPY', 'BROTLI'] as const
const INTERVAL_BYTES = 12
const MAX_INT64_DIGITS = 18

type Position = Pick<ParquetField, 'path' | 'rLevelMax' | 'dLevelMax'>

function decimalOf({ precision, scale, typeLength }: FieldDefinition): Partial<ParquetField> {
  const digits = checkInteger('the precision of a DECIMAL', precision, 1)
  const fitsInteger = digits <= MAX_INT64_DIGITS
  const primitiveType = typeLength ? 'FIXED_LEN_BYTE_ARRAY' : fitsInteger ? 'INT64' : 'BYTE_ARRAY'
  return { primitiveType, scale: scale ?? 0 }
}

function leafOf(definition: FieldDefinition): Partial<ParquetField> {
  const { type, typeLength, precision, scale, encoding, compression } = definition
  checkChoice('the type', type, LEAF_TYPES)
  const storedAs = STORED_AS[type as keyof typeof STORED_AS] as PrimitiveType | undefined
  return {
    primitiveType: storedAs ?? (type as PrimitiveType),
    originalType: type === 'ENUM' ? 'UTF8' : storedAs && (type as OriginalType),
    encoding: checkChoice('the encoding', encoding ?? 'PLAIN', ENCODINGS),
    compression: checkChoice('the compression', compression ?? 'UNCOMPRESSED', COMPRESSIONS),
    typeLength: type === 'INTERVAL' ? INTERVAL_BYTES : typeLength,
    precision,
    scale,
    ...(type === 'DECIMAL' && decimalOf(definition)),
  }
}

function groupOf({ type, fields }: FieldDefinition, position: Position): Partial<ParquetField> {
  const children = fieldsOf(fields as SchemaDefinition, position)
  const originalType = type === 'LIST' || type === 'MAP' ? type : undefined
  return { isNested: true, originalType, fieldCount: Object.keys(children).length, fields: children }
}

function fieldOf(name: string, definition: FieldDefinition, parent: Position): ParquetField {
  const path = [...parent.path, name]
  try {
    if (typeof definition !== 'object' || !definition) throw invalidArgument('a field', 'an object', definition)
    const { optional, repeated, statistics, logicalType } = definition
    const position = {
      path,
      rLevelMax: parent.rLevelMax + (repeated ? 1 : 0),
      dLevelMax: parent.dLevelMax + (repeated || optional ? 1 : 0),
    }
    const repetitionType = repeated ? 'REPEATED' : optional ? 'OPTIONAL' : 'REQUIRED'
    const own = definition.fields ? groupOf(definition, position) : leafOf(definition)
    return { name, ...position, repetitionType, statistics, logicalType, ...own }
  } catch (error) {
    throw locate(error, { column: formatPath(path) })
  }
}

function fieldsOf(definitions: SchemaDefinition, parent: Position): Record<string, ParquetField> {
  if (typeof definitions !== 'object' || definitions === null || Array.isArray(definitions)) {
    throw invalidArgument('the fields', 'an object with a definition for each name', definitions)
  }
  return Object.fromEntries(Object.entries(definitions).map(([name, field]) => [name, fieldOf(name, field, parent)]))
}

const flatten = (fields: Record<string, ParquetField> = {}): ParquetField[] =>
  Object.values(fields).flatMap(field => [field, ...flatten(field.fields)])

/** The fields of a file. */
export class ParquetSchema {
  /** The definition that it was made from. */
  readonly schema: SchemaDefinition
  /** Those at the top, by name. */
  readonly fields: Record<string, ParquetField>
  /** Groups and leaves, depth first. */
  readonly fieldList: ParquetField[]

  /** Makes a schema of these fields. Unlike parquetjs, it does not write defaults into the definition. */
  constructor(schema: SchemaDefinition) {
    this.schema = schema
    this.fields = fieldsOf(schema, { path: [], rLevelMax: 0, dLevelMax: 0 })
    this.fieldList = flatten(this.fields)
  }

  /** Takes the JSON Schema of an object. */
  static fromJsonSchema(jsonSchema: object): ParquetSchema {
    return new ParquetSchema(definitionOfJsonSchema(jsonSchema))
  }

  /** A path is an array of names, or names joined with commas. */
  findField(path: string | readonly string[]): ParquetField {
    return this.findFieldBranch(path).at(-1) as ParquetField
  }

  /** The fields from a top-level column down to the one at the path. */
  findFieldBranch(path: string | readonly string[]): ParquetField[] {
    const names = typeof path === 'string' ? path.split(',') : path
    let fields = this.fields
    return names.map(name => {
      if (!Object.hasOwn(fields, name)) throw new InvalidArgumentError(`there is no column ${formatPath(names)}`)
      const field = fields[name]
      fields = field.fields ?? {}
      return field
    })
  }
}
