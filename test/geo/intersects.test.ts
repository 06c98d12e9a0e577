import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { InvalidArgumentError, intersects, not, open, UnsupportedError } from '../../src/index.js'
import { expectFailure, range } from '../support/reading.js'
import { filtered } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'
import type * as w from '../support/writer/index.js'
import { marquet, tasksSent } from '../threads/built.js'
import { type Box, geography, geometry, line, multi, point, polygon, positions, ringOf, shapesFile } from './shapes.js'

const folder = tempFolder()
const lineOf = (text: string) => line(positions(text))
const polygonOf = (text: string) => polygon([positions(text)])

async function meets(type: w.LeafType, shape: Uint8Array, box: Box): Promise<boolean> {
  return (await filtered(shapesFile(type, [shape]), intersects('g', box))).result.length > 0
}

describe('on a plane', () => {
  const donut = polygon([ringOf([-10, -10, 10, 10]), ringOf([-5, -5, 5, 5])])
  const { POSITIVE_INFINITY: far } = Number
  it.each<[string, Uint8Array, Box, boolean]>([
    ['a point on a corner', point([1, 1]), [0, 0, 1, 1], true],
    ['a point just outside', point([1 + 2 ** -52, 1]), [0, 0, 1, 1], false],
    ['a line that passes through', lineOf('-5 -4, 5 6'), [0, 0, 2, 2], true],
    ['a line whose bounds alone meet it', lineOf('0 5, 5 0'), [0, 0, 2, 2], false],
    ['a line that touches a corner', lineOf('0 4, 4 0'), [0, 0, 2, 2], true],
    ['a line that misses by less than rounding', lineOf('0 0, 3 1'), [1, 0, 2, 1 / 3], false],
    ['a line around it', line(ringOf([-5, -5, 5, 5])), [0, 0, 1, 1], false],
    ['a polygon around it', donut, [6, 6, 7, 7], true],
    ['a polygon inside it', donut, [-far, -far, far, far], true],
    ['a hole around it', donut, [-1, -1, 1, 1], false],
    ['a bay around it', polygonOf('0 0, 9 0, 9 9, 5 2, 0 9, 0 0'), [5, 5, 5, 6], false],
    ['a vertex straight above it', polygonOf('0 0, 9 0, 5 9, 0 0'), [5, 1, 5, 1], true],
    ['a member', multi(7, [point([9, 9]), multi(4, [point([0, 0])])]), [0, 0, 1, 1], true],
    ['members on both sides', multi(4, [point([-9, 0]), point([9, 0])]), [0, 0, 1, 1], false],
    [
      'empty geometries',
      multi(7, [point([Number.NaN, Number.NaN]), line([]), polygon([])]),
      [-far, -far, far, far],
      false,
    ],
    ['a point with a height', point([0, 0, 99, 99], { flags: 3000, isBigEndian: true }), [0, 0, 1, 1], true],
    ['a point in a box that wraps', point([-175, 0]), [170, -1, -170, 1], true],
    ['a line between its halves', lineOf('-160 0, 160 0'), [170, -1, -170, 1], false],
  ])('tests %s', async (_, shape, box, expected) => expect(await meets(geometry(), shape, box)).toBe(expected))

  it('agrees with clipping in exact fractions, for every segment of a grid', async () => {
    const segments = range(6 ** 4).map(n => range(4).map(digit => Math.floor(n / 6 ** digit) % 6))
    const file = shapesFile(
      geometry(),
      segments.map(([a, b, c, d]) => lineOf(`${a} ${b}, ${c} ${d}`)),
    )
    for (const box of [[2, 2, 3, 4] as Box, [1, 3, 1, 3] as Box]) {
      // A segment enters the box at a multiple of 1/60 of its length, since no side of it is longer than 5.
      const isInside = (from: number, to: number, step: number, axis: number): boolean =>
        60 * from + step * (to - from) >= 60 * box[axis] && 60 * from + step * (to - from) <= 60 * box[axis + 2]
      const expected = segments.flatMap(([a, b, c, d], id) =>
        range(61).some(step => isInside(a, c, step, 0) && isInside(b, d, step, 1)) ? id : [],
      )
      expect((await filtered(file, intersects('g', box))).result).toEqual(expected)
    }
  })
})

describe('on a sphere', () => {
  const cap = '0 80, 120 80, -120 80, 0 80'
  it.each<[string, Uint8Array, Box, boolean]>([
    // Its top is at atan(tan 45° / cos 60°), which is 63.43°.
    ['an arc where it bulges', lineOf('-60 45, 60 45'), [-10, 63.4, 10, 70], true],
    ['an arc just short of the box', lineOf('-60 45, 60 45'), [-10, 63.5, 10, 70], false],
    ['an arc where a straight line would be', lineOf('-60 -45, 60 -45'), [-10, -46, 10, -44], false],
    ['an arc across the antimeridian', lineOf('170 0, -170 0'), [-179, -1, -178, 1], true],
    ['the long way round', lineOf('170 0, -170 0'), [0, -1, 1, 1], false],
    ['a meridian', lineOf('5 -50, 5 50'), [0, 0, 5, 1], true],
    ['an arc over the pole', lineOf('0 80, 180 80'), [-100, 89, -90, 90], true],
    ['an arc from the pole', lineOf('77 90, 10 0'), [9, 40, 11, 41], true],
    ['the other name of the antimeridian', point([180, 0]), [-180, -1, -179, 1], true],
    ['another longitude of the pole', point([0, -90]), [10, -90, 20, -89], true],
    ['a polygon across the antimeridian', polygon([ringOf([170, -10, -170, 10])]), [179, 0, -179, 1], true],
    ['the rest of the world', polygon([ringOf([170, -10, -170, 10])]), [0, 0, 1, 1], false],
    ['a cap', polygonOf(cap), [50, 88, 51, 89], true],
    ['a cap wound the other way', polygon([positions(cap).reverse()]), [50, 88, 51, 89], true],
    ['what is south of a cap', polygonOf(cap), [50, 0, 51, 1], false],
    ['a southern cap', polygonOf(cap.replaceAll('80', '-80')), [50, -89, 51, -88], true],
    [
      'a cap that was cut open',
      polygonOf('-180 -90, -180 -70, -60 -70, 60 -70, 180 -70, 180 -90'),
      [0, -88, 1, -87],
      true,
    ],
  ])('tests %s', async (_, shape, box, expected) => expect(await meets(geography(), shape, box)).toBe(expected))

  it('agrees with vectors about triangles', async () => {
    type Triple = readonly number[]
    const unit = ([x, y]: Triple, rad = Math.PI / 180) => [
      Math.cos(y * rad) * Math.cos(x * rad),
      Math.cos(y * rad) * Math.sin(x * rad),
      Math.sin(y * rad),
    ]
    const volume = (a: Triple, b: Triple, c: Triple): number =>
      range(3).reduce((sum, i) => sum + a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]), 0)
    const degrees = (most: number) => fc.noBias(fc.integer({ min: -most * 1e4, max: most * 1e4 })).map(n => n / 1e4)
    const place = fc.tuple(degrees(180), degrees(90))
    const triangles = fc.sample(fc.tuple(place, place, place), { seed: 1, numRuns: 400 })
    const file = shapesFile(
      geography(),
      triangles.map(corners => polygon([[...corners, corners[0]]])),
    )
    for (const [x, y] of fc.sample(place, { seed: 2, numRuns: 10 })) {
      const expected = triangles.flatMap((corners, id) => {
        const [a, b, c, p] = [...corners, [x, y]].map(corner => unit(corner))
        const sides = [volume(a, b, p), volume(b, c, p), volume(c, a, p)]
        return sides.every(side => side * volume(a, b, c) > 0) ? id : []
      })
      expect((await filtered(file, intersects('g', [x, y, x, y]))).result).toEqual(expected)
    }
  })
})

describe('on an ellipsoid', () => {
  const KARNEY = 4
  /** About 10 cm each way. */
  const around = (x: number, y: number): Box => [x - 1e-6, y - 1e-6, x + 1e-6, y + 1e-6]

  // GeographicLib gives these points, 37% of the way along.
  it.each([
    ['-60 45, 60 45', -21.159693537, 61.840700081],
    ['-74 41, 140 36', -118.687315735, 67.758874861],
    ['170 -40, -70 -33', -146.01197163, -55.672090399],
    ['10 60, 11 59', 10.376922492, 59.630912679],
    ['0 -30, 120 50', 34.039631271, 6.138606401],
  ])('follows the geodesic %s, which a great circle misses', async (edge, x, y) => {
    expect(await meets(geography(KARNEY), lineOf(edge), around(x, y))).toBe(true)
    expect(await meets(geography(), lineOf(edge), around(x, y))).toBe(false)
  })

  it('has the inside of a polygon reach its geodesics', async () => {
    const shape = polygonOf('-60 45, 0 0, 60 45, -60 45')
    expect(await meets(geography(KARNEY), shape, around(0, 63.45))).toBe(true)
    expect(await meets(geography(KARNEY), shape, around(0, 63.5))).toBe(false)
  })

  it('refuses an edge between nearly opposite points', async () => {
    await expectFailure(meets(geography(KARNEY), lineOf('0 0, 179.7 0.1'), around(0, 50)), UnsupportedError, /opposite/)
  })
})

describe('the predicate', () => {
  const shapes = [point([1, 1]), point([9, 9]), null, line([]), point([1, 1])]
  const file = shapesFile(geometry(), shapes)

  it.each([file, shapesFile(geometry(), shapes, { dictionary: 'RLE_DICTIONARY', encodingStats: true })])(
    'is unknown of null, under NOT too, in file %#',
    async bytes => {
      const inside = intersects('g', { xmin: 0, ymin: 0, xmax: 2, ymax: 2 })
      expect((await filtered(bytes, inside)).result).toEqual([0, 4])
      expect((await filtered(bytes, not(inside))).result).toEqual([1, 3])
      expect((await filtered(bytes, 'NOT Intersects(g, -1e0, -.5, +2, 2) or g is null')).result).toEqual([1, 2, 3])
    },
  )

  it('runs on workers', async () => {
    const scan = (await marquet.open(folder.write('shapes.parquet', file))).scan({ threads: 2 })
    const rows = await scan.where(intersects('g', [5, 5, Number.POSITIVE_INFINITY, 9])).toArray()
    expect(rows.map(row => row.id)).toEqual([1])
    expect(tasksSent()).not.toEqual([])
  })

  it('shows in a plan as its text', async () => {
    const plan = await (await open(file))
      .scan()
      .where(intersects('g', [0, -1, 2.5, 3]))
      .explain()
    expect(String(plan)).toContain('intersects(g, 0, -1, 2.5, 3)')
  })

  it.each<[RegExp, string]>([
    [/takes a geometry or geography, not id \(int32\)/, 'intersects(id, 0, 0, 1, 1)'],
    [/ymin, 2, above its ymax, 1/, 'intersects(g, 0, 2, 1, 1)'],
    [/four numbers: \[xmin, ymin, xmax, ymax\]$/, 'intersects(g, 0, 0, 1)'],
    [/must be four numbers/, "intersects(g, 'a', 0, 1, 1)"],
    [/within longitude ±180/, 'intersects(g, 170, 0, 190, 1)'],
    [/no column intersects/, 'intersects = 1'],
  ])('refuses %s', async (message, filter) => {
    await expectFailure(filtered(shapesFile(geography(), []), filter), InvalidArgumentError, message)
  })

  it.each([[[0, 0, 1]], [[0, 0, 1, Number.NaN]], [{ xmin: 0 }], [null], ['0,0,1,1']])('refuses the box %j', box => {
    expect(() => intersects('g', box as Box)).toThrow(/a box must be four numbers/)
  })
})
