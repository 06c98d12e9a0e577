// Divides variants among the fields of their group, shredded or not.

import type { StoredField } from '../../schema/stored-field.js'
import { EncodedVariant } from '../../variant/encoded.js'
import { BASIC, Container, endOf, PRIMITIVE } from '../../variant/encoding.js'
import type { Metadata } from '../../variant/metadata.js'
import { Scalars } from '../../variant/scalars.js'
import { type ShreddedField, type Shredding, shreddingOf, type Typed } from '../../variant/shredding.js'
import { VariantWriter } from '../../variant/writer.js'
import { type PlainObject, setOwn } from '../../vector/objects.js'
import type { Vector } from '../../vector/vector.js'
import { Builder, type Place } from './builder.js'
import { VariantEncoder } from './variant-encoder.js'

interface Parts {
  readonly value?: Uint8Array
  readonly typed_value?: unknown
}

const MISSING: Parts = {}

const isDecimal = (id: number): boolean => id >= PRIMITIVE.decimal4 && id <= PRIMITIVE.decimal16

/** The forms that the builders of columns take without loss. */
const scalars = new Scalars({ timestamp: 'bigint' })

/** Undefined unless the value would read back from the column as it would from its own bytes. */
function typedScalar({ id: wanted, decimal }: Typed & { kind: 'primitive' }, bytes: Uint8Array, at: number): unknown {
  const id = (bytes[at] & 3) === BASIC.shortString ? PRIMITIVE.string : bytes[at] >> 2
  if (decimal) {
    const text = isDecimal(id) && bytes[at + 1] === decimal.scale ? (scalars.read(bytes, at) as string) : undefined
    return text && text.replace(/^[-0.]+|\./g, '').length <= decimal.precision ? text : undefined
  }
  const isNarrower = id >= PRIMITIVE.int8 && id < wanted && wanted <= PRIMITIVE.int32
  const fits = id === wanted || isNarrower || (id === PRIMITIVE.false && wanted === PRIMITIVE.true)
  return fits ? scalars.read(bytes, at) : undefined
}

function objectParts(
  fields: readonly ShreddedField[],
  metadata: Metadata,
  bytes: Uint8Array,
  object: Container,
): Parts {
  metadata.checkNames(object)
  const members = new Map<string, number>()
  for (let i = 0; i < object.count; i++) members.set(metadata.nameOf(object.idOf(i)), i)
  const typed: PlainObject = {}
  for (const { name, shredding } of fields) {
    const member = members.get(name)
    members.delete(name)
    setOwn(typed, name, member === undefined ? MISSING : partsOf(shredding, metadata, bytes, object.claim(member)))
  }
  if (members.size === 0) return { typed_value: typed }

  const out = new VariantWriter()
  const rest = out.open()
  for (const member of members.values()) {
    const start = object.claim(member)
    out.member(object.idOf(member))
    out.copy(bytes, start, endOf(bytes, start, object.end))
  }
  out.close(BASIC.object, rest)
  return { value: out.bytes.subarray(0, out.length), typed_value: typed }
}

function partsOf({ typed }: Shredding, metadata: Metadata, bytes: Uint8Array, at: number): Parts {
  const basic = bytes[at] & 3
  if (typed?.kind === 'object' && basic === BASIC.object)
    return objectParts(typed.fields, metadata, bytes, new Container(bytes, at))
  if (typed?.kind === 'array' && basic === BASIC.array) {
    const array = new Container(bytes, at)
    return {
      typed_value: Array.from({ length: array.count }, (_, i) =>
        partsOf(typed.element, metadata, bytes, array.claim(i)),
      ),
    }
  }
  const scalar = typed?.kind === 'primitive' && basic < BASIC.object ? typedScalar(typed, bytes, at) : undefined
  return scalar === undefined ? { value: bytes.subarray(at, endOf(bytes, at, bytes.length)) } : { typed_value: scalar }
}

export class VariantBuilder extends Builder {
  readonly #shredding: Shredding
  readonly #isRequired: boolean
  readonly #group: Builder
  readonly #encoder = new VariantEncoder()

  /** `group` builds the field as a struct. */
  constructor(place: Place, field: StoredField, group: Builder) {
    super(place)
    this.#shredding = shreddingOf(field)
    this.#isRequired = !place.nullable
    this.#group = group
  }

  /** Where the column cannot be null, the variant can. */
  override append(value: unknown): void {
    super.append(value === null && this.#isRequired ? this.#encoder.encode(null) : value)
  }

  protected putValue(given: unknown): void {
    const { metadata, value } = given instanceof EncodedVariant ? given : this.#encoder.encode(given)
    endOf(value, 0, value.length)
    this.#group.append({ metadata: metadata.bytes, ...partsOf(this.#shredding, metadata, value, 0) })
  }

  protected putNull(): void {
    this.#group.appendNull()
  }

  protected vectorOf(): Vector {
    return this.#group.take()
  }
}
