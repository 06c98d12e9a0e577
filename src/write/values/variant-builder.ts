import type { StoredField } from '../../schema/stored-field.js'
import { endOf } from '../../variant/encoding.js'
import { Scalars } from '../../variant/scalars.js'
import { shreddingOf } from '../../variant/shredding.js'
import { EncodedVariant } from '../../variant/writer.js'
import type { StructVector, Vector } from '../../vector/vector.js'
import { Builder, type Place } from './builder.js'
import { type Shared, Written } from './leaf-shredders.js'
import { GroupShredder } from './shredders.js'
import { VariantEncoder } from './variant-encoder.js'

/** For a group of `metadata`, `value` and perhaps `typed_value`, in that order. */
export class VariantBuilder extends Builder {
  readonly #isRequired: boolean
  readonly #encoder = new VariantEncoder()
  readonly #shared: Shared
  readonly #metadata: Written
  readonly #values: Builder

  constructor(place: Place, field: StoredField) {
    super(place)
    const { metadata, value } = this.#encoder.encode(null)
    const scalars = new Scalars({ timestamp: 'bigint' })
    this.#isRequired = !place.nullable
    this.#shared = { place: { ...place, nullable: true }, scalars, metadata, bytes: value }
    this.#metadata = new Written(this.#shared.place)
    this.#values = new GroupShredder(this.#shared, field, shreddingOf(field))
  }

  /** In a required column, null is written as the variant's own null. */
  override append(value: unknown): void {
    super.append(value === null && this.#isRequired ? this.#encoder.encode(null) : value)
  }

  protected putValue(given: unknown): void {
    const { metadata, value } = given instanceof EncodedVariant ? given : this.#encoder.encode(given)
    endOf(value, 0, value.length)
    this.#shared.metadata = metadata
    this.#shared.bytes = value
    this.#metadata.appendRange(metadata.bytes, 0, metadata.bytes.length)
    this.#values.append(0)
  }

  protected putNull(): void {
    this.#metadata.appendNull()
    this.#values.appendNull()
  }

  protected vectorOf(): Vector {
    const values = this.#values.take() as StructVector
    return { ...values, children: [this.#metadata.take(), ...values.children] }
  }
}
