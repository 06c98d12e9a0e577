// Vectors to rows in a shape of the caller's choice. The fields are structs, repeated fields and leaves.

import { locate } from '../base/errors.js'
import type { DataType, ScalarType } from '../schema/field.js'
import type { LogicalType } from '../schema/parquet-types.js'
import { formatPath } from '../schema/path.js'
import type { StoredField } from '../schema/stored-field.js'
import { converterFor, structConverter } from '../vector/convert.js'
import { type PlainObject, setOwn } from '../vector/objects.js'
import { parseJson } from '../vector/opt-in.js'
import { mapEntries, scalarConverter } from '../vector/scalars.js'
import type { ValueOptions } from '../vector/value-options.js'
import type { Converter, ListVector, StructVector } from '../vector/vector.js'

interface LeafShape {
  /** Replaces some of the row's options. */
  readonly values?: ValueOptions
  /** Applied to each value that is not null. */
  readonly map?: (value: never) => unknown
}

/** How rows become objects. A repeated field without entries counts as null. */
export interface RowShape {
  readonly values: ValueOptions
  /** Whether a null field is left out of its object. */
  readonly omitsNulls: boolean
  leaf(type: DataType, logicalType: LogicalType | undefined): LeafShape
}

function mapped<Value>(convert: Converter, change: (value: Value) => unknown): Converter {
  return (vector, start, end) => {
    const values = convert(vector, start, end)
    for (let i = 0; i < values.length; i++) if (values[i] !== null) values[i] = change(values[i] as Value)
    return values
  }
}

function leafConverter({ type, column }: StoredField, shape: RowShape): Converter {
  const { values, map } = shape.leaf(type, column?.logicalType)
  const convert = scalarConverter(type as ScalarType, { ...shape.values, ...values, parseJson })
  return map ? mapped(convert, map) : convert
}

function repeatedConverter(convertElements: Converter): Converter {
  return (vector, start, end) => {
    const { offsets, children } = vector as ListVector
    const base = offsets[start]
    const elements = convertElements(children[0], base, offsets[end])
    return mapEntries(vector, start, end, index =>
      offsets[index] === offsets[index + 1] ? null : elements.slice(offsets[index] - base, offsets[index + 1] - base),
    )
  }
}

function withoutNulls(fields: readonly StoredField[], children: readonly Converter[]): Converter {
  return (vector, start, end) => {
    const columns = (vector as StructVector).children.map((child, i) => children[i](child, start, end))
    return mapEntries(vector, start, end, index => {
      const object: PlainObject = {}
      for (let i = 0; i < columns.length; i++) {
        const value = columns[i][index - start]
        if (value !== null) setOwn(object, fields[i].name, value)
      }
      return object
    })
  }
}

function fieldConverter(field: StoredField, shape: RowShape): Converter {
  const { type, children, column } = field
  if (type.kind === 'struct') return groupConverter(children, shape)
  if (type.kind === 'list') return repeatedConverter(fieldConverter(children[0], shape))
  if (!column) return converterFor(field, { ...shape.values, parseJson })
  const convert = leafConverter(field, shape)
  return (vector, start, end) => {
    try {
      return convert(vector, start, end)
    } catch (error) {
      throw locate(error, { column: formatPath(column.path) })
    }
  }
}

export function groupConverter(fields: readonly StoredField[], shape: RowShape): Converter {
  const children = fields.map(field => fieldConverter(field, shape))
  return shape.omitsNulls ? withoutNulls(fields, children) : structConverter(fields, children, shape.values)
}
