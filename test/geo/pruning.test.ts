import { describe, expect, it } from 'vitest'
import { openTable } from '../../src/iceberg/index.js'
import { intersects, not, open, type Predicate, type ScanStats } from '../../src/index.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { filtered, firstColumn } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { type Box, geography, geoMetadata, geometry, line, point, positions, shapesFile } from './shapes.js'

const folder = tempFolder()

/** Also checks that the rows are the same without pushdown. */
async function outcome(file: Uint8Array, filter: Predicate): Promise<[ids: unknown[], rowGroupsRead: number]> {
  const { result, rowGroupsRead } = await filtered(file, filter)
  expect((await filtered(file, filter, false)).result).toEqual(result)
  return [result, rowGroupsRead]
}

/** Two rows in each row group. */
function boundedFile(type: w.LeafType, shapes: readonly unknown[], boxes: readonly Box[]): Uint8Array {
  return shapesFile(type, shapes, {
    rowGroupRows: 2,
    statistics: true,
    editFooter({ row_groups }) {
      for (const [i, [xmin, ymin, xmax, ymax]] of boxes.entries())
        Object.assign(row_groups[i].columns[1].meta_data ?? {}, {
          geospatial_statistics: { bbox: { xmin, ymin, xmax, ymax } },
        })
    },
  })
}

it.each([1, -1])('keeps a vertex that lies past the pole %d', async pole => {
  const file = boundedFile(geography(), [point([5, 90.5 * pole])], [[5, 90.5 * pole, 5, 90.5 * pole]])
  const [south, north] = pole > 0 ? [89, 90] : [-90, -89]
  expect(await outcome(file, intersects('g', [100, south, 101, north]))).toEqual([[0], 1])
})

describe.each([geometry(), geography()])("a row group's box, for type %#", type => {
  const points = positions('0 0, 10 10, 175 0, -175 10, -100 0').map(xy => point(xy))
  const file = boundedFile(
    type,
    [...points, null],
    [
      [0, 0, 10, 10],
      [175, 0, -175, 10],
      [-100, 0, -100, 0],
    ],
  )

  it.each<[Box, number[], number]>([
    [[10, 10, 20, 20], [1], 1],
    [[2, 2, 3, 3], [], 1],
    [[-180, 11, 180, 90], [], 0],
    [[20, 0, 170, 10], [], 0],
    [[-176, 0, -100, 10], [3, 4], 2],
    [[174, 0, 176, 1], [2], 1],
    [[170, 0, -170, 10], [2, 3], 1],
    [[5, 0, -150, 10], [1, 2, 3], 2],
  ])('prunes for %j', async (box, ids, read) => expect(await outcome(file, intersects('g', box))).toEqual([ids, read]))

  it('lets no null through under NOT', async () => {
    expect((await outcome(file, not(intersects('g', [170, 0, -170, 5]))))[0]).toEqual([0, 1, 3, 4])
  })

  it('does not show that an empty geometry intersects', async () => {
    const withEmpty = boundedFile(type, [point([1, 1]), line([])], [[1, 1, 1, 1]])
    expect(await outcome(withEmpty, intersects('g', [0, 0, 2, 2]))).toEqual([[0], 1])
    expect(await outcome(withEmpty, not(intersects('g', [0, 0, 2, 2])))).toEqual([[1], 1])
  })

  it.each<[Box]>([[[Number.NaN, 5, 6, 6]], [[5, 6, 6, 5]]])('is not believed if it is %j', async stated => {
    expect(await outcome(boundedFile(type, [point([1, 1])], [stated]), intersects('g', [0, 0, 2, 2]))).toEqual([[0], 1])
  })
})

describe("a geography's box", () => {
  it.each<[number[], Box]>([
    [
      [180, 0],
      [-180, -1, -179, 1],
    ],
    [
      [0, 90],
      [10, 89, 20, 90],
    ],
  ])('holds each name of the point %j', async ([x, y], box) => {
    const file = boundedFile(geography(), [point([x, y])], [[x, y, x, y]])
    expect(await outcome(file, intersects('g', box))).toEqual([[0], 1])
  })

  it('gives only longitudes where edges follow an ellipsoid', async () => {
    const file = boundedFile(geography(1), [line(positions('-60 45, 60 45'))], [[-60, 45, 60, 63.3]])
    expect(await outcome(file, intersects('g', [-1, 63.4, 1, 64]))).toEqual([[0], 1])
    expect(await outcome(file, intersects('g', [61, 0, 62, 90]))).toEqual([[], 0])
  })
})

describe("GeoParquet's bounds", () => {
  const BOUNDS = ['xmin', 'ymin', 'xmax', 'ymax']
  const covering = { bbox: Object.fromEntries(BOUNDS.map(bound => [bound, ['bbox', bound]])) }
  const covered = (column: object) =>
    w.writeParquet(
      [
        w.required('id', w.INT32),
        w.optional('g', w.BINARY),
        w.optional('bbox', w.group(...BOUNDS.map(bound => w.required(bound, w.FLOAT)))),
      ],
      [0.1, 20.1].map((n, id) => ({ id, g: point([n, n]), bbox: { xmin: n, ymin: n, xmax: n, ymax: n } })),
      { rowGroupRows: 1, statistics: true, keyValues: geoMetadata(column) },
    )

  it('prune by covering columns, though those were rounded inwards', async () => {
    expect(await outcome(covered({ covering }), intersects('g', [0, 0, 0.1, 0.1]))).toEqual([[0], 1])
  })

  it.each([
    { covering, edges: 'spherical' },
    { covering: { bbox: { ...covering.bbox, xmin: ['id'] } } },
    { covering: 1 },
  ])('do not prune by %j', async column =>
    expect(await outcome(covered(column), intersects('g', [0, 0, 1, 1]))).toEqual([[0], 2]),
  )

  it.each([
    ['DuckDB', [0, 0, 2, 2], 0],
    ['DuckDB', [0, 0, 50, 2, 2, 60], 0],
    ['DuckDB', [0, 0, 2], 1],
    ['parquet-cpp-arrow version 17.0.0', [0, 0, 2, 2], 1],
  ])("prune a file of %s's by the box %j only if that is sure to be its own", async (createdBy, bbox, read) => {
    const file = shapesFile(w.BINARY, [point([1, 1])], { createdBy, keyValues: geoMetadata({ bbox }) })
    expect(await outcome(file, intersects('g', [5, 0, 6, 6]))).toEqual([[], read])
    expect(await outcome(file, intersects('g', [1, 1, 6, 6]))).toEqual([[0], 1])
  })
})

describe.each(['geometry(srid:4326)', 'geography'])("an Iceberg table's bounds of a %s", type => {
  const corner = (...numbers: number[]) => w.concat(numbers.map(w.DOUBLE.store))
  const table = new TableBuilder({ fields: [field(1, 'id', 'int'), field(2, 'g', type)], formatVersion: 3 })
  table.commit({
    add: [
      table.dataFile([{ id: 0, g: point([1, 1]) }], { metrics: { 2: { lower: corner(0, 0), upper: corner(2, 2) } } }),
      table.dataFile([{ id: 1, g: point([179, 1]) }], {
        metrics: { 2: { lower: corner(170, 0, 5), upper: corner(-170, 2, 6) } },
      }),
    ],
  })
  const location = table.writeTo(`${folder.path}/${type.slice(0, 8)}`)

  it.each<[Box, number[], number]>([
    [[0, 0, 5, 5], [0], 1],
    [[178, 0, -178, 5], [1], 1],
    [[10, 0, 20, 5], [], 0],
  ])('prune files for %j', async (box, ids, filesRead) => {
    let stats: ScanStats | undefined
    const scan = (await openTable(location)).scan({ onStats: figures => (stats = figures) })
    expect([await firstColumn(scan.where(intersects('g', box))), stats?.filesRead]).toEqual([ids, filesRead])
  })

  it('are not those of its bytes', async () => {
    const scan = (await openTable(location, { values: { geometry: 'geojson' } })).scan()
    expect(await scan.where({ op: 'eq', column: 'g', value: point([179, 1]) }).toArray()).toEqual([
      { id: 1, g: { type: 'Point', coordinates: [179, 1] } },
    ])
    expect(String(scan.schema)).toContain(`(${type.replace(/^\w+/, name => name.toUpperCase())})`)
  })
})

it('believes no box with statistics switched off', async () => {
  const lying = await open(boundedFile(geometry(), [point([1, 1])], [[5, 5, 6, 6]]))
  expect((await filtered(lying, intersects('g', [0, 0, 2, 2]), { statistics: false })).result).toEqual([0])
})
