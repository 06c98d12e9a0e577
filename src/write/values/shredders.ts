// Builders of the groups that store a variant. Each is given where a value starts in the variant at hand.

import type { StoredField } from '../../schema/stored-field.js'
import { BASIC, Container, endOf } from '../../variant/encoding.js'
import type { Shredding, Typed } from '../../variant/shredding.js'
import type { VariantWriter } from '../../variant/writer.js'
import type { Nulls, Vector } from '../../vector/vector.js'
import { Builder, Offsets } from './builder.js'
import { type Shared, scalarShredder, type TypedBuilder, Written } from './leaf-shredders.js'

/** The start offset of a field that an object lacks. */
const MISSING = -1

/** A `value`, and perhaps a `typed_value` after it. */
export class GroupShredder extends Builder {
  readonly #shared: Shared
  readonly #value: Written
  readonly #typed: TypedBuilder | undefined

  constructor(shared: Shared, { children }: StoredField, { typed, typedAt }: Shredding) {
    super(shared.place)
    this.#shared = shared
    this.#value = new Written(shared.place)
    this.#typed = typed && typedBuilder(shared, children[typedAt], typed, this.#value.out)
  }

  protected putValue(given: unknown): void {
    const at = given as number
    const value = this.#value
    const before = value.out.length
    if (at === MISSING) this.putNull()
    else if (!this.#typed?.tryAppend(at)) {
      const { bytes } = this.#shared
      value.appendRange(bytes, at, endOf(bytes, at, bytes.length))
      this.#typed?.appendNull()
    } else value.append(value.out.length > before || null)
  }

  protected putNull(): void {
    this.#value.appendNull()
    this.#typed?.appendNull()
  }

  protected vectorOf(nulls: Nulls): Vector {
    return { kind: 'struct', ...nulls, children: [this.#value.take(), ...(this.#typed ? [this.#typed.take()] : [])] }
  }
}

class ObjectShredder extends Builder implements TypedBuilder {
  readonly #shared: Shared
  readonly #rest: VariantWriter
  readonly #positions = new Map<string, number>()
  readonly #fields: Builder[] = []

  /** The fields that are not shredded go to `rest`. */
  constructor(shared: Shared, { children }: StoredField, { fields }: Typed & { kind: 'object' }, rest: VariantWriter) {
    super(shared.place)
    this.#shared = shared
    this.#rest = rest
    for (const { name, position, shredding } of fields) {
      this.#positions.set(name, position)
      this.#fields[position] = new GroupShredder(shared, children[position], shredding)
    }
  }

  tryAppend(at: number): boolean {
    const fits = (this.#shared.bytes[at] & 3) === BASIC.object
    if (fits) this.append(at)
    return fits
  }

  protected putValue(at: unknown): void {
    const { metadata, bytes } = this.#shared
    const object = new Container(bytes, at as number)
    const starts = this.#fields.map(() => MISSING)
    const rest = this.#rest
    let others: number | undefined
    metadata.checkNames(object)
    for (let i = 0; i < object.count; i++) {
      const start = object.claim(i)
      const position = this.#positions.get(metadata.nameOf(object.idOf(i)))
      if (position !== undefined) starts[position] = start
      else {
        others ??= rest.open()
        rest.member(object.idOf(i))
        rest.copy(bytes, start, endOf(bytes, start, object.end))
      }
    }
    if (others !== undefined) rest.close(BASIC.object, others)
    for (let i = 0; i < starts.length; i++) this.#fields[i].append(starts[i])
  }

  protected putNull(): void {
    for (const field of this.#fields) field.appendNull()
  }

  protected vectorOf(nulls: Nulls): Vector {
    return { kind: 'struct', ...nulls, children: this.#fields.map(field => field.take()) }
  }
}

class ArrayShredder extends Builder implements TypedBuilder {
  readonly #shared: Shared
  readonly #elements: Builder
  readonly #offsets = new Offsets()

  constructor(shared: Shared, { children }: StoredField, element: Shredding) {
    super(shared.place)
    this.#shared = shared
    this.#elements = new GroupShredder(shared, children[0], element)
  }

  tryAppend(at: number): boolean {
    const fits = (this.#shared.bytes[at] & 3) === BASIC.array
    if (fits) this.append(at)
    return fits
  }

  protected putValue(at: unknown): void {
    const array = new Container(this.#shared.bytes, at as number)
    for (let i = 0; i < array.count; i++) this.#elements.append(array.claim(i))
    this.#offsets.setEnd(this.length, this.#offsets.at(this.length) + array.count)
  }

  protected putNull(): void {
    this.#offsets.setEnd(this.length, this.#offsets.at(this.length))
  }

  protected vectorOf(nulls: Nulls): Vector {
    return { kind: 'list', ...nulls, offsets: this.#offsets.of(nulls.length), children: [this.#elements.take()] }
  }
}

function typedBuilder(shared: Shared, field: StoredField, typed: Typed, rest: VariantWriter): TypedBuilder {
  if (typed.kind === 'object') return new ObjectShredder(shared, field, typed, rest)
  return typed.kind === 'array' ? new ArrayShredder(shared, field, typed.element) : scalarShredder(shared, field, typed)
}
