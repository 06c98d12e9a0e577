// Writes `ARROW:schema`. Readers believe it, Polars in place of Parquet's own schema, so it says only what the rows bore out.

import * as arrow from '@uwdata/flechette'
import { metadataOf } from '../arrow/columns.js'
import { type Settings, scalarMapping } from '../arrow/scalars.js'
import { toBase64 } from '../base/bytes.js'
import { type ArrowDetails, withoutExtension } from '../schema/arrow-details.js'
import type { ScalarType } from '../schema/field.js'
import type { StoredField } from '../schema/stored-field.js'
import { isEnumKey } from '../vector/categories.js'
import type { WrittenCategories } from './encode/categories.js'
import type { Observations } from './row-groups.js'

/** The marker and the length of 0 with which an IPC stream ends. */
const END_OF_STREAM_BYTES = 8
const DECIMAL_DIGITS: Record<number, number> = { 32: 9, 64: 18, 128: 38, 256: 76 }
const AS_STORED: Settings = {
  values: {},
  hasAllRows: false,
  int96UnitOf: () => 'NANOS',
  hasFixedSize: () => false,
  hasDictionary: () => false,
}

function leafType(field: StoredField, { layout, decimalBits = 128, int128 }: ArrowDetails): arrow.DataType {
  const { type, column } = field
  const width = column?.width ?? 0
  const bytes = (): arrow.DataType => {
    if (width > 0) return arrow.fixedSizeBinary(width)
    return layout === 'large' ? arrow.largeBinary() : layout === 'view' ? arrow.binaryView() : arrow.binary()
  }
  switch (type.kind) {
    case 'string':
    case 'json':
      return layout === 'large' ? arrow.largeUtf8() : layout === 'view' ? arrow.utf8View() : arrow.utf8()
    case 'binary':
      if (!int128 || width !== 16) return bytes()
      return { ...arrow.int(64, int128 === 'signed'), bitWidth: 128 as arrow.IntBitWidth }
    // Arrow's readers give Parquet's intervals as their bytes.
    case 'interval':
      return bytes()
    case 'decimal': {
      const bits = [decimalBits, 128, 256].find(some => type.precision <= DECIMAL_DIGITS[some])
      return bits ? arrow.decimal(type.precision, type.scale, bits as 128) : bytes()
    }
    default:
      return scalarMapping(field, type as ScalarType, [], AS_STORED).type
  }
}

function categoricalType(
  values: arrow.DataType,
  { bits, signed, ordered }: NonNullable<ArrowDetails['dictionary']>,
  { count, isAsDeclared }: WrittenCategories,
  id: number,
): arrow.DataType {
  const fits = count !== undefined && count <= 2 ** (bits - Number(signed)) - 1
  const indices = arrow.int((fits ? bits : Math.max(bits, 32)) as arrow.IntBitWidth, signed)
  return arrow.dictionary(values, indices, ordered && isAsDeclared, id)
}

/** In base64, as pyarrow has it. pyarrow takes a table's metadata from here, so this repeats the footer's. */
export function encodeArrowSchema(
  fields: readonly StoredField[],
  { categories, irregularLists }: Observations,
  keyValues: ReadonlyMap<string, string>,
): string {
  let dictionaries = 0

  const isAsClaimed = (field: StoredField): boolean => !irregularLists.has(field) && field.children.every(isAsClaimed)

  function typeOf(field: StoredField): arrow.DataType {
    const { type, arrow: details = {} } = field
    const children = field.children.map(fieldOf)
    if (type.kind === 'map') return arrow.map(children[0], children[1])
    if (type.kind === 'list') {
      const { listSize, layout } = details
      if (listSize !== undefined && !irregularLists.has(field)) return arrow.fixedSizeList(children[0], listSize)
      return layout === 'large' ? arrow.largeList(children[0]) : arrow.list(children[0])
    }
    if (children.length > 0) return arrow.struct(children)
    const values = leafType(field, details)
    const written = categories.get(field)
    // Neither pyarrow nor Polars has categoricals of other types.
    const isText = type.kind === 'string' || (type.kind === 'binary' && field.column?.width === 0)
    return details.dictionary && written && isText
      ? categoricalType(values, details.dictionary, written, dictionaries++)
      : values
  }

  function fieldOf(field: StoredField): arrow.Field {
    const { name, type, nullable, arrow: details } = field
    const { metadata = [] } = isAsClaimed(field) ? (details ?? {}) : withoutExtension(details)
    const isEnum = categories.get(field)?.isAsDeclared
    const carried = metadata.filter(([key]) => isEnum || !isEnumKey(key))
    const extension = type.kind === 'uuid' || type.kind === 'json' ? `arrow.${type.kind}` : undefined
    return arrow.field(name, typeOf(field), nullable, metadataOf(field, { extension }, carried))
  }

  const metadata = new Map([...keyValues].filter(([key]) => key !== 'ARROW:schema'))
  const table = new arrow.Table({ fields: fields.map(fieldOf), metadata }, [])
  const stream = arrow.tableToIPC(table, { format: 'stream' }) as Uint8Array
  return toBase64(stream.subarray(0, -END_OF_STREAM_BYTES))
}
