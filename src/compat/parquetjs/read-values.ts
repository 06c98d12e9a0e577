// The values that parquetjs gives for each type.

import { CorruptFileError, type ValueOptions } from '../../index.js'
import { exactNumber, messageOf, type RowShape } from '../../low-level/index.js'
import type { Bson } from './runtime.js'
import { asBuffer } from './runtime.js'

export const SHAPES = ['@dsnp/parquetjs', 'parquetjs-lite', 'parquetjs'] as const
export type Shapes = (typeof SHAPES)[number]

export interface Reading {
  readonly shapes: Shapes
  /** parquetjs writes integers to INT96 columns, where every other writer puts timestamps. */
  readonly int96: 'integer' | 'timestamp'
  readonly invalidText: ValueOptions['invalidText']
  readonly bson?: Bson
}

const VALUES: ValueOptions = { decimal: 'number', timestamp: 'date', date: 'date', json: 'parse' }
const NANOS_PER_DAY = 86_400_000_000_000n
/** From Julian day 0 to 1970. */
const JULIAN_EPOCH_NANOS = 2_440_588n * NANOS_PER_DAY

/** Undoes the reading of an integer as an instant. The sign of a negative one was taken for the day -1. */
function integerOfInt96(nanos: bigint): number {
  const stored = nanos + JULIAN_EPOCH_NANOS
  return Number(stored < 0n ? stored + NANOS_PER_DAY : stored)
}

function documentOf(bytes: Uint8Array, bson: Bson): unknown {
  try {
    return bson.deserialize(asBuffer(bytes))
  } catch (cause) {
    throw new CorruptFileError(`a BSON value does not parse: ${messageOf(cause)}`, { cause })
  }
}

export function rowShapeOf({ shapes, int96, invalidText, bson }: Reading): RowShape {
  return {
    values: { ...VALUES, invalidText },
    omitsNulls: shapes !== '@dsnp/parquetjs',
    leaf(type, logicalType) {
      if (bson && logicalType?.type === 'BSON') return { map: (bytes: Uint8Array) => documentOf(bytes, bson) }
      if (type.kind === 'binary') return { map: asBuffer }
      if (type.kind === 'int96' && int96 === 'integer') return { values: { timestamp: 'bigint' }, map: integerOfInt96 }
      if (type.kind === 'integer' && type.bits === 64 && shapes === 'parquetjs')
        return { map: (value: bigint) => exactNumber(value, "shapes: 'parquetjs'") }
      return {}
    },
  }
}
