import { toBase64 } from '../base/bytes.js'
import { CorruptFileError, UnsupportedError } from '../base/errors.js'
import {
  CONVERTED_TYPES,
  type ConvertedType,
  EDGE_ALGORITHMS,
  type LogicalType,
  PHYSICAL_TYPES,
  type PhysicalType,
  REPETITIONS,
  type TimeUnit,
} from '../schema/parquet-types.js'
import { SchemaElement, type SchemaElementInit } from '../schema/schema-element.js'
import {
  bool,
  enumeration,
  type Fields,
  i8,
  i32,
  mapped,
  marker,
  struct,
  type ThriftType,
  text,
  union,
  withBytes,
} from './thrift.js'

type ParametersOf<Type extends LogicalType['type']> = Omit<Extract<LogicalType, { type: Type }>, 'type'>

const timeUnit = union<TimeUnit>({ 1: marker('MILLIS'), 2: marker('MICROS'), 3: marker('NANOS') })

const timeParameters = struct<{ isAdjustedToUTC: boolean; unit?: TimeUnit }>('time type', {
  isAdjustedToUTC: [1, bool, 'required'],
  unit: [2, timeUnit],
})

/** With a unit that we do not know, the whole annotation is unknown. */
const temporal = (type: 'TIME' | 'TIMESTAMP'): ThriftType<LogicalType> =>
  mapped(timeParameters, ({ unit, isAdjustedToUTC }) => unit && { type, unit, isAdjustedToUTC })

function tagged<Type extends LogicalType['type']>(
  type: Type,
  fields: Fields<ParametersOf<Type>>,
): ThriftType<LogicalType> {
  return mapped(struct(`${type} type`, fields), parameters => ({ type, ...parameters }) as LogicalType)
}

const UNKNOWN = 'unknown'

const logicalType = union<LogicalType>({
  1: marker({ type: 'STRING' }),
  2: marker({ type: 'MAP' }),
  3: marker({ type: 'LIST' }),
  4: marker({ type: 'ENUM' }),
  5: tagged('DECIMAL', { scale: [1, i32, 'required'], precision: [2, i32, 'required'] }),
  6: marker({ type: 'DATE' }),
  7: temporal('TIME'),
  8: temporal('TIMESTAMP'),
  10: tagged('INTEGER', { bitWidth: [1, i8, 'required'], isSigned: [2, bool, 'required'] }),
  11: marker({ type: 'NULL' }),
  12: marker({ type: 'JSON' }),
  13: marker({ type: 'BSON' }),
  14: marker({ type: 'UUID' }),
  15: marker({ type: 'FLOAT16' }),
  16: tagged('VARIANT', { specificationVersion: [1, i8] }),
  17: tagged('GEOMETRY', { crs: [1, text] }),
  18: tagged('GEOGRAPHY', { crs: [1, text], algorithm: [2, enumeration(EDGE_ALGORITHMS)] }),
})

// Without either of these two, no level or value of the column could be found.
export const physicalType: ThriftType<PhysicalType> = enumeration(PHYSICAL_TYPES, code => {
  throw new UnsupportedError(`physical type ${code} is unknown`)
})
const repetition = enumeration(REPETITIONS, code => {
  throw new CorruptFileError(`${code} is not a repetition`)
})

interface StoredElement
  extends Omit<SchemaElementInit, 'logicalType' | 'convertedType' | 'arrow' | 'unknownAnnotation'> {
  readonly logicalType?: { value?: LogicalType; bytes: Uint8Array }
  readonly convertedType?: ConvertedType | typeof UNKNOWN
}

export const schemaElement: ThriftType<SchemaElement> = mapped(
  struct<StoredElement>('schema element', {
    type: [1, physicalType],
    typeLength: [2, i32],
    repetitionType: [3, repetition],
    name: [4, text],
    numChildren: [5, i32],
    convertedType: [6, enumeration(CONVERTED_TYPES, (): typeof UNKNOWN => UNKNOWN)],
    scale: [7, i32],
    precision: [8, i32],
    fieldId: [9, i32],
    logicalType: [10, withBytes(logicalType)],
  }),
  ({ logicalType, convertedType, ...fields }) => {
    // Later versions of the format also have timestamps of 12 bytes.
    const isWide =
      logicalType?.value?.type === 'TIMESTAMP' && fields.type === 'FIXED_LEN_BYTE_ARRAY' && fields.typeLength === 12
    const isUnknown = logicalType && (!logicalType.value || isWide)
    return new SchemaElement({
      ...fields,
      logicalType: logicalType?.value,
      convertedType: convertedType === UNKNOWN ? undefined : convertedType,
      unknownAnnotation: isUnknown ? toBase64(logicalType.bytes) : convertedType === UNKNOWN ? '' : undefined,
    })
  },
)
