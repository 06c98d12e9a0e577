import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { InvalidArgumentError, intersects, not, open } from '../../src/index.js'
import { outputOf } from '../cli/marquet.js'
import { startDuckDb } from '../support/duckdb.js'
import { expectFailure, readValues } from '../support/reading.js'
import { filtered } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { columnFile, firstChunkOf } from '../write/written.js'
import { type Box, geoMetadata, line, multi, point, polygon, positions, ringOf, shapesFile } from './shapes.js'

const sql = await startDuckDb()
const folder = tempFolder()
const GEOMETRY = { type: 'BYTE_ARRAY', logicalType: { type: 'GEOMETRY' } } as const
const GEOGRAPHY = { type: 'BYTE_ARRAY', logicalType: { type: 'GEOGRAPHY' } } as const
const AS_GEOJSON = { values: { geometry: 'geojson' } } as const
const statisticsOf = async (file: Promise<Uint8Array>) =>
  (await firstChunkOf(await file)).metaData?.geospatialStatistics

const RING = ringOf([0, 0, 2, 3])
const SHAPES: [string, object, Uint8Array][] = [
  ['POINT (1 2)', { type: 'Point', coordinates: [1, 2] }, point([1, 2])],
  ['POINT EMPTY', { type: 'Point', coordinates: [] }, point([Number.NaN, Number.NaN])],
  ['LINESTRING Z (1 2 3)', { type: 'LineString', coordinates: [[1, 2, 3]] }, line([[1, 2, 3]], { flags: 1000 })],
  [
    'GEOMETRYCOLLECTION (MULTIPOLYGON (((0 0, 2 0, 2 3, 0 3, 0 0))))',
    { type: 'GeometryCollection', geometries: [{ type: 'MultiPolygon', coordinates: [[RING]] }] },
    multi(7, [multi(6, [polygon([RING])])]),
  ],
]
const [TEXTS, OBJECTS, BYTES] = [0, 1, 2].map(part => SHAPES.map(shape => shape[part]))

describe('writing geometries', () => {
  it('takes GeoJSON or WKB', async () => {
    expect(await readValues(await columnFile(GEOMETRY, [...OBJECTS, ...BYTES]))).toEqual([...BYTES, ...BYTES])
  })

  it.each([
    'POINT (1 2)',
    { type: 'Feature' },
    { type: 'Point' },
    { type: 'Point', coordinates: [1] },
    { type: 'Point', coordinates: [1, '2'] },
    { type: 'LineString', coordinates: positions('1 2, 1 2 3') },
  ])('refuses %j', value => expectFailure(columnFile(GEOMETRY, [value]), InvalidArgumentError, /^row 0, column v: /))

  it('records the box and the types, leaving out NaN', async () => {
    const shapes = [...BYTES, point([-4, Number.NaN, 8], { flags: 2000 }), null]
    expect(await statisticsOf(columnFile(GEOMETRY, shapes, { pageRows: 2 }))).toEqual({
      bbox: { xmin: -4, xmax: 2, ymin: 0, ymax: 3, zmin: 3, zmax: 3, mmin: 8, mmax: 8 },
      geospatialTypes: [1, 7, 1002, 2001],
    })
  })

  it('records no box that might be wrong', async () => {
    expect(await statisticsOf(columnFile(GEOMETRY, [BYTES[0], Uint8Array.of(9)]))).toBeUndefined()
    expect(await statisticsOf(columnFile(GEOMETRY, [BYTES[1]]))).toEqual({ geospatialTypes: [1] })
    expect(await statisticsOf(columnFile(GEOGRAPHY, [BYTES[3]]))).toEqual({ geospatialTypes: [7] })
    expect((await statisticsOf(columnFile(GEOGRAPHY, [BYTES[0]])))?.bbox).toEqual({
      xmin: 1,
      xmax: 1,
      ymin: 2,
      ymax: 2,
    })
  })

  it.each([GEOMETRY, GEOGRAPHY])('gives the same rows with pushdown as without, for type %#', async type => {
    const place = fc
      .tuple(fc.integer({ min: -6, max: 6 }), fc.integer({ min: -3, max: 3 }))
      .map(xy => xy.map(n => 30 * n))
    const shape = fc.oneof(
      { arbitrary: place.map(xy => point(xy)), weight: 4 },
      fc.array(place, { maxLength: 3 }).map(path => line(path)),
      fc.tuple(place, place, place).map(ring => polygon([ring])),
      fc.constant(null),
    )
    const dataset = await open(await columnFile(type, fc.sample(shape, { seed: 1, numRuns: 60 }), { rowGroupRows: 2 }))
    let skipped = 0
    for (const [[a, b], [c, d]] of fc.sample(fc.tuple(place, place), { seed: 2, numRuns: 12 })) {
      const inside = intersects('v', [a, Math.min(b, d), c, Math.max(b, d)] as Box)
      for (const filter of [inside, not(inside)]) {
        const [on, off] = [await filtered(dataset, filter), await filtered(dataset, filter, false)]
        expect(on.result).toEqual(off.result)
        skipped += off.rowGroupsRead - on.rowGroupsRead
      }
    }
    expect(skipped).toBeGreaterThan(50)
  })

  it("converts GeoParquet with its metadata, and adds Parquet's own", async () => {
    const keyValues = { ...geoMetadata({ geometry_types: [] }), pandas: '{}' }
    const [from, to] = [
      folder.write('from.parquet', shapesFile(w.BINARY, BYTES, { keyValues })),
      `${folder.path}/to.parquet`,
    ]
    await outputOf(['convert', from, to])
    const { keyValueMetadata, rowGroups } = await (await open(to)).metadata()
    expect(keyValueMetadata).toEqual(Object.entries(keyValues).map(([key, value]) => ({ key, value })))
    expect(rowGroups[0].columns[1].metaData?.geospatialStatistics?.bbox).toMatchObject({ xmax: 2, ymax: 3 })
    expect(await sql(`select g::varchar as g from '${to}'`)).toEqual(TEXTS.map(g => ({ g })))
  })
})

describe('DuckDB', () => {
  it('reads the geometries and their box', async () => {
    const path = folder.write('ours.parquet', await columnFile(GEOMETRY, OBJECTS))
    expect(await sql(`select v::varchar as v from '${path}'`)).toEqual(TEXTS.map(v => ({ v })))
    expect(await sql(`select geo_bbox as box from parquet_metadata('${path}')`)).toMatchObject([
      { box: { xmin: 0, xmax: 2, ymin: 0, ymax: 3, zmin: 3, zmax: 3 } },
    ])
  })

  it.each(['V1', 'V2', 'NONE'])('writes what is read and pruned, as GeoParquet %s', async version => {
    const path = `${folder.path}/theirs.parquet`
    const rows = TEXTS.map(text => `('${text}'::geometry)`)
    await sql(`copy (from (values ${rows}) t(g)) to '${path}' (format parquet, geoparquet_version '${version}')`)
    expect(await readValues(path, AS_GEOJSON)).toEqual(OBJECTS)
    expect(await filtered(await open(path), 'intersects(g, 5, 5, 6, 6)')).toMatchObject({
      result: [],
      rowGroupsRead: 0,
    })
  })
})
