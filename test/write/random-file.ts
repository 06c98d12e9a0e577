// Seeded schemas, rows and options for the writer.

import { FileSchema, SchemaElement } from '../../src/index.js'
import type { GroupBuilder } from '../../src/schema/file-schema.js'
import { type ColumnOptions, type WriteOptions, writeBytes } from '../../src/write/index.js'
import { Random, times } from '../kernels/random.js'
import { type Drawn, encodingsOf, hex, KINDS, plainFloat } from './kinds.js'

export interface Shape {
  readonly name: string
  /** One of `KINDS`, or `struct`, `list` or `map`. */
  readonly kind: string
  readonly children: readonly Shape[]
  readonly isRequired: boolean
  /** For a row, whose `progress` through the file is from 0 to 1. */
  draw(progress: number): Drawn
}

export interface RandomFile {
  readonly shapes: readonly Shape[]
  readonly options: WriteOptions
  /** Each has its position as `id`. Maps are arrays of entries. */
  readonly rows: Record<string, unknown>[]
  /** For each column, its plain values. A struct is the array of its fields, and a map that of its pairs. */
  readonly plain: unknown[][]
  readonly bytes: Uint8Array
}

/** Spreads that lead to each choice of encoding, and to a dictionary that overflows. */
function ranksOf(random: Random): (progress: number) => number {
  const uniform = () => random.uint32() / 2 ** 32
  const few = times(random.pick([1, 2, 5, 40]), uniform)
  return random.pick<(progress: number) => number>([
    uniform,
    () => random.pick(few),
    progress => progress,
    progress => 0.999 - 0.999 * progress,
    progress => few[Math.floor(progress * few.length)],
    progress => (progress < 0.4 ? random.pick(few) : uniform()),
  ])
}

const NULL: Drawn = { value: null, plain: null }
const gathered = (parts: readonly Drawn[]): Drawn => ({
  value: parts.map(({ value }) => value),
  plain: parts.map(({ plain }) => plain),
})

function shapeOf(random: Random, name: string, kind: string, depth: number, isRequired = random.chance(0.3)): Shape {
  const anyKind = () =>
    depth < 3 && random.chance(0.4) ? random.pick(['struct', 'list', 'map']) : random.pick(Object.keys(KINDS))
  const child = (childName: string) => shapeOf(random, childName, anyKind(), depth + 1)
  const children =
    kind === 'struct'
      ? times(random.between(1, 3), i => child(`f${i}`))
      : kind === 'map'
        ? [shapeOf(random, 'key', random.pick(['string', 'int32']), depth + 1, true), child('value')]
        : kind === 'list'
          ? [child('element')]
          : []
  const rankAt = ranksOf(random)
  const isNull = random.pick<(progress: number) => boolean>([
    () => false,
    () => random.chance(0.2),
    progress => progress < 0.4,
  ])

  function present(progress: number): Drawn {
    if (children.length === 0) return KINDS[kind].draw(rankAt(progress), random)
    const drawAll = () => gathered(children.map(part => part.draw(progress)))
    if (kind === 'struct') {
      const { value, plain } = drawAll()
      return { value: Object.fromEntries(children.map((part, i) => [part.name, value[i]])), plain }
    }
    const count = random.between(0, 3)
    if (kind === 'list') return gathered(times(count, () => children[0].draw(progress)))
    return gathered([...new Map(times(count, drawAll).map(entry => [entry.plain[0], entry])).values()])
  }
  return {
    name,
    kind,
    children,
    isRequired,
    draw: progress => (!isRequired && isNull(progress) ? NULL : present(progress)),
  }
}

export function addShape(group: GroupBuilder, { name, kind, children, isRequired }: Shape): void {
  const repetitionType = isRequired ? 'REQUIRED' : 'OPTIONAL'
  if (children.length === 0) group.add(new SchemaElement({ ...KINDS[kind], draw: undefined, name, repetitionType }))
  else {
    group[kind](name, repetitionType, (inner: GroupBuilder) => {
      for (const child of children) addShape(inner, child)
    })
  }
}

/** A value that DuckDB has read, in the plain form. */
export function plainOfDuckDb(value, { kind, children }: Shape): unknown {
  if (value === null) return null
  if (kind === 'struct') return children.map(child => plainOfDuckDb(value.entries[child.name], child))
  if (kind === 'list') return value.items.map(item => plainOfDuckDb(item, children[0]))
  if (kind === 'map')
    return value.entries.map(entry => [plainOfDuckDb(entry.key, children[0]), plainOfDuckDb(entry.value, children[1])])
  if (kind.startsWith('float')) return plainFloat(value)
  if (kind === 'uuid') return String(value).replaceAll('-', '')
  if (typeof value === 'string' || value.bytes) return hex(value.bytes ?? value)
  const count = value.value ?? value.days ?? value.nanos ?? value.micros ?? value
  return String(/millis/i.test(kind) && value.micros !== undefined ? count / 1000n : count)
}

/** `forAll` keeps to what other implementations can read. */
export async function randomFile(seed: number, forAll = true, mostRows = 1500): Promise<RandomFile> {
  const random = new Random(seed)
  const names = Object.keys(KINDS)
  // In turn, so that a few seeds cover every kind.
  const kinds = [...times(8, i => names[(8 * seed + i) % names.length]), 'struct', 'list', 'map']
  const shapes = kinds.map((kind, i) => shapeOf(random, `${kind}_${i}`, kind, 0))
  const builder = FileSchema.builder('random').primitive('id', 'INT32', 'REQUIRED')
  for (const shape of shapes) addShape(builder, shape)

  const count = Math.min(random.pick([1, 9, 130, 700, 1500]), mostRows)
  const drawn = shapes.map(shape => times(count, i => shape.draw(i / count)))
  const rows = times(count, id =>
    Object.fromEntries([['id', id], ...shapes.map(({ name }, c) => [name, drawn[c][id].value])]),
  )
  const columnOptions = ({ kind }: Shape): ColumnOptions => ({
    encoding: KINDS[kind] && random.pick(encodingsOf(KINDS[kind], forAll)),
    bloomFilter: kind !== 'boolean' && kind !== 'float16' && random.chance(0.7),
  })
  const options: WriteOptions = {
    schema: builder.build(),
    codec: (['snappy', 'zstd', 'gzip', 'brotli', 'lz4', 'none', 'snappy'] as const)[seed % 7],
    columns: Object.fromEntries(shapes.map(shape => [shape.name, columnOptions(shape)])),
    rowGroupRows: random.pick([undefined, 100, 513]),
    pageRows: random.pick([undefined, 7, 64, 300]),
    pageBytes: random.pick([undefined, undefined, 300, 2000]),
  }
  return {
    shapes,
    options,
    rows,
    plain: drawn.map(column => column.map(({ plain }) => plain)),
    bytes: await writeBytes(rows, options),
  }
}
