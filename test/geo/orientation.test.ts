// GeoParquet's `orientation`: exterior rings go counterclockwise and holes clockwise, so a polygon is on its rings' left.

import { describe, expect, it } from 'vitest'
import { expr, intersects, open, SchemaIncompatibleError, type Source } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { outputOf } from '../cli/marquet.js'
import { expectFailure } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { throughTasks } from '../support/through-tasks.js'
import * as w from '../support/writer/index.js'
import { marquet } from '../threads/built.js'
import { geography, geoMetadata, type Position, polygon, positions, ringOf, shapesFile } from './shapes.js'

const folder = tempFolder()
const ORIENTED = { edges: 'spherical', orientation: 'counterclockwise' }
const PLACES = { origin: [0, 0], near: [15, 0], far: [100, 0], north: [40, 89], south: [40, -89] }

const fileOf = (rings: Position[][], column: object = ORIENTED, type: w.LeafType = w.BINARY): Uint8Array =>
  shapesFile(type, [polygon(rings)], { keyValues: geoMetadata(column) })

/** For each of the places, as often as a polygon holds it. */
async function placesIn(source: Source | Source[]): Promise<string> {
  const scan = (await open(source)).scan()
  const found: string[] = []
  for (const [name, [x, y]] of Object.entries(PLACES))
    for await (const _ of scan.where(intersects('g', [x, y, x, y])).rows()) found.push(name)
  return found.join(' ')
}

const small = ringOf([-10, -10, 10, 10])
const large = ringOf([-20, -20, 20, 20])
const eastwards = (y: number) => positions(`0 ${y}, 120 ${y}, -120 ${y}, 0 ${y}`)

describe.each([
  ['alone', w.BINARY],
  ['beside the annotation', geography()],
])('the orientation, %s', (_, type) => {
  it.each<[string, Position[][], string]>([
    ['a counterclockwise ring', [small], 'origin'],
    ['a clockwise ring', [small.toReversed()], 'near far north south'],
    ['a hole', [large, small.toReversed()], 'near'],
    ['a ring that goes east, far south', [eastwards(-60)], 'origin near far north'],
    ['a ring that goes west, far south', [eastwards(-60).reverse()], 'south'],
    ['a belt', [eastwards(-60), eastwards(60).reverse()], 'origin near far'],
    ['a hole larger than a hemisphere', [eastwards(-60), eastwards(-30).reverse()], ''],
    ['a ring through the pole', [positions('0 90, 30 -10, 110 -10, 0 90')], 'far north'],
    ['a ring without an inside', [positions('50 0, 60 0, 70 0, 50 0')], ''],
  ])('tells the inside of %s', async (_, rings, places) => {
    expect(await placesIn(fileOf(rings, ORIENTED, type))).toBe(places)
  })
})

const outside = fileOf([small.toReversed()])
const unoriented = fileOf([small.toReversed()], { edges: 'spherical' })

it('means nothing on a plane', async () => {
  expect(await placesIn(fileOf([small.toReversed()], { orientation: 'counterclockwise' }))).toBe('origin')
})

it("is each file's own", async () => {
  expect(await placesIn(unoriented)).toBe('origin')
  for (const files of [
    [outside, unoriented],
    [unoriented, outside],
  ])
    expect(await placesIn(files)).toBe('origin near far north south')
})

it('holds in tasks', async () => {
  const scan = (await marquet.open(folder.write('one.parquet', outside))).scan().select('id')
  expect(await throughTasks(marquet).rows(scan.where('intersects(g, 100, 0, 101, 1)'))).toEqual([{ id: 0 }])
})

it('stays in a copy', async () => {
  expect(await placesIn(await writeBytes((await open(outside)).scan()))).toBe('near far north south')
  expect(await placesIn(await writeBytes((await open(unoriented)).scan()))).toBe('origin')
  const inputs = ['a', 'b'].map(name => folder.write(`${name}.parquet`, outside))
  const target = `${folder.path}/copy.parquet`
  await outputOf(['convert', ...inputs, target, '--binary-as-string'])
  expect(await placesIn(target)).toBe('near near far far north north south south')
})

it('stays in a copy of a column that is renamed, computed or made distinct', async () => {
  const scan = (await open(outside)).scan()
  const renamed = await writeBytes(scan.select({ shape: expr`g` }))
  for (const copy of [
    (await open(renamed)).scan().select({ g: expr`shape` }),
    scan.select({ g: expr`CASE WHEN id = 0 THEN g END` }),
    scan.select('g').distinct(),
  ])
    expect(await placesIn(await writeBytes(copy))).toBe('near far north south')
})

it('refuses a copy that would have to give it to all files or to none', async () => {
  const scan = (await open([outside, unoriented])).scan()
  await expectFailure(writeBytes(scan), SchemaIncompatibleError, /column g: its polygons have no orientation/)
})
