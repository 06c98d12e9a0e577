// A chunk's bounds as values of its column, where parquetjs decodes them.

import { viewOf } from '../../base/bytes.js'
import { asBuffer } from './buffer.js'
import type { ParquetType } from './definition.js'

const MILLIS_PER_DAY = 86_400_000

type Decoder = readonly [width: number, decode: (view: DataView) => unknown]

const INT32: Decoder = [4, view => view.getInt32(0, true)]
const UINT32: Decoder = [4, view => view.getUint32(0, true)]
const INT64: Decoder = [8, view => view.getBigInt64(0, true)]

function dateOfMicros(micros: bigint): Date {
  return new Date(Number(micros / 1000n) - (micros % 1000n < 0n ? 1 : 0))
}

const DECODERS: { readonly [Type in ParquetType]?: Decoder } = {
  BOOLEAN: [1, view => view.getUint8(0) !== 0],
  INT32,
  INT_8: INT32,
  INT_16: INT32,
  INT_32: INT32,
  TIME_MILLIS: INT32,
  UINT_8: UINT32,
  UINT_16: UINT32,
  UINT_32: UINT32,
  INT64,
  INT_64: INT64,
  TIME_MICROS: INT64,
  UINT_64: [8, view => view.getBigUint64(0, true)],
  FLOAT: [4, view => view.getFloat32(0, true)],
  DOUBLE: [8, view => view.getFloat64(0, true)],
  DATE: [4, view => new Date(view.getInt32(0, true) * MILLIS_PER_DAY)],
  TIMESTAMP_MILLIS: [8, view => new Date(Number(view.getBigInt64(0, true)))],
  TIMESTAMP_MICROS: [8, view => dateOfMicros(view.getBigInt64(0, true))],
}

/** Bytes that are no value of the type stay bytes. So do the bounds of JSON and BSON, which order only the encoding. */
export function boundOf(bytes: Uint8Array, type: ParquetType | undefined): unknown {
  if (type === 'UTF8' || type === 'ENUM') return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes)
  const [width, decode] = (type && DECODERS[type]) ?? []
  return decode && bytes.length === width ? decode(viewOf(bytes)) : asBuffer(Uint8Array.from(bytes))
}
