import { Binary } from './binary.js'
import type { FieldColumn, GroupColumns } from './group-columns.js'
import { floatingPointText } from './java-numbers.js'
import type { GroupType } from './types.js'

const GETTERS: Record<FieldColumn['kind'], string> = {
  BOOLEAN: 'getBoolean',
  INT32: 'getInteger',
  INT64: 'getLong',
  INT96: 'getInt96',
  FLOAT: 'getFloat',
  DOUBLE: 'getDouble',
  BINARY: 'getBinary or getString',
  FIXED_LEN_BYTE_ARRAY: 'getBinary or getString',
  GROUP: 'getGroup',
}

function isUtf8(text: string, bytes: Uint8Array): boolean {
  return Binary.fromString(text).equals(new Binary(bytes))
}

/**
 * A record, or a group in one, with the tree that the file stores. An element of a standard list is
 * `getGroup('tags', 0).getGroup('list', i).getString('element', 0)`, and a map has its `key_value` level.
 *
 * Each getter takes a field's name or position, and the index of a value. The wrong getter, an unknown field, or a
 * value that is not there is an `InvalidArgumentError`.
 *
 * Values are physical: a date's day number, a timestamp's count of units, a decimal's unscaled integer or bytes, and an
 * unsigned integer's bits, so that the largest is -1. Old dates that Spark wrote are not rebased.
 *
 * A group is a read-only view on a batch of up to 8,192 records. It stays valid after later reads, and keeps that batch
 * in memory. So does a {@link Binary} from it, unless you `copy()` that.
 */
export class Group {
  readonly #columns: GroupColumns
  readonly #position: number

  /** @internal */
  constructor(columns: GroupColumns, position: number) {
    this.#columns = columns
    this.#position = position
  }

  /** Its fields, as the file stores them. */
  getType(): GroupType {
    return this.#columns.type
  }

  /** How many values the field has here: 0 for a null. */
  getFieldRepetitionCount(field: string | number): number {
    return this.#columns.field(field).countIn(this.#position)
  }

  /** A value of a BOOLEAN field. */
  getBoolean(field: string | number, index: number): boolean {
    return this.#stored(field, index, 'BOOLEAN') !== 0
  }

  /** A value of an INT32 field, whatever its annotation. */
  getInteger(field: string | number, index: number): number {
    return (this.#stored(field, index, 'INT32') as number) | 0
  }

  /** A value of an INT64 field, whatever its annotation. */
  getLong(field: string | number, index: number): bigint {
    return BigInt.asIntN(64, this.#stored(field, index, 'INT64') as bigint)
  }

  /** A value of a FLOAT field. */
  getFloat(field: string | number, index: number): number {
    return this.#stored(field, index, 'FLOAT') as number
  }

  /** A value of a DOUBLE field. */
  getDouble(field: string | number, index: number): number {
    return this.#stored(field, index, 'DOUBLE') as number
  }

  /**
   * A value of a BINARY or FIXED_LEN_BYTE_ARRAY field, as text. It throws for bytes that are not UTF-8, where Java puts
   * in replacement characters, as `getValueToString` does.
   */
  getString(field: string | number, index: number): string {
    const column = this.#column(field, 'BINARY')
    const entry = column.entryOf(this.#position, index)
    const text = column.texts[entry]
    if (!text.includes('\ufffd') || isUtf8(text, column.bytesAt(entry))) return text
    throw column.fault(
      'the value is not valid UTF-8; getBinary gives its bytes, and getValueToString replaces the bad ones',
    )
  }

  /** A value of a BINARY or FIXED_LEN_BYTE_ARRAY field. */
  getBinary(field: string | number, index: number): Binary {
    const column = this.#column(field, 'BINARY')
    return new Binary(column.bytesAt(column.entryOf(this.#position, index)))
  }

  /** A value of an INT96 field, for `NanoTime.fromBinary`. */
  getInt96(field: string | number, index: number): Binary {
    const column = this.#column(field, 'INT96')
    return new Binary(column.bytesAt(column.entryOf(this.#position, index)))
  }

  /** A value of a field that is a group. */
  getGroup(field: string | number, index: number): Group {
    const column = this.#column(field, 'GROUP')
    const entry = column.entryOf(this.#position, index)
    return new Group(column.groups, entry)
  }

  /** Any value, as Java prints it, such as `1.0E7`. */
  getValueToString(field: string | number, index: number): string {
    const column = this.#columns.field(field)
    switch (column.kind) {
      case 'BOOLEAN':
        return String(this.getBoolean(field, index))
      case 'INT32':
        return String(this.getInteger(field, index))
      case 'INT64':
        return String(this.getLong(field, index))
      case 'FLOAT':
        return floatingPointText(this.getFloat(field, index), true)
      case 'DOUBLE':
        return floatingPointText(this.getDouble(field, index), false)
      case 'INT96':
        return `Int96Value{${this.getInt96(field, index)}}`
      case 'GROUP':
        return this.getGroup(field, index).toString()
      default:
        return column.texts[column.entryOf(this.#position, index)]
    }
  }

  /** A line for each value, with those of a group indented under its name. */
  toString(indent = ''): string {
    let text = ''
    for (const [field, type] of this.getType().getFields().entries()) {
      for (let index = 0; index < this.getFieldRepetitionCount(field); index++) {
        text += type.isPrimitive()
          ? `${indent}${type.getName()}: ${this.getValueToString(field, index)}\n`
          : `${indent}${type.getName()}\n${this.getGroup(field, index).toString(`${indent}  `)}`
      }
    }
    return text
  }

  /** Node would otherwise log an empty object. */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString()
  }

  #column(field: string | number, kind: FieldColumn['kind']): FieldColumn {
    const column = this.#columns.field(field)
    if (column.kind === kind || GETTERS[column.kind] === GETTERS[kind]) return column
    throw column.fault(`it is ${column.kind}, which is read with ${GETTERS[column.kind]}, not ${GETTERS[kind]}`)
  }

  #stored(field: string | number, index: number, kind: FieldColumn['kind']): number | bigint {
    const column = this.#column(field, kind)
    return column.values[column.entryOf(this.#position, index)]
  }
}
