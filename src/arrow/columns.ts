// Fields as Arrow fields, through any nesting.

import * as arrow from '@uwdata/flechette'
import { locate, UnsupportedError } from '../base/errors.js'
import { type Field, vectorChildren } from '../schema/field.js'
import { formatPath } from '../schema/path.js'
import { flatten } from '../vector/flatten.js'
import { type ListVector, noNulls, type StructVector } from '../vector/vector.js'
import { type ArrowColumn, type Mapping, nullsOf, type ToArray } from './arrays.js'
import { type Settings, scalarMapping } from './scalars.js'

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
    case 'list':
      return { type: arrow.list(fields[0]), toArray: nested }
    case 'map':
      return { type: arrow.map({ ...fields[0], nullable: false }, fields[1]), toArray: nested }
    default:
      return scalarMapping(field, type, path, settings)
  }
}

function metadataOf({ id }: Field, { extension, extensionMetadata = '' }: Mapping): Map<string, string> {
  const metadata = new Map<string, string>()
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
  const mapping = located(() => mappingOf(field, path, settings))
  const nullable = field.nullable || field.type.kind === 'null'
  return {
    field: arrow.field(field.name, mapping.type, nullable, metadataOf(field, mapping)),
    toArray(vector, dictionaries) {
      const array = located(() => mapping.toArray(vector, dictionaries))
      // A vector marks a required field null where its struct is, which would contradict the schema.
      return nullable ? array : { ...array, ...noNulls(array.length) }
    },
  }
}
