// Random nested tables whose values are sorted or come in runs often enough for statistics to skip some of them.

import type { OpenOptions, ScanOptions } from '../../src/index.js'
import { type Random, times } from '../kernels/random.js'
import { ROW_VALUES } from '../support/arbitrary-rows.js'
import * as w from '../support/writer/index.js'
import { compare, KINDS, type Kind, type Sample } from './kinds.js'

export interface Node {
  readonly name: string
  readonly shape: 'leaf' | 'struct' | 'list' | 'map'
  readonly isOptional: boolean
  /** Of a map, only the value. */
  readonly children: readonly Node[]
  readonly kind?: Kind
  /** A leaf's values, and some that no row has. */
  readonly samples: readonly Sample[]
  /** `progress` runs from 0 up to 1 over the rows. */
  draw(progress: number): unknown
}

/** Chooses among `count` things: in order, in runs, or at random. */
function drawChooser(random: Random, count: number): (progress: number) => number {
  const any = (): number => random.between(0, count - 1)
  const runs = times(random.between(1, 12), any)
  const rising = (progress: number): number => Math.floor(progress * count)
  const inRuns = (progress: number): number => runs[Math.floor(progress * runs.length)]
  const nearlyRising = (progress: number): number => (random.chance(0.05) ? any() : rising(progress))
  return random.pick([rising, rising, nearlyRising, progress => count - 1 - rising(progress), inRuns, any])
}

function drawNode(random: Random, name: string, depth: number, forced?: Node['shape']): Node {
  const shapes = ['leaf', 'leaf', 'leaf', 'leaf', 'struct', 'struct', 'list', 'map'] as const
  const shape = forced ?? (depth > 0 ? random.pick(shapes) : 'leaf')
  const fields = times(random.between(forced ? 2 : 1, forced ? 4 : 3), i => `f${i}`)
  const names = { leaf: [], struct: fields, list: ['element'], map: ['value'] }[shape]
  const children = names.map(child => drawNode(random, child, depth - 1))
  const kind = shape === 'leaf' ? random.pick(KINDS) : undefined
  const samples = kind ? times(random.between(4, 24), () => kind.draw(random)) : []
  const held = samples.slice(3).sort((a, b) => compare(a.rank, b.rank))
  const choose = drawChooser(random, held.length)
  const isOptional = !forced && random.chance(0.65)
  const nullShares = times(random.between(1, 5), () => (isOptional ? random.pick([0, 0, 0, 0.1, 0.5, 1]) : 0))

  function draw(progress: number): unknown {
    if (random.chance(nullShares[Math.floor(progress * nullShares.length)])) return null
    if (shape === 'leaf') return held[choose(progress)].value
    if (shape === 'struct') return Object.fromEntries(children.map(child => [child.name, child.draw(progress)]))
    const items = times(random.between(0, 3), () => children[0].draw(progress))
    return shape === 'list' ? items : Object.fromEntries(items.map((item, i) => [`k${i}`, item]))
  }
  return { name, shape, isOptional, children, kind, samples, draw }
}

function fieldOf({ name, shape, isOptional, children, kind }: Node): w.Field {
  const fields = children.map(fieldOf)
  const field = isOptional ? w.optional : w.required
  if (kind) return field(name, kind.type)
  if (shape === 'struct') return field(name, w.group(...fields))
  return field(name, shape === 'list' ? w.listOf(fields[0]) : w.mapOf(w.required('key', w.STRING), fields[0]))
}

/** Applies `change` to what a struct, list or map holds. A field for which it gives undefined is left out. */
export function mapChildren(node: Node, value: unknown, change: (child: Node, value: unknown) => unknown): unknown {
  if (value === null || node.shape === 'leaf') return value
  if (Array.isArray(value)) return value.map(item => change(node.children[0], item))
  const entries = Object.entries(value as w.Row).map(([key, item], i) => [
    key,
    change(node.children[node.shape === 'map' ? 0 : i], item),
  ])
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined))
}

function drawOptions(random: Random, schema: w.Schema, rowCount: number): w.WriteOptions {
  const part = (most: number): number => Math.ceil((rowCount + 1) / random.between(1, most))
  const ofColumn = ({ type }: w.Column): w.ChunkOptions => ({
    encoding: random.pick(w.VALUE_ENCODINGS[type.element.type]),
    dictionary: random.pick([undefined, 'RLE_DICTIONARY', 'PLAIN_DICTIONARY'] as const),
    dictionaryLimit: random.pick([undefined, undefined, 3]),
    pageVersion: random.pick([1, 2] as const),
    pageSlots: part(25),
    rowsSpanPages: random.chance(0.5),
    ...(random.chance(0.1) && { pageIndex: false }),
  })
  const omitsLengths = random.chance(0.3)
  const omitsNullCounts = random.chance(0.15)
  return {
    columns: Object.fromEntries(w.columnsOf(schema).map(column => [column.path.join('.'), ofColumn(column)])),
    rowGroupRows: part(6),
    codec: random.pick([w.CODECS.uncompressed, w.CODECS.snappy]),
    statistics: random.chance(0.7),
    nanCounts: random.chance(0.5),
    pageIndex: random.chance(0.7),
    encodingStats: random.chance(0.7),
    bloomBlocks: random.pick([0, 0, 0, 1, 3, 200]),
    editChunk(metadata) {
      if (omitsLengths) metadata.bloom_filter_length = undefined
      if (omitsNullCounts && metadata.statistics) metadata.statistics.null_count = undefined
    },
    editColumnIndex(index) {
      if (omitsNullCounts) index.null_counts = undefined
    },
  }
}

export interface RandomTable {
  readonly root: Node
  readonly rows: readonly w.Row[]
  readonly files: readonly Uint8Array[]
  readonly options: OpenOptions
}

/** One to three files. Where the schemas are merged, the later files lack some struct fields and columns. */
export function drawTable(random: Random, mostRows = 150): RandomTable {
  const root = drawNode(random, '', 4, 'struct')
  const mergeSchema = random.chance(0.3)
  const fileCount = mergeSchema ? random.between(2, 3) : random.pick([1, 1, 1, 2])
  const parts = times(fileCount, file => {
    const absent = new Set<Node>()
    function reduce(node: Node): Node {
      const kept = random.pick(node.children)
      for (const child of node.children) if (child !== kept && random.chance(0.3)) absent.add(child)
      return { ...node, children: node.children.filter(child => !absent.has(child)).map(reduce) }
    }
    const blank = (node: Node, value: unknown): unknown => (absent.has(node) ? null : mapChildren(node, value, blank))
    const schema = (mergeSchema && file > 0 ? reduce(root) : root).children.map(fieldOf)
    const length = random.chance(0.05) ? 0 : random.between(1, Math.ceil(mostRows / fileCount))
    const rows = times(length, row => blank(root, root.draw((file + row / length) / fileCount)) as w.Row)
    return { rows, bytes: w.writeParquet(schema, rows, drawOptions(random, schema, length)) }
  })
  return {
    root,
    rows: parts.flatMap(({ rows }) => rows),
    files: parts.map(({ bytes }) => bytes),
    options: { values: ROW_VALUES, mergeSchema },
  }
}

export interface Place {
  readonly path: readonly string[]
  readonly node: Node
}

/** Every field below a node. Unless `entersLists`, only those that have one value in each row. */
export function placesIn(parent: Node, entersLists: boolean, above: readonly string[] = []): Place[] {
  if (parent.shape !== 'struct' && !entersLists) return []
  return parent.children.flatMap(node => {
    const path = [...above, node.name]
    return [{ path, node }, ...placesIn(node, entersLists, path)]
  })
}

export const valueAt = (row: w.Row, { path }: Place): unknown =>
  path.reduce<unknown>((value, name) => (value as w.Row | null)?.[name] ?? null, row)

/** Null where the leaf, or a struct above it, is. */
export function sampleAt(row: w.Row, place: Place): Sample | null {
  const value = valueAt(row, place)
  return place.node.samples.find(sample => Object.is(sample.value, value)) ?? null
}

/** Everything on, everything off, and a random choice. */
export function drawPushdowns(random: Random): ScanOptions['pushdown'][] {
  const switches = 'statistics bloomFilters dictionaries pageIndex lateMaterialization startsWith aggregate'.split(' ')
  const some = Object.fromEntries(switches.map(name => [name, random.chance(0.5)]))
  return [true, false, { ...some, inThreshold: random.pick([undefined, 0, 2]) }]
}
