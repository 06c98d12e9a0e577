// Fits a source to a table's columns: by name at any depth, with defaults for what it lacks.

import { InvalidArgumentError, locate } from '../../base/errors.js'
import { countAtOrBelow } from '../../base/search.js'
import { constantVector } from '../../expr/constants.js'
import { type DataType, describeType, type Field } from '../../schema/field.js'
import { nearestName } from '../../schema/nearest-name.js'
import { formatPath } from '../../schema/path.js'
import type { Constant, StoredField } from '../../schema/stored-field.js'
import { Batch, RowView } from '../../vector/batch.js'
import { converterFor } from '../../vector/convert.js'
import { flatten } from '../../vector/take.js'
import {
  isValid,
  type ListVector,
  type Nulls,
  noNulls,
  nullVector,
  type StructVector,
  type Vector,
} from '../../vector/vector.js'
import { Columns, cannotBeRow, holdsTypedArrays } from '../../write/input/columns.js'
import { isArrow, itemsOf, type RowSource } from '../../write/input/source.js'
import { isMap, isRecord, REQUIRED_BUT_NULL, renumbered } from '../../write/values/misfit.js'
import { constantOfJson } from '../plan/values.js'
import { nameOfType } from '../schema/changes.js'
import type { Schema } from '../schema/schema.js'
import { childrenOf, type StructField, type Type } from '../schema/types.js'
import { conversionOf, type Pairing } from './conversions.js'
import { durationUnitOf } from './table-schema.js'

const declaredIn = (type: Type): StructField[] => childrenOf(type).flatMap(field => [field, ...declaredIn(field.type)])

/** The entries that are null in either. */
export function nullInEither(outer: Nulls, inner: Nulls): Nulls {
  const [a, b] = [outer.validity, inner.validity]
  const { length, nullCount, validity } = a ? outer : inner
  if (!a || !b) return { length, nullCount, validity }
  const both = a.map((byte, i) => byte & b[i])
  let count = 0
  for (let i = 0; i < length; i++) if (!isValid(both, i)) count++
  return { length, nullCount: count, validity: both }
}

function describeSource(type: DataType): string {
  if (type.kind === 'timestamp') return type.utc ? 'timestamptz' : 'timestamp'
  return type.kind === 'binary' && type.spatial?.crs ? `${describeType(type)}(${type.spatial.crs})` : describeType(type)
}

/** Where each target is among the fields. As in a query, a name matches exactly, or else without case if only one does. */
function positionsOf(
  targets: readonly Field[],
  fields: readonly Field[],
  caseSensitive: boolean,
): (number | undefined)[] {
  const exact = new Map(fields.map(({ name }, position) => [name, position]))
  const spare = new Map(caseSensitive ? [] : exact)
  for (const { name } of targets) spare.delete(name)
  const folded = new Map(Array.from(spare, ([name, position]) => [name.toLowerCase(), position]))
  const isSole = (key: string): boolean => targets.filter(({ name }) => name.toLowerCase() === key).length === 1
  return targets.map(({ name }) => {
    const key = name.toLowerCase()
    return exact.get(name) ?? (folded.has(key) && isSole(key) ? folded.get(key) : undefined)
  })
}

/** Where some vectors lie. */
interface Surroundings extends Pick<Pairing, 'parents' | 'options'> {
  /** The entries in which a struct around them is null. */
  readonly nulls: Nulls
}

export class Fitter {
  readonly #fields: readonly StoredField[]
  readonly #caseSensitive: boolean
  readonly #declared: ReadonlyMap<number | undefined, StructField>
  /** The fields that have a write default, or hold one that does. */
  readonly #defaults = new Map<Field, Constant>()
  /** By the options of a source, which all batches of one run share. */
  readonly #views = new WeakMap<object, RowView>()

  /** `fields` are those of the schema. */
  constructor(schema: Schema, fields: readonly StoredField[], caseSensitive: boolean) {
    this.#fields = fields
    this.#caseSensitive = caseSensitive
    this.#declared = new Map(declaredIn(schema.root).map(field => [field.id, field]))
    this.#noteDefaults(fields, [])
  }

  /** Throws unless the table has all these columns, and requires no other. */
  check(fields: readonly StoredField[]): void {
    const around = { parents: [], nulls: noNulls(0), options: {} }
    this.#struct(
      fields,
      fields.map(() => nullVector(0)),
      this.#fields,
      around,
    )
  }

  /** A batch of the table's columns. An error's row is one of the batch. */
  fit(batch: Batch<unknown>): Batch<unknown> {
    const { length } = batch
    const { views, vectors, origin } = batch.contents
    const { options = {} } = views[0] ?? {}
    const fields = views.map(({ field }) => field as StoredField)
    const around = { parents: [], nulls: noNulls(length), options }
    const view = this.#views.get(options) ?? new RowView(this.#fields, options)
    this.#views.set(options, view)
    return new Batch(view, { length, vectors: this.#struct(fields, vectors, this.#fields, around) }, origin)
  }

  /** The source, with write defaults for what its rows and its plain columns leave out. A null stays null. */
  withDefaults<Row>(source: RowSource<Row>): RowSource<unknown> {
    if (this.#defaults.size === 0) return source
    const items = itemsOf(source)
    const fill = (item: unknown): unknown => this.#filled(item)
    return (async function* () {
      for await (const item of items) yield fill(item)
    })()
  }

  #filled(item: unknown): unknown {
    const fields = this.#fields
    if (item instanceof Batch || isArrow(item)) return item
    if (Array.isArray(item)) return item.map(row => this.#record(row, fields))
    const columns = holdsTypedArrays(item) && cannotBeRow(item, fields) ? new Columns(item) : item
    if (!(columns instanceof Columns)) return this.#record(item, fields)
    const filled = fields.flatMap(field => {
      const values = columns.arrays.get(field.name) ?? { length: columns.length }
      const needsNone = !this.#defaults.has(field) || ArrayBuffer.isView(values)
      return needsNone ? [] : [[field.name, Array.from(values, value => this.#valueOr(value, field))] as const]
    })
    return new Columns(Object.fromEntries([...columns.arrays, ...filled]))
  }

  #record(row: unknown, fields: readonly Field[]): unknown {
    if (!isRecord(row)) return row
    const values = fields.map(field => {
      const isInherited = field.name in Object.prototype && !Object.hasOwn(row, field.name)
      return [field.name, this.#valueOr(isInherited ? undefined : row[field.name], field)]
    })
    return { ...row, ...Object.fromEntries(values) }
  }

  #valueOr(value: unknown, field: Field): unknown {
    const constant = this.#defaults.get(field)
    if (constant === undefined) return value
    if (value === undefined)
      return converterFor(field, { map: 'entries' })(constantVector(constant, field, noNulls(1)), 0, 1)[0]
    const { type, children } = field
    if (type.kind === 'struct') return this.#record(value, children)
    if (type.kind === 'list' && Array.isArray(value)) return value.map(item => this.#valueOr(item, children[0]))
    if (type.kind !== 'map') return value
    const entries = isMap(value) ? [...value] : isRecord(value) ? Object.entries(value) : value
    if (!Array.isArray(entries) || !entries.every(entry => Array.isArray(entry) && entry.length === 2)) return value
    return entries.map(entry => children.map((child, i) => this.#valueOr(entry[i], child)))
  }

  #noteDefaults(fields: readonly Field[], parents: readonly string[]): void {
    const defaultOf = ({ id }: Field): unknown => this.#declared.get(id)?.['write-default']
    for (const field of fields) {
      const path = [...parents, field.name]
      this.#noteDefaults(field.children, path)
      try {
        const constant = constantOfJson(defaultOf(field), field, defaultOf)
        if (constant !== null || field.children.some(child => this.#defaults.has(child)))
          this.#defaults.set(field, constant)
      } catch (error) {
        throw locate(error, { column: formatPath(path) })
      }
    }
  }

  #struct(
    fields: readonly StoredField[],
    vectors: readonly Vector[],
    targets: readonly StoredField[],
    around: Surroundings,
  ): Vector[] {
    const refusal = (reason: string, name: string): Error =>
      new InvalidArgumentError(reason, { column: formatPath([...around.parents, name]) })
    const positions = positionsOf(targets, fields, this.#caseSensitive)
    const matched = new Set(positions)
    const stray = fields.find((_, position) => !matched.has(position))
    if (stray) {
      const near = nearestName(
        targets.flatMap(({ name }, i) => (positions[i] === undefined ? name : [])),
        stray.name,
      )
      const hint = near === undefined ? '' : ` (the nearest is ${near})`
      throw refusal(`the table has no such column${hint}; leave it out, or evolve the table`, stray.name)
    }
    return targets.map((target, i) => {
      const at = positions[i]
      if (at !== undefined) return this.#column(fields[at], vectors[at], target, around)
      const constant = this.#defaults.get(target) ?? null
      if (constant === null && !target.nullable)
        throw refusal('the table requires it, and the source lacks it', target.name)
      return constantVector(constant, target, around.nulls)
    })
  }

  #column(from: StoredField, given: Vector, to: StoredField, around: Surroundings): Vector {
    try {
      const vector = this.#values(from, given, to, around)
      if (to.nullable || vector.nullCount === 0) return vector
      for (let row = 0; row < vector.length; row++) {
        if (!isValid(vector.validity, row) && isValid(around.nulls.validity, row))
          throw new InvalidArgumentError(REQUIRED_BUT_NULL, { row })
      }
      return vector
    } catch (error) {
      throw locate(error, { column: formatPath([...around.parents, to.name]) })
    }
  }

  #values(from: StoredField, given: Vector, to: StoredField, around: Surroundings): Vector {
    const { kind } = to.type
    if (kind === from.type.kind && (kind === 'struct' || kind === 'list' || kind === 'map')) {
      const inside = { ...around, parents: [...around.parents, to.name] }
      const vector = flatten(given, from) as StructVector | ListVector
      if (vector.kind === 'list') return this.#list(from, vector, to, inside)
      const nulls = nullInEither(around.nulls, vector)
      return { ...vector, children: this.#struct(from.children, vector.children, to.children, { ...inside, nulls }) }
    }
    // Tools give an empty column any type: pandas makes it a double, and DuckDB an integer.
    if (given.nullCount === given.length) return nullVector(given.length)
    const declared = this.#declared.get(to.id)
    // Only between two durations is there a unit to convert.
    const duration = 'duration' in from.type && declared?.type === 'long' && durationUnitOf(declared.doc)
    const convert = conversionOf({
      ...around,
      from,
      to: duration ? { ...to, type: { ...to.type, duration } as DataType } : to,
    })
    if (convert) return convert(given.kind === 'constant' ? flatten(given, from) : given)
    const cast = kind === 'timestamp' && /^(date|timestamp)$/.test(from.type.kind) && describeSource(to.type)
    const advice = cast
      ? `, and they differ by a time zone; if that is UTC, cast the column to ${cast.toUpperCase()}`
      : ''
    const wanted = declared ? nameOfType(declared.type) : describeType(to.type)
    throw new InvalidArgumentError(`the source has ${describeSource(from.type)} where the table has ${wanted}${advice}`)
  }

  /** Writers differ in what they call elements, keys and values, so those go by position. */
  #list(from: StoredField, vector: ListVector, to: StoredField, around: Surroundings): Vector {
    const inside = { ...around, nulls: noNulls(vector.offsets[vector.length]) }
    try {
      const children = to.children.map((child, i) => this.#column(from.children[i], vector.children[i], child, inside))
      return { ...vector, children }
    } catch (error) {
      throw renumbered(error, entry => countAtOrBelow(vector.offsets, entry) - 1)
    }
  }
}
