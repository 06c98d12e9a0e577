import { text } from 'node:stream/consumers'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { toGeoJson } from '../../src/geo/vectors.js'
import {
  CorruptFileError,
  count,
  LimitExceededError,
  MarquetError,
  open,
  SchemaIncompatibleError,
  UnsupportedError,
} from '../../src/index.js'
import { apacheTable } from '../arrow/reading.js'
import { fileOf } from '../support/one-column.js'
import { parseWkb } from '../support/parsing.js'
import { expectFailure, range, readRows, readValues } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { type Form, geography, geoMetadata, geometry, line, multi, point, polygon, ringOf, wkb } from './shapes.js'

const folder = tempFolder()
const AS_GEOJSON = { values: { geometry: 'geojson' } } as const
const fileWith = (...shapes: (Uint8Array | null)[]) => fileOf(w.optional('g', geometry()), shapes)
const POINT = point([1, 2])
const GEOJSON_POINT = { type: 'Point', coordinates: [1, 2] }

describe('GeoJSON', () => {
  it.each<[string, Form, stored: number[], kept: number[]]>([
    ['XY', {}, [], []],
    ['big-endian XYZ', { isBigEndian: true, flags: 1000 }, [7], [7]],
    ['XYM', { flags: 2000 }, [8], []],
    ['XYZM', { flags: 3000 }, [7, 8], [7]],
    ['extended XYZM with an SRID', { flags: 0xe0000000, srid: 4326 }, [7, 8], [7]],
    ['big-endian extended XYM', { isBigEndian: true, flags: 0x40000000 }, [8], []],
  ])('is made of each type in %s', async (_, form, stored, kept) => {
    const [given, ring] = [stored, kept].map(more => ringOf([0, 0.5, -2, 3]).map(xy => [...xy, ...more]))
    const simple = [point(given[0], form), line(given, form), polygon([given, given], form)]
    const shapes = [...simple, ...simple.map((shape, i) => multi(4 + i, [shape, shape], form))]
    const expected = [
      { type: 'Point', coordinates: ring[0] },
      { type: 'LineString', coordinates: ring },
      { type: 'Polygon', coordinates: [ring, ring] },
    ].flatMap(one => [one, { type: `Multi${one.type}`, coordinates: [one.coordinates, one.coordinates] }])
    const inOrder = [0, 2, 4, 1, 3, 5].map(i => expected[i])
    expect(await readValues(fileWith(...shapes, multi(7, [...shapes, POINT], form), null), AS_GEOJSON)).toEqual([
      ...inOrder,
      { type: 'GeometryCollection', geometries: [...inOrder, GEOJSON_POINT] },
      null,
    ])
  })

  it('has empty geometries, and takes triangles for polygons', async () => {
    const none = point([Number.NaN, Number.NaN])
    const ring = ringOf([0, 0, 1, 1]).slice(1)
    const tin = multi(16, [polygon([ring], {}, 17)])
    expect(
      await readValues(fileWith(none, line([]), polygon([]), multi(4, [none]), multi(7, []), tin), AS_GEOJSON),
    ).toEqual([
      ...['Point', 'LineString', 'Polygon', 'MultiPoint'].map(type => ({ type, coordinates: [] })),
      { type: 'GeometryCollection', geometries: [] },
      { type: 'MultiPolygon', coordinates: [[ring]] },
    ])
  })

  it('is only for those who ask, whatever becomes of other binary', async () => {
    expect(await readValues(fileWith(POINT), { values: { binary: 'string' } })).toEqual([POINT])
    expect(await readValues(fileOf(w.optional('b', w.BINARY), [POINT]), AS_GEOJSON)).toEqual([POINT])
  })

  it('is in lists, JSON text and groups, with an object of its own for each row', async () => {
    const list = fileOf(w.optional('l', w.listOf(w.optional('element', geography()))), [[POINT, null]])
    expect(await text((await open(list, AS_GEOJSON)).scan().jsonLines())).toBe(
      '{"l":[{"type":"Point","coordinates":[1,2]},null]}\n',
    )
    const repeats = fileOf(w.required('g', geometry()), [POINT, POINT], { dictionary: 'RLE_DICTIONARY' })
    const scan = (await open(repeats, AS_GEOJSON)).scan()
    const [first, second] = await scan.toArray()
    expect(first.g).not.toBe(second.g)
    expect(await scan.aggregate({ n: count() }, { groupBy: ['g'] })).toEqual([{ g: GEOJSON_POINT, n: 2 }])
  })
})

describe('invalid WKB', () => {
  const huge = w.littleEndian(2 ** 32 - 1, 4)
  it.each<[RegExp, Uint8Array]>([
    [/cut short/, new Uint8Array(0)],
    [/cut short/, POINT.subarray(0, 20)],
    ...[2, 3, 7].map((type): [RegExp, Uint8Array] => [/cut short/, wkb(type, [huge])]),
    [/byte order is 2/, Uint8Array.of(2)],
    [/the type 0/, wkb(0, [])],
    [/the type 4001/, wkb(4001, [])],
    [/type 5 holds one of type 1/, multi(5, [POINT])],
  ])('is an error that names its place: %s', async (reason, bytes) => {
    const path = folder.write('bad.parquet', fileWith(bytes, POINT))
    const message = new RegExp(`bad.parquet, column g, row group 0: .*${reason.source}`)
    await expectFailure(readValues(path, AS_GEOJSON), CorruptFileError, message)
    await expectFailure(
      (await open(path)).scan().where('intersects(g, 0, 0, 5, 5)').toArray(),
      CorruptFileError,
      message,
    )
  })

  it('is told from a curve, and from deep nesting', async () => {
    await expectFailure(readValues(fileWith(wkb(8, [])), AS_GEOJSON), UnsupportedError, /curve, of WKB type 8/)
    const deep = fileWith(range(257).reduce(inner => multi(7, [inner]), POINT))
    await expectFailure(readValues(deep, AS_GEOJSON), LimitExceededError, /limits.schemaDepth/)
    const scan = (await open(deep, { limits: { schemaDepth: 257 } })).scan()
    expect(await scan.where('intersects(g, 0, 0, 5, 5)').toArray()).toHaveLength(1)
  })

  it('gives a value or a MarquetError, whichever bytes are changed', () => {
    const whole = multi(7, [POINT, multi(6, [polygon([ringOf([0, 0, 1, 1])])]), line([[1, 2]])])
    const survives = fc.property(fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 4 }), edits => {
      const bytes = whole.slice()
      for (const [at, byte] of edits) bytes[at] = byte
      try {
        return 'type' in toGeoJson(parseWkb(bytes))
      } catch (error) {
        return error instanceof MarquetError
      }
    })
    fc.assert(survives, { seed: 1, numRuns: 3000 })
  })
})

describe('the coordinate system', () => {
  const MERCATOR = { type: 'ProjectedCRS', id: { authority: 'EPSG', code: 3857 } }
  const LOCAL = { type: 'EngineeringCRS' }
  const CRS84 = { crs: 'OGC:CRS84', crs_type: 'authority_code' }
  const annotated = (type: w.LeafType, keyValues?: Record<string, string>) =>
    fileOf(w.optional('g', type), [POINT], { keyValues })
  const marked = (column: object) => annotated(w.BINARY, geoMetadata(column))

  it.each<[string, Uint8Array, object]>([
    ['GEOMETRY', annotated(geometry()), CRS84],
    ['GEOMETRY(srid:5070)', annotated(geometry('srid:5070')), { crs: '5070', crs_type: 'srid' }],
    ['GEOGRAPHY(OGC:CRS84,KARNEY)', annotated(geography(4)), { ...CRS84, edges: 'karney' }],
    [
      'GEOMETRY("{\\"type\\":\\"EngineeringCRS\\"}")',
      annotated(geometry('projjson:key'), { key: JSON.stringify(LOCAL) }),
      { crs: LOCAL, crs_type: 'projjson' },
    ],
    ['GEOMETRY', marked({}), CRS84],
    ['GEOMETRY(srid:0)', marked({ crs: null }), {}],
    ['GEOMETRY(EPSG:3857)', marked({ crs: MERCATOR }), { crs: 'EPSG:3857', crs_type: 'authority_code' }],
    ['GEOGRAPHY', marked({ edges: 'spherical' }), { ...CRS84, edges: 'spherical' }],
  ])('shows in the schema and in Arrow: %s', async (printed, file, extension) => {
    expect(String((await open(file)).schema)).toContain(`optional binary g (${printed});`)
    expect(await readValues(file, AS_GEOJSON)).toEqual([GEOJSON_POINT])
    const { metadata } = (await apacheTable(file)).schema.fields[0]
    expect(metadata.get('ARROW:extension:name')).toBe('geoarrow.wkb')
    expect(JSON.parse(metadata.get('ARROW:extension:metadata') as string)).toEqual(extension)
  })

  it('is not written into the footer that metadata() gives', async () => {
    expect((await (await open(marked({}))).metadata()).schema[1].logicalType).toBeUndefined()
  })

  it.each(['{', 'null', '{"columns":{"g":null}}', geoMetadata({ encoding: 'point' }).geo])(
    'is not taken from the metadata %s',
    async geo => expect(await readValues(annotated(w.BINARY, { geo }), AS_GEOJSON)).toEqual([POINT]),
  )

  it('must be the same in each file, however it is spelled', async () => {
    const read = async (...files: Uint8Array[]) => (await open(files)).scan().toArray()
    expect(await read(marked({}), annotated(geometry('EPSG:4326')), annotated(geometry('OGC:CRS84')))).toHaveLength(3)
    expect(await read(marked({ crs: MERCATOR }), annotated(geometry(JSON.stringify(MERCATOR))))).toHaveLength(2)
    await expectFailure(read(marked({}), marked({ crs: MERCATOR })), SchemaIncompatibleError, /EPSG:3857/)
    expect(await readRows(marked({ crs: 5 }))).toEqual([{ g: POINT }])
  })
})
