import type { DataType } from '../../schema/field.js'
import type { StoredField } from '../../schema/stored-field.js'

const isPlainInteger = (type: DataType, bits: number): boolean =>
  type.kind === 'integer' && type.signed && type.bits === bits

const BYTE_KINDS = ['string', 'json', 'binary', 'uuid']

/** The specification's promotions, and the forms in which files that were imported into a table hold its types. */
export function isReadableAs({ type: from, column }: StoredField, { type: to, column: wanted }: StoredField): boolean {
  switch (to.kind) {
    case 'integer':
      return from.kind === 'integer' && (from.signed ? from.bits <= to.bits : from.bits < to.bits)
    case 'float':
      return from.kind === 'float' && from.bits <= to.bits
    case 'decimal':
      return from.kind === 'decimal' && from.scale === to.scale && from.precision <= to.precision
    case 'date':
      return from.kind === 'date' || isPlainInteger(from, 32)
    case 'time':
      return from.kind === 'time' || isPlainInteger(from, 64)
    case 'timestamp':
      return (
        from.kind === 'timestamp' ||
        from.kind === 'int96' ||
        (from.kind === 'date' && !to.utc) ||
        isPlainInteger(from, 64)
      )
    case 'string':
      return BYTE_KINDS.includes(from.kind) && column?.width === 0
    case 'uuid':
    case 'binary':
      return BYTE_KINDS.includes(from.kind) && (!wanted?.width || wanted.width === column?.width)
    case 'variant':
      // Writers from before the annotation left it out.
      return from.kind === 'variant' || from.kind === 'struct'
    default:
      return from.kind === to.kind
  }
}
