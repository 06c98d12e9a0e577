// Puts shredded variants together again, so that every file gives the same two parts, however it stores them.

import { bytesOf } from '../base/bytes.js'
import type { StoredField } from '../schema/stored-field.js'
import {
  type BytesVector,
  entriesOf,
  type FixedVector,
  isValid,
  type ListVector,
  type StructVector,
  type Vector,
} from '../vector/vector.js'
import { BASIC, Container, endOf, invalidVariant, PAYLOAD_BYTES, PRIMITIVE } from './encoding.js'
import { type Metadata, MetadataCache, showName } from './metadata.js'
import { type ShreddedField, type Shredding, shreddingOf, type Typed } from './shredding.js'
import { compareNames } from './text.js'
import { VariantWriter } from './writer.js'

/** Writes the value of an entry. */
type Write = (index: number, metadata: Metadata, out: VariantWriter) => void

/** As `Write`, for an entry that may be missing. Then it writes nothing, and gives false. */
type TryWrite = (index: number, metadata: Metadata, out: VariantWriter) => boolean

/** Undefined for a field that the group lacks, or that is null throughout. */
function partOf({ children }: StructVector, position: number): Vector | undefined {
  const part = children[position]
  return part && part.nullCount < part.length ? part : undefined
}

const isSet = (vector: Vector | undefined, index: number): boolean =>
  vector !== undefined && isValid(vector.validity, index)

function primitives({ id, decimal }: Typed & { kind: 'primitive' }, vector: Vector): Write {
  if (id === PRIMITIVE.string || id === PRIMITIVE.binary) {
    const { offsets, values, indices } = entriesOf(vector)
    return (index, _, out) => {
      const entry = indices ? indices[index] : index
      out.byteArray(id, values, offsets[entry], offsets[entry + 1])
    }
  }
  const bytes = bytesOf((vector as FixedVector).values)
  if (id === PRIMITIVE.true) return (index, _, out) => out.primitive(bytes[index] ? id : PRIMITIVE.false)
  const stride = bytes.length / vector.length
  const size = PAYLOAD_BYTES[id] - (decimal ? 1 : 0)
  return (index, _, out) => {
    out.primitive(id)
    if (decimal) out.integer(decimal.scale, 1)
    out.copy(bytes, index * stride, index * stride + size)
  }
}

function arrays(element: Shredding, { offsets, children }: ListVector): Write {
  const writeElement = groups(element, children[0] as StructVector)
  return (index, metadata, out) => {
    const array = out.open()
    for (let i = offsets[index]; i < offsets[index + 1]; i++) {
      out.member(0)
      if (!writeElement(i, metadata, out)) out.primitive(PRIMITIVE.null)
    }
    out.close(BASIC.array, array)
  }
}

/** `rest` holds the fields that are not shredded. */
function objects(fields: readonly ShreddedField[], { children }: StructVector, rest: Vector | undefined): Write {
  const writers = fields.map(({ shredding, position }) => groups(shredding, children[position] as StructVector))
  const names = new Set(fields.map(({ name }) => name))
  const others = rest && entriesOf(rest)
  const idsByMetadata = new Map<Metadata, (number | undefined)[]>()

  function othersAt(index: number): Container | undefined {
    if (!others || !isSet(rest, index)) return undefined
    const { offsets, values, indices } = others
    const entry = indices ? indices[index] : index
    endOf(values, offsets[entry], offsets[entry + 1])
    if ((values[offsets[entry]] & 3) === BASIC.object) return new Container(values, offsets[entry])
    throw invalidVariant('its typed_value is an object, and its value is something else')
  }

  /** Copies those from `next` on that come before a name, and gives the first that does not. */
  function copyOthers(
    object: Container,
    next: number,
    metadata: Metadata,
    out: VariantWriter,
    before?: string,
  ): number {
    const { values } = others as BytesVector
    for (; next < object.count; next++) {
      const name = metadata.nameOf(object.idOf(next))
      if (before !== undefined && compareNames(name, before) > 0) break
      if (names.has(name)) throw invalidVariant(`the shredded field ${showName(name)} is in its object's value too`)
      const start = object.claim(next)
      out.member(object.idOf(next))
      out.copy(values, start, endOf(values, start, object.end))
    }
    return next
  }

  return (index, metadata, out) => {
    let ids = idsByMetadata.get(metadata)
    if (!ids) {
      ids = fields.map(({ name }) => metadata.idOf(name))
      idsByMetadata.set(metadata, ids)
    }
    const unshredded = othersAt(index)
    const object = out.open()
    let next = 0
    for (let i = 0; i < fields.length; i++) {
      if (unshredded) next = copyOthers(unshredded, next, metadata, out, fields[i].name)
      const start = out.length
      if (!writers[i](index, metadata, out)) continue
      const id = ids[i]
      if (id === undefined) throw invalidVariant(`its metadata lacks the shredded field ${showName(fields[i].name)}`)
      out.member(id, start)
    }
    if (unshredded) copyOthers(unshredded, next, metadata, out)
    out.close(BASIC.object, object)
  }
}

function copies(vector: Vector): Write {
  const { offsets, values, indices } = entriesOf(vector)
  return (index, _, out) => {
    const entry = indices ? indices[index] : index
    // The value's extent is checked, since a truncated one would run into the next.
    out.copy(values, offsets[entry], endOf(values, offsets[entry], offsets[entry + 1]))
  }
}

function typedValues(typed: Typed, vector: Vector, value: Vector | undefined): Write {
  if (typed.kind === 'object') return objects(typed.fields, vector as StructVector, value)
  const write = typed.kind === 'array' ? arrays(typed.element, vector as ListVector) : primitives(typed, vector)
  if (!value) return write
  return (index, metadata, out) => {
    if (isSet(value, index)) throw invalidVariant('it has both a value and a typed_value, and is no object')
    write(index, metadata, out)
  }
}

function groups({ valueAt, typedAt, typed }: Shredding, group: StructVector): TryWrite {
  const value = partOf(group, valueAt)
  const typedValue = partOf(group, typedAt)
  const writeValue = value && copies(value)
  const writeTyped = typedValue && typedValues(typed as Typed, typedValue, value)
  return (index, metadata, out) => {
    const write = isSet(typedValue, index) ? writeTyped : isSet(value, index) ? writeValue : undefined
    write?.(index, metadata, out)
    return write !== undefined
  }
}

/** Gives the function from a vector of the field's stored parts to one of its `metadata` and `value`. */
export function unshredder(
  field: StoredField,
  checkRoom?: (bytes: number) => number,
): (stored: StructVector) => StructVector {
  const shredding = shreddingOf(field)
  // Names are only compared here, so invalid UTF-8 is left for the code that converts them to report.
  const cache = new MetadataCache('replace')
  return stored => {
    const { length, nullCount, validity } = stored
    const metadata = stored.children[shredding.metadataAt]
    const value = stored.children[shredding.valueAt]
    if (metadata.nullCount > nullCount) throw invalidVariant('it has no metadata')
    if (value?.nullCount === nullCount && !partOf(stored, shredding.typedAt))
      return { ...stored, children: [metadata, value] }

    const metadataAt = cache.readerOf(metadata)
    const write = groups(shredding, stored)
    const out = new VariantWriter(checkRoom)
    const offsets = new Int32Array(length + 1)
    for (let i = 0; i < length; i++) {
      if (isValid(validity, i) && !write(i, metadataAt(i), out)) out.primitive(PRIMITIVE.null)
      offsets[i + 1] = out.length
    }
    const values = out.bytes.slice(0, out.length)
    return { ...stored, children: [metadata, { kind: 'bytes', length, nullCount, validity, offsets, values }] }
  }
}
