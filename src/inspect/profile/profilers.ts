// A tree of profilers that mirrors the schema. Each sums up one field's vectors.

import { SourceError } from '../../base/errors.js'
import type { KeySpace } from '../../expr/key-space.js'
import { type Key, keyKindOf, NAN_KEY } from '../../expr/keys.js'
import { describeType, type Field, spatialOf } from '../../schema/field.js'
import { formatPath } from '../../schema/path.js'
import { flatten } from '../../vector/take.js'
import type { ValueOptions } from '../../vector/value-options.js'
import { byteSize, type FixedVector, type ListVector, type StructVector, type Vector } from '../../vector/vector.js'
import type { EntrySpace } from '../entries.js'
import type { ColumnProfile, ContainerProfile, HistogramBin, ValueProfile } from '../summaries.js'
import { Extremes, valueOfKey } from '../values.js'
import { Distribution } from './distribution.js'
import { BinnedRange, Histogram, hasHistogram } from './histogram.js'

const COMMONEST = 8
/** A value that a sample holds less often may well be as rare as any other. */
const LEAST_OCCURRENCES = 12
/** About what a vector takes besides its arrays. */
const VECTOR_BYTES = 512

export const isContainer = ({ type: { kind } }: Field): boolean =>
  kind === 'struct' || kind === 'list' || kind === 'map'

/** The order of a geometry's bytes says nothing. */
const isComparable = ({ type }: Field): boolean => keyKindOf(type) !== undefined && !spatialOf(type)

/** The vectors that a histogram may need again. Past `mostBytes` they are all let go, and have to be read anew. */
export class KeptVectors {
  vectors: Map<ValueProfiler, Vector[]> | undefined = new Map()
  #room: number

  constructor(mostBytes: number) {
    this.#room = mostBytes
  }

  add(owner: ValueProfiler, vector: Vector): void {
    this.#room -= byteSize(vector) + VECTOR_BYTES
    if (this.#room < 0) this.vectors = undefined
    else if (!this.vectors?.get(owner)?.push(vector)) this.vectors?.set(owner, [vector])
  }
}

/** What all the profilers of a scan share. */
export interface Resources {
  readonly space: EntrySpace
  /** How many distinct values each counts exactly. */
  readonly capacity: number
  readonly kept: KeptVectors
}

/** Sums up the values of a leaf, or the lengths of a list or map. */
export class ValueProfiler {
  readonly #field: Field
  readonly #resources: Resources
  readonly #extremes = new Extremes()
  readonly #range: BinnedRange | undefined
  readonly #distribution: Distribution
  #histogram: Histogram | undefined
  #values = 0
  #nulls = 0

  constructor(field: Field, resources: Resources) {
    this.#field = field
    this.#resources = resources
    this.#range = hasHistogram(field.type) ? new BinnedRange() : undefined
    this.#distribution = new Distribution(resources.space, resources.capacity)
  }

  /** Whether the distinct values were too many to count, so that `bin` must be given every vector again. */
  get needsBinning(): boolean {
    return this.#range !== undefined && !this.#distribution.isExact
  }

  add(vector: Vector, keySpace: KeySpace): void {
    this.#nulls += vector.nullCount
    this.#values += vector.length - vector.nullCount
    const entries = isComparable(this.#field) && this.#resources.space.load(vector, this.#field, keySpace)
    if (!entries) return
    const found = new Extremes()
    found.add(entries)
    this.#extremes.merge(found)
    this.#range?.add(entries, found)
    this.#distribution.add(entries)
    if (this.#range) this.#resources.kept.add(this, vector)
  }

  bin(vector: Vector, keySpace: KeySpace): void {
    const entries = this.needsBinning && this.#resources.space.load(vector, this.#field, keySpace)
    if (!entries) return
    this.#histogram ??= this.#emptyHistogram()
    this.#histogram.add(entries)
  }

  profile(options: ValueOptions): ValueProfile {
    const { min, max, nans } = this.#extremes
    const { distinct, isExact } = this.#distribution
    const valueAt = (key: Key | undefined): unknown => valueOfKey(key, this.#field, options)
    const isOrdered = isComparable(this.#field)
    const isBinned = this.#range !== undefined && distinct > COMMONEST
    const { counted, scale } = this.#distribution.counts()
    const common = (isBinned ? [] : counted)
      .filter(({ count }) => isExact || count >= LEAST_OCCURRENCES)
      .sort((a, b) => b.count - a.count || (a.key < b.key ? -1 : 1))
      .slice(0, COMMONEST)
    const nan = nans > 0 ? NAN_KEY : undefined
    const histogram = isBinned ? (this.#histogram ?? this.#emptyHistogram()) : undefined
    if (isExact) histogram?.addCounted(counted)
    return {
      values: this.#values,
      nulls: this.#nulls,
      min: valueAt(min ?? nan),
      max: valueAt(nan ?? max),
      distinct: isOrdered ? distinct : null,
      isExact,
      histogram: histogram ? this.#binsOf(histogram, valueAt) : null,
      commonest:
        isOrdered && !isBinned
          ? common.map(({ key, count }) => ({ value: valueAt(key), count: Math.round(count * scale) }))
          : null,
    }
  }

  #emptyHistogram(): Histogram {
    const { min, max } = (this.#range as BinnedRange).extremes
    return new Histogram(min as Key, max as Key, this.#field.type, this.#resources.space)
  }

  #binsOf({ edges, counts }: Histogram, valueAt: (key: Key) => unknown): HistogramBin[] {
    if (counts.reduce((sum, count) => sum + count) !== this.#range?.values)
      throw new SourceError(`the values of ${formatPath([this.#field.name])} changed while they were being profiled`)
    const values = edges.map(valueAt)
    return counts.map((count, i) => ({ from: values[i], to: values[i + 1], count }))
  }
}

export interface FieldProfiler {
  /** Its own, and those of the fields below it. */
  readonly parts: readonly ValueProfiler[]
  /** The paths of its leaves. */
  readonly paths: readonly (readonly string[])[]
  /** Hands each part its share of the vector: the first time with `add`, and any second time with `bin`. */
  feed(step: 'add' | 'bin', vector: Vector, keySpace: KeySpace): void
  profiles(options: ValueOptions, containers: readonly ContainerProfile[]): ColumnProfile[]
}

function leafProfiler(field: Field, path: readonly string[], resources: Resources): FieldProfiler {
  const values = new ValueProfiler(field, resources)
  return {
    parts: [values],
    paths: [path],
    feed: (step, vector, keySpace) => values[step](vector, keySpace),
    profiles: (options, containers) => [
      { column: formatPath(path), type: describeType(field.type), ...values.profile(options), containers },
    ],
  }
}

function lengthsOf({ length, nullCount, validity, offsets }: ListVector): FixedVector {
  const values = new Int32Array(length)
  for (let i = 0; i < length; i++) values[i] = offsets[i + 1] - offsets[i]
  return { kind: 'fixed', length, nullCount, validity, values }
}

function countZeros({ values }: FixedVector): number {
  let zeros = 0
  for (let i = 0; i < values.length; i++) zeros += Number(values[i] === 0)
  return zeros
}

function containerProfiler(field: Field, path: readonly string[], resources: Resources): FieldProfiler {
  const children = field.children.map(child => profilerOf(child, path, resources))
  const asLengths: Field = { ...field, type: { kind: 'integer', bits: 32, signed: true }, children: [] }
  const lengths = field.type.kind === 'struct' ? undefined : new ValueProfiler(asLengths, resources)
  const counts = { values: 0, nulls: 0, empty: 0, elements: 0 }
  return {
    parts: [...(lengths ? [lengths] : []), ...children.flatMap(({ parts }) => parts)],
    paths: children.length > 0 ? children.flatMap(({ paths }) => paths) : [path],
    feed(step, vector, keySpace) {
      const flat = flatten(vector, field) as StructVector | ListVector
      const sizes = flat.kind === 'list' ? lengthsOf(flat) : undefined
      if (sizes) lengths?.[step](sizes, keySpace)
      for (const [i, child] of flat.children.entries()) children[i].feed(step, child, keySpace)
      if (step === 'bin') return
      counts.values += flat.length - flat.nullCount
      counts.nulls += flat.nullCount
      if (!sizes) return
      counts.empty += countZeros(sizes) - flat.nullCount
      counts.elements += flat.children[0].length
    },
    profiles(options, containers) {
      const own: ContainerProfile = {
        column: formatPath(path),
        type: describeType(field.type),
        ...counts,
        ...(lengths ? { lengths: lengths.profile({}) } : { empty: null, elements: null, lengths: null }),
      }
      return children.flatMap(child => child.profiles(options, [...containers, own]))
    },
  }
}

export function profilerOf(field: Field, parents: readonly string[], resources: Resources): FieldProfiler {
  return (isContainer(field) ? containerProfiler : leafProfiler)(field, [...parents, field.name], resources)
}
