// Geometries: their bytes alone, and files that hold them.

import type { Box } from '../../../src/geo/box.js'
import { boxTester } from '../../../src/geo/intersects.js'
import { toGeoJson } from '../../../src/geo/vectors.js'
import * as g from '../../geo/shapes.js'
import { type Random, times } from '../../kernels/random.js'
import { parseWkb } from '../../support/parsing.js'
import * as w from '../../support/writer/index.js'
import type { Target } from '../harness/trial.js'
import { mutateBytes } from '../mutate/bytes.js'
import { mutateJson } from '../mutate/json.js'
import { drawBox } from '../queries.js'

const AWKWARD = [0, -0, 180, -180, 90, -90, 1e308, 5e-324, Number.NaN, Number.POSITIVE_INFINITY]
const COLLECTION = 7

function drawShape(random: Random, depth = 2, type = random.between(1, depth > 0 ? COLLECTION : 3)): Uint8Array {
  const [flags, axes] = random.pick([
    [0, 2],
    [0, 2],
    [1000, 3],
    [2000, 3],
    [3000, 4],
    [0x80000000, 3],
  ])
  const form = { isBigEndian: random.chance(0.3), flags }
  const position = () => times(axes, () => (random.chance(0.05) ? random.pick(AWKWARD) : random.between(-90, 90)))
  const ring = () => times(4, position)
  if (type === 1) return g.point(position(), form)
  if (type === 2) return g.line(times(random.between(0, 4), position), form)
  if (type === 3) return g.polygon(times(random.between(0, 2), ring), form)
  const member = () => drawShape(random, depth - 1, type === COLLECTION ? undefined : type - 3)
  return g.multi(type, times(random.between(0, 3), member), form)
}

const GEO_COLUMN = {
  encoding: 'WKB',
  crs: { name: 'WGS 84', id: { authority: 'EPSG', code: 4326 } },
  edges: 'planar',
  bbox: [-90, -90, 90, 90],
  covering: { bbox: { xmin: ['id'], ymin: ['id'], xmax: ['id'], ymax: ['id'] } },
}

export function drawGeoFile(random: Random): Uint8Array {
  const shapes = times(random.between(1, 6), () => (random.chance(0.1) ? null : drawShape(random, 1)))
  const type = random.pick([g.geometry(), g.geometry('projjson:crs'), g.geography(), w.BINARY])
  return g.shapesFile(type, shapes, {
    dictionary: random.pick([undefined, 'RLE_DICTIONARY'] as const),
    statistics: true,
    keyValues: { ...g.geoMetadata(GEO_COLUMN), crs: JSON.stringify(GEO_COLUMN.crs) },
    editChunk(metadata) {
      metadata.geospatial_statistics = { bbox: { xmin: -90, ymin: -90, xmax: 90, ymax: 90 }, geospatial_types: [1, 2] }
    },
  })
}

export const mutateGeoJson = (random: Random, text: string): string =>
  mutateJson(random, JSON.parse(text), {
    words: ['WKB', 'spherical', 'karney', 'g', 'id', 'OGC:CRS84'],
    wrappers: [['{"id":', '}']],
  })

export const wkb: Target = {
  share: 62,
  checkedShare: 0,
  seedsPerSpecimen: 50,
  async prepare(random) {
    const sound = drawShape(random)
    const opening = g.multi(COLLECTION, [[]])
    return random => {
      const depth = random.chance(0.002) ? random.pick([200, 300, 20_000]) : 0
      const bytes = w.concat([...new Array(depth).fill(opening), mutateBytes(random, sound)])
      const [box, isOnSphere]: [Box, boolean] = [drawBox(random), random.chance(0.5)]
      return async () => {
        const geometry = parseWkb(bytes)
        return [boxTester(box, isOnSphere)(geometry), toGeoJson(geometry)]
      }
    }
  },
}
