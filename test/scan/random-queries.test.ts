import { isDeepStrictEqual } from 'node:util'
import { expect, it } from 'vitest'
import * as marquet from '../../src/index.js'
import { type Aggregate, avg, count, max, min, open, type Scan, sum } from '../../src/index.js'
import { type Random, times } from '../kernels/random.js'
import { tempFolder } from '../support/temp-folder.js'
import { throughTasks } from '../support/through-tasks.js'
import type { Row } from '../support/writer/index.js'
import { compare, decimalText } from './kinds.js'
import { drawFilter, eitherForm } from './random-filter.js'
import {
  drawPushdowns,
  drawTable,
  mapChildren,
  type Node,
  type Place,
  placesIn,
  sampleAt,
  valueAt,
} from './random-table.js'
import { forSeedsAsync } from './seeds.js'

const QUERIES_PER_TABLE = 4

const folder = tempFolder()
const byTasks = throughTasks(marquet)
const onDisk = (files: readonly Uint8Array[]): string[] => files.map((file, i) => folder.write(`${i}.parquet`, file))
const drawTargetBytes = (random: Random): number => random.pick([1, 2000, 1e9])

const drawBatchSize = (random: Random): number | undefined =>
  random.pick([undefined, random.between(1, 9), random.between(10, 70)])

function project(node: Node, value: unknown, picked: ReadonlySet<Node>): unknown {
  if (picked.has(node)) return value
  const leadsToPick = placesIn(node, true).some(place => picked.has(place.node))
  return leadsToPick ? mapChildren(node, value, (child, item) => project(child, item, picked)) : undefined
}

const SLICES = {
  limit: (rows: Row[], count: number) => rows.slice(0, count),
  offset: (rows: Row[], count: number) => rows.slice(count),
  tail: (rows: Row[], count: number) => rows.slice(Math.max(0, rows.length - count)),
}

/** Returns for how many queries each mechanism skipped something, and how many kept only some of the rows. */
async function checkScans(tables: number, mostRows?: number): Promise<Record<string, number>> {
  const counts: Record<string, number> = {}
  const note = (name: string, happened: boolean): void => {
    counts[name] = (counts[name] ?? 0) + Number(happened)
  }
  await forSeedsAsync(tables, async random => {
    const { root, rows, files, options } = drawTable(random, mostRows)
    const dataset = await open(files, options)
    const plannable = await open(onDisk(files), options)
    for (let query = 0; query < QUERIES_PER_TABLE; query++) {
      const filters = times(random.pick([0, 1, 1, 1, 1, 1, 2]), () => drawFilter(random, root))
      const picks = times(random.between(0, 3), () => random.pick(placesIn(root, true)))
      const slices = times(
        random.pick([0, 0, 0, 1, 2, 3]),
        () => [random.pick(['limit', 'offset', 'tail'] as const), random.size(rows.length + 1)] as const,
      ).filter(([kind], i, all) => kind !== 'offset' || !all.slice(0, i).some(([earlier]) => earlier === 'limit'))
      function build(scan: Scan): Scan {
        for (const filter of filters) scan = scan.where(eitherForm(random, filter))
        for (const [kind, count] of slices) scan = scan[kind](count)
        return picks.length > 0 ? scan.select(...picks.map(({ path }) => path)) : scan
      }

      const picked = new Set(picks.length > 0 ? picks.map(({ node }) => node) : [root])
      const passing = rows.filter(row => filters.every(filter => filter.truthOf(row)))
      const expected = slices
        .reduce((left, [kind, count]) => SLICES[kind](left, count), passing)
        .map(row => project(root, row, picked))
      for (const pushdown of drawPushdowns(random)) {
        const batchSize = rows.length > 500 ? undefined : drawBatchSize(random)
        const actual = await build(dataset.scan({ pushdown, batchSize })).toArray()
        // The matcher is slow, so it only explains a difference.
        if (isDeepStrictEqual(actual, expected)) continue
        const about = { where: filters.map(({ sql }) => sql), slices, pushdown, batchSize }
        expect(actual, `${JSON.stringify(about)} on ${dataset.schema}`).toStrictEqual(expected)
      }

      const planned = await byTasks.rows(build(plannable.scan()), drawTargetBytes(random))
      if (!isDeepStrictEqual(planned, expected)) expect(planned, `tasks on ${dataset.schema}`).toStrictEqual(expected)

      const { skipped } = await build(dataset.scan()).explain()
      for (const [mechanism, { bytes }] of Object.entries(skipped)) note(mechanism, bytes > 0)
      note('selective', passing.length > 0 && passing.length < rows.length)
      note('queries', true)
    }
  })
  return counts
}

it('gives the rows that a plain evaluator does, with pushdown, without, and through tasks', async () => {
  const counts = await checkScans(60)
  const leastShares = { selective: 0.3, statistics: 0.2, pageIndex: 0.1, bloomFilters: 0.01, dictionaries: 0.02 }
  for (const [name, share] of Object.entries(leastShares)) {
    expect(counts[name] / counts.queries, name).toBeGreaterThan(share)
  }
})

it('does so over pages and batches of thousands of rows', async () => {
  expect((await checkScans(2, 5000)).selective).toBeGreaterThan(0)
})

/** Aggregates work on keys, to which -0 is 0. */
const plainZero = (value: unknown): unknown => (value === 0 ? 0 : value)

function expectedFigure(fn: Aggregate['fn'], place: Place, rows: readonly Row[]): unknown {
  if (fn === 'count') return rows.filter(row => valueAt(row, place) !== null).length
  const samples = rows.flatMap(row => sampleAt(row, place) ?? []).sort((a, b) => compare(a.rank, b.rank))
  if (samples.length === 0) return null
  if (fn === 'min' || fn === 'max') return plainZero(samples.at(fn === 'min' ? 0 : -1)?.value)

  const near = (expected: number, magnitude: number): unknown =>
    Number.isFinite(expected) && magnitude > 0
      ? expect.closeTo(expected, 11 - Math.log10(magnitude))
      : plainZero(expected)
  const divisor = fn === 'avg' ? samples.length : 1
  const sums = place.node.kind?.sums
  if (sums === 'float') {
    const add = (term: (value: number) => number): number =>
      samples.reduce((total, { value }) => total + term(value as number), 0) / divisor
    return near(add(Number), add(Math.abs))
  }
  const total = samples.reduce((total, { rank }) => total + (rank as bigint) / 10n, 0n)
  const scale = typeof sums === 'object' ? sums.scale : undefined
  if (fn === 'sum') return scale === undefined ? total : decimalText(total, scale)
  const mean = Number(decimalText(total, scale ?? 0)) / divisor
  return near(mean, Math.abs(mean))
}

function drawMeasure(random: Random, root: Node): { fn: Aggregate['fn']; place: Place } {
  const place = random.pick(placesIn(root, false))
  const { kind } = place.node
  const ordering = ['count', 'min', 'max'] as const
  return { fn: kind ? random.pick(kind.sums ? [...ordering, 'sum', 'avg'] : ordering) : 'count', place }
}

it('gives the aggregates that a plain evaluator does, with pushdown, without, and through tasks', async () => {
  let [queries, fromFooters, grouped] = [0, 0, 0]
  await forSeedsAsync(50, async random => {
    const { root, rows, files, options } = drawTable(random)
    const dataset = await open(files, options)
    const plannable = await open(onDisk(files), options)
    const leaves = placesIn(root, false).filter(({ node }) => node.kind)
    for (let query = 0; query < QUERIES_PER_TABLE; query++) {
      const filter = random.chance(0.6) ? drawFilter(random, root) : undefined
      const keys = [...new Set(times(leaves.length && random.pick([0, 0, 1, 1, 2, 3]), () => random.pick(leaves)))]
      const groupBy = keys.map(({ path }) => path.join('.'))
      const measures = times(random.between(0, 4), () => drawMeasure(random, root))
      const aggregate: Record<string, Aggregate> = { n: count() }
      for (const [i, { fn, place }] of measures.entries()) {
        aggregate[`m${i}`] = { count, min, max, sum, avg }[fn](place.path)
      }

      const identify = (values: readonly unknown[]): string =>
        JSON.stringify(values.map(value => (value === null ? null : String(value))))
      const groups = new Map<string, Row[]>(keys.length > 0 ? [] : [['[]', []]])
      for (const row of rows.filter(row => !filter || filter.truthOf(row))) {
        const identity = identify(keys.map(key => valueAt(row, key)))
        groups.set(identity, [...(groups.get(identity) ?? []), row])
      }
      const figuresOf = (members: Row[]): Row => ({
        ...Object.fromEntries(keys.map((key, i) => [groupBy[i], plainZero(valueAt(members[0], key))])),
        n: members.length,
        ...Object.fromEntries(measures.map(({ fn, place }, i) => [`m${i}`, expectedFigure(fn, place, members)])),
      })
      const expected = Object.fromEntries(Array.from(groups, ([identity, members]) => [identity, figuresOf(members)]))

      const build = (scan: Scan): Scan => (filter ? scan.where(eitherForm(random, filter)) : scan)
      async function figuresBy(pushdown) {
        if (pushdown === 'tasks')
          return byTasks.aggregate(build(plannable.scan()), aggregate, groupBy, drawTargetBytes(random))
        const scan = build(dataset.scan({ pushdown, batchSize: drawBatchSize(random) }))
        return keys.length > 0 ? scan.aggregate(aggregate, { groupBy }) : [await scan.aggregate(aggregate)]
      }
      for (const pushdown of [...drawPushdowns(random), 'tasks']) {
        const actual = await figuresBy(pushdown)
        const byGroup = Object.fromEntries(actual.map((row: Row) => [identify(groupBy.map(name => row[name])), row]))
        const about = `${JSON.stringify({ where: filter?.sql, aggregate, groupBy, pushdown })} on ${dataset.schema}`
        expect(byGroup, about).toStrictEqual(expected)
        expect(actual, about).toHaveLength(groups.size)
      }

      const { aggregates } = await build(dataset.scan()).explain({ aggregate, groupBy })
      queries++
      fromFooters += Number(aggregates.pushedDown.some(name => name !== 'n'))
      grouped += Number(groups.size > 2)
    }
  })
  expect(fromFooters / queries).toBeGreaterThan(0.15)
  expect(grouped / queries).toBeGreaterThan(0.15)
})
