import { refuseSurplus } from '../../base/arguments.js'
import { KeySpace } from '../../expr/key-space.js'
import { floatOfKey, integerOfKey, type Key, keyKindOf, keyOfFloat, keyOfInteger, NAN_KEY } from '../../expr/keys.js'
import type { Scan } from '../../scan/scan.js'
import { type DataType, describeType, type Field, spatialOf } from '../../schema/field.js'
import { formatPath } from '../../schema/path.js'
import { NANOS_PER_SECOND } from '../../time/calendar.js'
import { flatten } from '../../vector/take.js'
import type { ValueOptions } from '../../vector/value-options.js'
import type { StructVector, Vector } from '../../vector/vector.js'
import { Workspace } from '../../wasm/workspace.js'
import { EntrySpace } from '../entries.js'
import { checkScan } from '../files.js'
import type { ColumnProfile } from '../summaries.js'
import { Extremes, valueOfKey } from '../values.js'
import { Distribution } from './distribution.js'
import type { Counted } from './sample.js'

const BINS = 16

const hasHistogram = ({ kind }: DataType): boolean =>
  ['integer', 'float', 'decimal', 'date', 'time', 'timestamp', 'int96'].includes(kind)

function floatEdges(min: Key, max: Key, bits: number): Key[] {
  const [low, high] = [min, max].map(key => floatOfKey(key as bigint))
  const round = bits === 64 ? (edge: number): number => Number(edge.toPrecision(12)) : Math.fround
  // Weighted, since the distance between two doubles may overflow.
  return Array.from({ length: BINS }, (_, i) => keyOfFloat(round(low * (1 - i / BINS) + high * (i / BINS))))
}

function integerEdges(min: Key, max: Key, type: DataType): Key[] {
  const unitsOf = (key: Key): bigint => {
    const stored = integerOfKey(key, type)
    return type.kind === 'int96' ? (stored >> 64n) * NANOS_PER_SECOND + BigInt.asUintN(64, stored) : stored
  }
  const [low, high] = [min, max].map(unitsOf)
  const step = (high - low) / BigInt(BINS) + 1n
  return Array.from(
    { length: Number((high - low) / step) + 1 },
    (_, i) => keyOfInteger(low + BigInt(i) * step, type) as Key,
  )
}

/** Bins of equal width, each under its least key. Infinities and NaN fall in none. */
function histogramOf(counted: readonly Counted[], bounds: readonly Key[], type: DataType): Counted[] {
  const isBinned = (key: Key): boolean => type.kind !== 'float' || Number.isFinite(floatOfKey(key as bigint))
  const extremes = new Extremes()
  for (const key of [...bounds, ...counted.map(({ key }) => key)])
    if (isBinned(key)) extremes.merge({ min: key, max: key, nans: 0 })
  const { min, max } = extremes
  if (min === undefined || max === undefined) return []
  const edges = type.kind === 'float' ? floatEdges(min, max, type.bits) : integerEdges(min, max, type)
  const inner = new Set(edges.slice(1).filter(edge => edge > min && edge <= max))
  const bins = [min, ...inner].map(key => ({ key, count: 0 }))
  for (const { key, count } of counted)
    if (isBinned(key)) (bins.findLast(bin => bin.key <= key) as Counted).count += count
  return bins
}

const COMMONEST = 8
/** A value that a sample holds less often may well be as rare as any other. */
const LEAST_OCCURRENCES = 12
/** The values that are counted exactly, in all columns together and in each. */
const ALL_CAPACITY = 1 << 19
const [LEAST_CAPACITY, MOST_CAPACITY] = [256, 8192]

const isContainer = ({ type: { kind } }: Field): boolean => kind === 'struct' || kind === 'list' || kind === 'map'

/** The order of a geometry's bytes says nothing. */
const isComparable = ({ type }: Field): boolean => keyKindOf(type) !== undefined && !spatialOf(type)

const countLeaves = (fields: readonly Field[]): number =>
  fields.reduce((sum, field) => sum + (isContainer(field) ? countLeaves(field.children) : 1), 0)

interface Profiler {
  add(vector: Vector, keySpace: KeySpace): void
  profiles(options: ValueOptions): ColumnProfile[]
}

class LeafProfiler implements Profiler {
  readonly #field: Field
  readonly #path: readonly string[]
  readonly #space: EntrySpace
  readonly #extremes = new Extremes()
  readonly #distribution: Distribution
  #values = 0
  #nulls = 0

  constructor(field: Field, path: readonly string[], space: EntrySpace, capacity: number) {
    this.#field = field
    this.#path = path
    this.#space = space
    this.#distribution = new Distribution(space, capacity)
  }

  add(vector: Vector, keySpace: KeySpace): void {
    this.#nulls += vector.nullCount
    this.#values += vector.length - vector.nullCount
    const entries = isComparable(this.#field) && this.#space.load(vector, this.#field, keySpace)
    if (!entries) return
    this.#extremes.add(entries)
    this.#distribution.add(entries)
  }

  profiles(options: ValueOptions): ColumnProfile[] {
    const { type } = this.#field
    const { min, max, nans } = this.#extremes
    const { distinct, isExact } = this.#distribution
    const { counted, scale } = this.#distribution.counts()
    const valueAt = (key: Key | undefined): unknown => valueOfKey(key, this.#field, options)
    const isOrdered = isComparable(this.#field)
    const bins = hasHistogram(type) && distinct > COMMONEST && histogramOf(counted, [min, max] as Key[], type)
    const common = (bins ? [] : counted)
      .filter(({ count }) => isExact || count >= LEAST_OCCURRENCES)
      .sort((a, b) => b.count - a.count || (a.key < b.key ? -1 : 1))
      .slice(0, COMMONEST)
    const nan = nans > 0 ? NAN_KEY : undefined
    return [
      {
        column: formatPath(this.#path),
        type: describeType(type),
        values: this.#values,
        nulls: this.#nulls,
        min: valueAt(min ?? nan),
        max: valueAt(nan ?? max),
        distinct: isOrdered ? distinct : null,
        isExact,
        histogram: bins
          ? bins.map(({ key, count }) => ({ from: valueAt(key), count: Math.round(count * scale) }))
          : null,
        commonest:
          isOrdered && !bins
            ? common.map(({ key, count }) => ({ value: valueAt(key), count: Math.round(count * scale) }))
            : null,
      },
    ]
  }
}

function profilerOf(field: Field, parents: readonly string[], space: EntrySpace, capacity: number): Profiler {
  const path = [...parents, field.name]
  if (!isContainer(field)) return new LeafProfiler(field, path, space, capacity)
  const children = field.children.map(child => profilerOf(child, path, space, capacity))
  return {
    add(vector, keySpace) {
      for (const [i, child] of (flatten(vector, field) as StructVector).children.entries())
        children[i].add(child, keySpace)
    },
    profiles: options => children.flatMap(child => child.profiles(options)),
  }
}

/**
 * Runs a scan, and describes the values of each of its leaf columns.
 *
 * Nulls and bounds are always exact, and so is every other figure of a column with up to 8,192 distinct values. With more
 * than 64 columns that number shrinks, down to 256. Past it, the distinct count has a standard error of 0.8%, and the
 * histogram and the commonest values come from a sample of one to two times that size.
 */
export async function profile<Row, Whole>(scan: Scan<Row, Whole>): Promise<ColumnProfile[]> {
  refuseSurplus('profile', arguments, 1)
  checkScan(scan)
  await scan.ready()
  const { table, fields: output } = scan.output
  const capacity = Math.min(Math.max(Math.floor(ALL_CAPACITY / countLeaves(output)), LEAST_CAPACITY), MOST_CAPACITY)
  const space = await EntrySpace.create()
  const profilers = output.map(field => profilerOf(field, [], space, capacity))
  for await (const { contents } of scan.batches()) {
    await Workspace.use(workspace => {
      const keySpace = new KeySpace(workspace)
      for (const [i, profiler] of profilers.entries()) profiler.add(contents.vectors[i], keySpace)
    })
  }
  return profilers.flatMap(profiler => profiler.profiles(table.values))
}
