// Vectors to JavaScript values, a range of one column at a time, so that no loop tests a type.

import { CorruptFileError, locate } from '../base/errors.js'
import { type Field, vectorChildren } from '../schema/field.js'
import { formatPath } from '../schema/path.js'
import { objectBuilder, type PlainObject, setOwn } from './objects.js'
import { isStoredAsIs, mapEntries, scalarConverter, withNulls } from './scalars.js'
import type { Reading, ValueOptions } from './value-options.js'
import type { Converter, ListVector, StructVector } from './vector.js'

/** Makes one list or map from positions `from` to `to` of its children's values. */
type Collect = (children: readonly unknown[][], from: number, to: number) => unknown

const toList: Collect = (children, from, to) => {
  const elements = children[0]
  // Most lists are short, and a literal costs a fraction of a call to `slice`.
  if (to - from > 2) return elements.slice(from, to)
  return to === from ? [] : to === from + 1 ? [elements[from]] : [elements[from], elements[from + 1]]
}

const toEntries: Collect = ([keys, values], from, to) => keys.slice(from, to).map((key, i) => [key, values[from + i]])

const toObject: Collect = (children, from, to) => {
  const keys = children[0]
  const values = children[1]
  const object: PlainObject = {}
  for (let i = from; i < to; i++) {
    if (keys[i] === null) throw new CorruptFileError("a map has a null key; values: { map: 'entries' } can hold one")
    setOwn(object, keys[i] as string, values[i])
  }
  return object
}

/** A `Map` tells objects apart by identity, so equal ones need a common stand-in for the last to win. */
function contentOf(key: object): string {
  return JSON.stringify(key, (_, value) => {
    if (value instanceof Map) return [...value]
    return typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)) ? String(value) : value
  })
}

const toMap: Collect = ([keys, values], from, to) => {
  const map = new Map<unknown, unknown>()
  let firstByContent: Map<string, unknown> | undefined
  for (let i = from; i < to; i++) {
    let key = keys[i]
    if (typeof key === 'object' && key !== null && to - from > 1) {
      const content = contentOf(key)
      firstByContent ??= new Map()
      key = firstByContent.get(content) ?? key
      firstByContent.set(content, key)
    }
    map.set(key, values[i])
  }
  return map
}

function mapCollector({ type }: Field, { map = 'auto', json, binary }: ValueOptions): Collect {
  const { kind } = type
  if (map === 'entries') return toEntries
  const keysAreText =
    kind === 'string' ||
    (kind === 'json' && json !== 'parse') ||
    (kind === 'binary' && !type.spatial && binary === 'string')
  return map === 'auto' && keysAreText ? toObject : toMap
}

function listConverter(children: readonly Converter[], collect: Collect): Converter {
  return (vector, start, end) => {
    const { offsets, children: vectors } = vector as ListVector
    const base = offsets[start]
    const values = children.map((convert, i) => convert(vectors[i], base, offsets[end]))
    return mapEntries(vector, start, end, index => collect(values, offsets[index] - base, offsets[index + 1] - base))
  }
}

export function structConverter(
  fields: readonly Field[],
  children: readonly Converter[],
  options: ValueOptions,
): Converter {
  const build = objectBuilder(fields.map(field => field.name))
  const areAsIs = fields.map(({ type }) => isStoredAsIs(type, options))
  return (vector, start, end) => {
    const columns = (vector as StructVector).children.map((child, i) =>
      areAsIs[i] && child.kind === 'fixed' && !child.validity
        ? child.values.subarray(start, end)
        : children[i](child, start, end),
    )
    return withNulls(build(columns, end - start), vector, start)
  }
}

function converterByType(field: Field, options: Reading, path: readonly string[]): Converter {
  const children = vectorChildren(field).map(child => converterFor(child, options, path))
  switch (field.type.kind) {
    case 'struct':
      return structConverter(field.children, children, options)
    case 'variant':
      return options.variants as Converter
    case 'list':
      return options.list === 'typed' && isStoredAsIs(field.children[0].type, options)
        ? (options.typedLists as NonNullable<Reading['typedLists']>)(field.children[0])
        : listConverter(children, toList)
    case 'map':
      return listConverter(children, mapCollector(field.children[0], options))
    default:
      return scalarConverter(field.type, options)
  }
}

export function converterFor(field: Field, options: Reading, parentPath: readonly string[] = []): Converter {
  const path = [...parentPath, field.name]
  const convert = converterByType(field, options, path)
  return (vector, start, end) => {
    try {
      if (vector.kind !== 'constant') return convert(vector, start, end)
      return new Array(end - start).fill(vector.value ? convert(vector.value, 0, 1)[0] : null)
    } catch (error) {
      throw locate(error, { column: formatPath(path) })
    }
  }
}
