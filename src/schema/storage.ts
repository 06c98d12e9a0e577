// How a type is stored where no file says how: a merged column, or a computed one.

import type { DataType } from './field.js'
import type { StoredColumn } from './stored-field.js'

export type Storage = Pick<StoredColumn, 'physicalType' | 'width' | 'logicalType'>

const INT32 = { physicalType: 'INT32', width: 4 } as const
const INT64 = { physicalType: 'INT64', width: 8 } as const
const BYTES = { physicalType: 'BYTE_ARRAY', width: 0 } as const
const fixed = (width: number): Storage => ({ physicalType: 'FIXED_LEN_BYTE_ARRAY', width })

export function storageOf(type: DataType): Storage {
  switch (type.kind) {
    case 'boolean':
      return { physicalType: 'BOOLEAN', width: 1 }
    case 'integer': {
      const annotation = { type: 'INTEGER', bitWidth: type.bits, isSigned: type.signed } as const
      return {
        ...(type.bits === 64 ? INT64 : INT32),
        logicalType: type.signed && type.bits >= 32 ? undefined : annotation,
      }
    }
    case 'float':
      if (type.bits === 16) return { ...fixed(2), logicalType: { type: 'FLOAT16' } }
      return { physicalType: type.bits === 64 ? 'DOUBLE' : 'FLOAT', width: type.bits / 8, logicalType: undefined }
    case 'decimal': {
      const { precision, scale } = type
      const integers =
        precision > 18 ? fixed(Math.ceil((precision * Math.log2(10) + 1) / 8)) : precision > 9 ? INT64 : INT32
      return { ...integers, logicalType: { type: 'DECIMAL', precision, scale } }
    }
    case 'time':
    case 'timestamp': {
      const logicalType = {
        type: type.kind === 'time' ? 'TIME' : 'TIMESTAMP',
        unit: type.unit,
        isAdjustedToUTC: type.utc,
      } as const
      return { ...(type.kind === 'time' && type.unit === 'MILLIS' ? INT32 : INT64), logicalType }
    }
    case 'int96':
      return { physicalType: 'INT96', width: 12 }
    case 'date':
      return { ...INT32, logicalType: { type: 'DATE' } }
    case 'string':
    case 'json':
      return { ...BYTES, logicalType: { type: type.kind === 'json' ? 'JSON' : 'STRING' } }
    case 'binary': {
      if (!type.spatial) return BYTES
      const { edges, crs } = type.spatial
      return {
        ...BYTES,
        logicalType: edges === 'PLANAR' ? { type: 'GEOMETRY', crs } : { type: 'GEOGRAPHY', crs, algorithm: edges },
      }
    }
    case 'uuid':
      return { ...fixed(16), logicalType: { type: 'UUID' } }
    case 'interval':
      return { ...fixed(12), logicalType: { type: 'INTERVAL' } }
    default:
      return { ...INT32, logicalType: { type: 'NULL' } }
  }
}
