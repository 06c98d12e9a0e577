// Writes `ARROW:schema`. Readers believe it, Polars in place of Parquet's own schema, so it says only what the rows bore out.

import type * as Arrow from '@uwdata/flechette'
import { toBase64 } from '../base/bytes.js'
import { ARROW_UNITS, type ArrowDetails, withoutExtension } from '../schema/arrow-details.js'
import type { DurationUnit } from '../schema/field.js'
import type { StoredField } from '../schema/stored-field.js'
import { isEnumKey } from '../vector/categories.js'
import type { WrittenCategories } from './options.js'
import type { Observations } from './row-groups.js'

/** The marker and the length of 0 with which an IPC stream ends. */
const END_OF_STREAM_BYTES = 8
const DECIMAL_DIGITS: Record<number, number> = { 32: 9, 64: 18, 128: 38, 256: 76 }

const unitOf = (unit: DurationUnit): Arrow.TimeUnit_ => ARROW_UNITS.indexOf(unit) as Arrow.TimeUnit_

/** The type of the column as it is stored. `marquet/arrow` has those of its vectors, which differ. */
function leafType(
  arrow: typeof Arrow,
  field: StoredField,
  { layout, decimalBits = 128, int128, zone = 'UTC' }: ArrowDetails,
): Arrow.DataType {
  const { type, column } = field
  const width = column?.width ?? 0
  const bytes = (): Arrow.DataType => {
    if (width > 0) return arrow.fixedSizeBinary(width)
    return layout === 'large' ? arrow.largeBinary() : layout === 'view' ? arrow.binaryView() : arrow.binary()
  }
  switch (type.kind) {
    case 'string':
    case 'json':
      return layout === 'large' ? arrow.largeUtf8() : layout === 'view' ? arrow.utf8View() : arrow.utf8()
    case 'binary':
      if (!int128 || width !== 16) return bytes()
      return { ...arrow.int(64, int128 === 'signed'), bitWidth: 128 as Arrow.IntBitWidth }
    case 'interval':
    case 'uuid':
      return bytes()
    case 'decimal': {
      const bits = [decimalBits, 128, 256].find(some => type.precision <= DECIMAL_DIGITS[some])
      return bits ? arrow.decimal(type.precision, type.scale, bits as 128) : bytes()
    }
    case 'boolean':
      return arrow.bool()
    case 'integer':
      return type.duration
        ? arrow.duration(unitOf(type.duration))
        : arrow.int(type.bits as Arrow.IntBitWidth, type.signed)
    case 'float':
      return arrow[`float${type.bits}`]()
    case 'date':
      return arrow.dateDay()
    case 'time':
      return arrow.time(unitOf(type.unit))
    case 'timestamp':
      return arrow.timestamp(unitOf(type.unit), type.utc ? zone : null)
    case 'int96':
      return arrow.timestamp(unitOf('NANOS'), zone)
    default:
      return arrow.nullType()
  }
}

function categoricalType(
  arrow: typeof Arrow,
  values: Arrow.DataType,
  { bits, signed, ordered }: NonNullable<ArrowDetails['dictionary']>,
  { count, isAsDeclared }: WrittenCategories,
  id: number,
): Arrow.DataType {
  const fits = count !== undefined && count <= 2 ** (bits - Number(signed)) - 1
  const indices = arrow.int((fits ? bits : Math.max(bits, 32)) as Arrow.IntBitWidth, signed)
  return arrow.dictionary(values, indices, ordered && isAsDeclared, id)
}

/** Whether Arrow's readers need more than Parquet's schema. Polars takes halves for bytes without it. */
export const needsArrowSchema = ({ arrow, type, children }: StoredField): boolean =>
  arrow !== undefined || (type.kind === 'float' && type.bits === 16) || children.some(needsArrowSchema)

/** In base64, as pyarrow has it. pyarrow takes a table's metadata from here, so this repeats the footer's. */
export async function encodeArrowSchema(
  fields: readonly StoredField[],
  { categories, irregularLists }: Observations,
  keyValues: ReadonlyMap<string, string>,
): Promise<string> {
  // Most files need no ARROW:schema, and a page that writes them should not load this.
  const arrow = await import('@uwdata/flechette')
  let dictionaries = 0

  const isAsClaimed = (field: StoredField): boolean => !irregularLists.has(field) && field.children.every(isAsClaimed)

  function typeOf(field: StoredField): Arrow.DataType {
    const { type, arrow: details = {} } = field
    const children = field.children.map(fieldOf)
    if (type.kind === 'map') return arrow.map(children[0], children[1])
    if (type.kind === 'list') {
      const { listSize, layout } = details
      if (listSize !== undefined && !irregularLists.has(field)) return arrow.fixedSizeList(children[0], listSize)
      return layout === 'large' ? arrow.largeList(children[0]) : arrow.list(children[0])
    }
    if (children.length > 0) return arrow.struct(children)
    const values = leafType(arrow, field, details)
    const written = categories.get(field)
    // Neither pyarrow nor Polars has categoricals of other types.
    const isText = type.kind === 'string' || (type.kind === 'binary' && field.column?.width === 0)
    return details.dictionary && written && isText
      ? categoricalType(arrow, values, details.dictionary, written, dictionaries++)
      : values
  }

  function fieldOf(field: StoredField): Arrow.Field {
    const { name, type, nullable, arrow: details } = field
    const { metadata = [] } = isAsClaimed(field) ? (details ?? {}) : withoutExtension(details)
    const isEnum = categories.get(field)?.isAsDeclared
    const pairs = new Map(metadata.filter(([key]) => isEnum || !isEnumKey(key)))
    if (type.kind === 'uuid' || type.kind === 'json')
      pairs.set('ARROW:extension:name', `arrow.${type.kind}`).set('ARROW:extension:metadata', '')
    return arrow.field(name, typeOf(field), nullable, pairs)
  }

  const metadata = new Map([...keyValues].filter(([key]) => key !== 'ARROW:schema'))
  const table = new arrow.Table({ fields: fields.map(fieldOf), metadata }, [])
  const stream = arrow.tableToIPC(table, { format: 'stream' }) as Uint8Array
  return toBase64(stream.subarray(0, -END_OF_STREAM_BYTES))
}
