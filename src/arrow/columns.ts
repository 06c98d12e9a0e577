// Fields as Arrow fields, through any nesting.

import * as arrow from '@uwdata/flechette'
import { locate, SchemaIncompatibleError, UnsupportedError } from '../base/errors.js'
import { type ArrowDetails, isExtensionKey, withoutExtension } from '../schema/arrow-details.js'
import { type Field, vectorChildren } from '../schema/field.js'
import { formatPath } from '../schema/path.js'
import type { StoredField } from '../schema/stored-field.js'
import { carriedBy } from '../schema/to-elements.js'
import { isEnumKey } from '../vector/categories.js'
import { flatten, take } from '../vector/take.js'
import {
  checkVectorBytes,
  isValid,
  type ListVector,
  noNulls,
  nullVector,
  type StructVector,
  type Vector,
} from '../vector/vector.js'
import { type ArrowColumn, type Mapping, nullsOf, type ToArray } from './arrays.js'
import { type Settings, scalarMapping } from './scalars.js'

/** The elements of lists that all have `size`. Arrow has that many under a null list too. */
function fixedElements(
  { offsets, validity, length, nullCount, children: [elements] }: ListVector,
  size: number,
): Vector {
  for (let i = 0; i < length; i++) {
    const own = offsets[i + 1] - offsets[i]
    if (own !== size && isValid(validity, i))
      throw new SchemaIncompatibleError(`a list has ${own} elements, but ARROW:schema gives it a fixed size of ${size}`)
  }
  if (nullCount === 0) return elements
  if (elements.length === 0) return nullVector(checkVectorBytes(length * size))
  const positions = new Int32Array(checkVectorBytes(length * size))
  for (let i = 0; i < length; i++)
    if (isValid(validity, i)) for (let j = 0; j < size; j++) positions[i * size + j] = offsets[i] + j
  return take(elements, positions)
}

/** The field's Arrow metadata from its file. The extension type is dropped if the column is no longer stored as it expects. */
function carriedMetadata(field: StoredField, path: readonly string[], settings: Settings): ArrowDetails['metadata'] {
  const { arrow: details } = carriedBy(field)
  const isAsStored = (part: StoredField, at: readonly string[]): boolean =>
    !part.arrow?.layout &&
    !(part.type.kind === 'binary' && settings.values.binary === 'string') &&
    (part.arrow?.listSize === undefined || settings.hasFixedSize(at)) &&
    part.children.every(child => isAsStored(child, [...at, child.name]))
  return (details?.metadata && !isAsStored(field, path) ? withoutExtension(details) : details)?.metadata
}

function mappingOf(field: Field, path: readonly string[], settings: Settings): Mapping {
  const { type } = field
  // A variant's parts are bytes, whatever the options make of others.
  const inner = type.kind === 'variant' ? { ...settings, values: {} } : settings
  // Some writers declare a map's keys optional, which Arrow forbids.
  const children = vectorChildren(field).map((child, i) =>
    columnOf(type.kind === 'map' && i === 0 ? { ...child, nullable: false } : child, path, inner),
  )
  const fields = children.map(child => child.field)
  const nested: ToArray = (vector, dictionaries) => {
    const flat = flatten(vector, field) as ListVector | StructVector
    const offsets = flat.kind === 'list' ? flat.offsets : undefined
    if (type.kind === 'map' && flat.children[0].nullCount > 0) {
      throw new UnsupportedError("a map has a null key, which Arrow's maps cannot hold")
    }
    const arrays = children.map((child, i) => child.toArray(flat.children[i], dictionaries))
    const entries = type.kind === 'map' ? [{ ...noNulls(arrays[0].length), children: arrays }] : arrays
    return { ...nullsOf(flat), offsets, children: entries }
  }
  switch (type.kind) {
    case 'struct':
      return { type: arrow.struct(fields), toArray: nested }
    case 'variant':
      return { type: arrow.struct(fields), toArray: nested, extension: 'arrow.parquet.variant' }
    case 'list': {
      const size = (field as StoredField).arrow?.listSize
      if (size === undefined || !settings.hasFixedSize(path)) return { type: arrow.list(fields[0]), toArray: nested }
      const toArray: ToArray = (vector, dictionaries) => {
        const lists = flatten(vector, field) as ListVector
        return { ...nullsOf(lists), children: [children[0].toArray(fixedElements(lists, size), dictionaries)] }
      }
      return { type: arrow.fixedSizeList(fields[0], size), toArray }
    }
    case 'map':
      return { type: arrow.map({ ...fields[0], nullable: false }, fields[1]), toArray: nested }
    default:
      return scalarMapping(field, type, path, settings)
  }
}

function metadataOf(
  { id }: Field,
  { extension, extensionMetadata = '' }: Mapping,
  carried: NonNullable<ArrowDetails['metadata']>,
): Map<string, string> {
  const metadata = new Map(carried)
  if (id !== undefined) metadata.set('PARQUET:field_id', String(id))
  if (extension) metadata.set('ARROW:extension:name', extension).set('ARROW:extension:metadata', extensionMetadata)
  return metadata
}

export function columnOf(field: Field, parents: readonly string[], settings: Settings): ArrowColumn {
  const path = [...parents, field.name]
  const located = <Result>(work: () => Result): Result => {
    try {
      return work()
    } catch (error) {
      throw locate(error, { column: formatPath(path) })
    }
  }
  const carried = carriedMetadata(field as StoredField, path, settings) ?? []
  // An extension type's text may not become a dictionary.
  const hasDictionary: Settings['hasDictionary'] = carried.some(([key]) => isExtensionKey(key))
    ? () => false
    : settings.hasDictionary
  const mapping = located(() => mappingOf(field, path, { ...settings, hasDictionary }))
  const isEnum = mapping.type.typeId === arrow.Type.Dictionary && settings.hasOrder(path)
  const kept = carried.filter(([key]) => isEnum || !isEnumKey(key))
  const nullable = field.nullable || field.type.kind === 'null'
  return {
    field: arrow.field(field.name, mapping.type, nullable, metadataOf(field, mapping, kept)),
    toArray(vector, dictionaries) {
      const array = located(() => mapping.toArray(vector, dictionaries))
      // A vector marks a required field null where its struct is, which would contradict the schema.
      return nullable ? array : { ...array, ...noNulls(array.length) }
    },
  }
}
