// The leaves of a variant's group.

import type { ScalarType } from '../../schema/field.js'
import type { StoredColumn, StoredField } from '../../schema/stored-field.js'
import { BASIC, endOf, PRIMITIVE } from '../../variant/encoding.js'
import type { Metadata } from '../../variant/metadata.js'
import type { Scalars } from '../../variant/scalars.js'
import type { Typed } from '../../variant/shredding.js'
import { VariantWriter } from '../../variant/writer.js'
import type { Nulls, Vector } from '../../vector/vector.js'
import { Builder, Offsets, type Place } from './builder.js'
import { leafBuilder } from './leaf-builders.js'

/** What the builders of one column share. */
export interface Shared {
  /** Of each of them, and nullable. */
  readonly place: Place
  readonly scalars: Scalars
  /** The variant at hand. */
  metadata: Metadata
  bytes: Uint8Array
}

/** An entry is whatever has been written to `out` since the last. */
export class Written extends Builder {
  readonly out = new VariantWriter()
  readonly #offsets = new Offsets()

  appendRange(bytes: Uint8Array, start: number, end: number): void {
    this.out.copy(bytes, start, end)
    this.append(true)
  }

  protected putValue(): void {
    this.gauge.bytes += 4 + this.out.length - this.#offsets.at(this.length)
    this.#offsets.setEnd(this.length, this.out.length)
  }

  protected putNull(): void {
    this.putValue()
  }

  protected vectorOf(nulls: Nulls): Vector {
    const values = this.out.bytes.subarray(0, this.out.length)
    this.out.length = 0
    return { kind: 'bytes', ...nulls, offsets: this.#offsets.of(nulls.length), values }
  }
}

/** Builds a `typed_value`. */
export interface TypedBuilder extends Pick<Builder, 'appendNull' | 'take'> {
  /** False, with nothing appended, unless the value would read back from here as it does from its own bytes. */
  tryAppend(at: number): boolean
}

type Primitive = Typed & { kind: 'primitive' }

function idAt(bytes: Uint8Array, at: number): number | undefined {
  const basic = bytes[at] & 3
  return basic === BASIC.primitive ? bytes[at] >> 2 : basic === BASIC.shortString ? PRIMITIVE.string : undefined
}

function byteArrayShredder(shared: Shared, wanted: number): TypedBuilder {
  const builder = new Written(shared.place)
  function tryAppend(at: number): boolean {
    const { bytes } = shared
    if (idAt(bytes, at) !== wanted) return false
    builder.appendRange(bytes, at + ((bytes[at] & 3) === BASIC.shortString ? 1 : 5), endOf(bytes, at, bytes.length))
    return true
  }
  return { tryAppend, appendNull: () => builder.appendNull(), take: () => builder.take() }
}

/** Undefined for a value of another type. A small integer is a number however wide its column is, up to 32 bits. */
function scalarFor({ id: wanted, decimal }: Primitive, scalars: Scalars, bytes: Uint8Array, at: number): unknown {
  const id = idAt(bytes, at) ?? PRIMITIVE.null
  if (decimal) {
    if (id < PRIMITIVE.decimal4 || id > PRIMITIVE.decimal16 || bytes[at + 1] !== decimal.scale) return undefined
    const text = scalars.read(bytes, at) as string
    return text.replace(/^[-0.]+|\./g, '').length <= decimal.precision ? text : undefined
  }
  const isNarrower = id >= PRIMITIVE.int8 && id < wanted && wanted <= PRIMITIVE.int32
  const fits = id === wanted || isNarrower || (id === PRIMITIVE.false && wanted === PRIMITIVE.true)
  return fits ? scalars.read(bytes, at) : undefined
}

export function scalarShredder(shared: Shared, { type, column }: StoredField, typed: Primitive): TypedBuilder {
  if (typed.id === PRIMITIVE.string || typed.id === PRIMITIVE.binary) return byteArrayShredder(shared, typed.id)
  const builder = leafBuilder(type as ScalarType, (column as StoredColumn).width, shared.place)
  function tryAppend(at: number): boolean {
    const value = scalarFor(typed, shared.scalars, shared.bytes, at)
    if (value !== undefined) builder.append(value)
    return value !== undefined
  }
  return { tryAppend, appendNull: () => builder.appendNull(), take: () => builder.take() }
}
