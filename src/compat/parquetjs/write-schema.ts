// From a ParquetSchema to the schema that is written.

import {
  FileSchema,
  InvalidArgumentError,
  type LogicalType,
  type PhysicalType,
  SchemaElement,
  UnsupportedError,
} from '../../index.js'
import { annotationOf, formatPath, THRIFT_ENUMS } from '../../low-level/index.js'
import type { ParquetField } from './definition.js'
import type { ParquetSchema } from './schema.js'

const MAX_INT32_DIGITS = 9

/** parquetjs takes four bytes for each decimal of so few digits, whatever the column's type. */
function physicalTypeOf({ primitiveType, originalType, precision = 0 }: ParquetField): PhysicalType | undefined {
  return originalType === 'DECIMAL' && primitiveType === 'INT64' && precision <= MAX_INT32_DIGITS
    ? 'INT32'
    : primitiveType
}

function timeOf({ logicalType }: ParquetField): LogicalType | undefined {
  const time = logicalType?.TIME
  const unit = THRIFT_ENUMS.TimeUnit.find(name => time?.unit?.[name])
  return unit && { type: 'TIME', unit, isAdjustedToUTC: Boolean(time?.isAdjustedToUTC) }
}

function elementOf(field: ParquetField): SchemaElement {
  const { name, path, originalType, repetitionType, typeLength, precision, scale } = field
  const place = { column: formatPath(path) }
  const type = physicalTypeOf(field)
  if (type === 'INT96') {
    throw new UnsupportedError('INT96 is deprecated, and cannot be written: use INT64 or TIMESTAMP_MICROS', place)
  }
  if (type === 'FIXED_LEN_BYTE_ARRAY' && !typeLength) {
    throw new InvalidArgumentError('a FIXED_LEN_BYTE_ARRAY needs a typeLength', place)
  }
  const element = new SchemaElement({
    name,
    type,
    repetitionType,
    numChildren: field.fieldCount,
    typeLength: type === 'FIXED_LEN_BYTE_ARRAY' ? typeLength : undefined,
    convertedType: type && originalType,
    ...(originalType === 'DECIMAL' && { precision, scale }),
  })
  return new SchemaElement({ ...element, logicalType: annotationOf(element) ?? timeOf(field) })
}

/** Lists and maps are plain groups here, so that rows keep their wrappers whatever the layout. */
export function fileSchemaOf({ fields, fieldList }: ParquetSchema): FileSchema {
  const root = SchemaElement.root('root', Object.keys(fields).length)
  return FileSchema.fromSchemaElements([root, ...fieldList.map(elementOf)])
}

/** Marks the lists and maps in the footer, where other readers look for them. */
export function withContainers({ fieldList }: ParquetSchema, [root, ...elements]: SchemaElement[]): SchemaElement[] {
  const marked = fieldList.map(({ originalType: type, fields = {} }, i) => {
    const children = Object.values(fields)
    const holdsEntries = children.length === 1 && children[0].repetitionType === 'REPEATED'
    if (!holdsEntries || (type !== 'LIST' && type !== 'MAP')) return elements[i]
    return new SchemaElement({ ...elements[i], convertedType: type, logicalType: { type } })
  })
  return [root, ...marked]
}
