// Whole Parquet files, damaged in one part and read through the public API.

import { type OpenOptions, open } from '../../../src/index.js'
import type { Random } from '../../kernels/random.js'
import { asBuffer } from '../../support/writer/index.js'
import type { Target, Trial } from '../harness/trial.js'
import { mutateBytes } from '../mutate/bytes.js'
import { fieldAt, itemsAt, type Node } from '../mutate/thrift.js'
import { type Anatomy, assemble, IDS } from '../parquet/anatomy.js'
import { type Damage, inFooter, inHeader, inIndex, inPage, inPageOrFooter, inStoredPage } from '../parquet/damage.js'
import { inCounts, runSpecimen } from '../parquet/long-runs.js'
import { dictionarySpecimen, drawSpecimen, indexedSpecimen, largeSpecimen } from '../parquet/specimens.js'
import { drawQuery, drawValueOptions, leavesOf, type QueryMix } from '../queries.js'
import { drawVariantFile } from './variant.js'
import { drawGeoFile, mutateGeoJson } from './wkb.js'

/** As docs/concepts/safety.md advises. By default a small file may take as long and as much as an honest one of its claims. */
const FOR_UPLOADS = { expansion: 100_000, memoryBytes: 256e6 }

interface FileTarget extends QueryMix {
  readonly share: number
  readonly damage: Damage
  readonly specimen?: (random: Random) => Promise<Anatomy>
  readonly checkedShare?: number
}

function fileTarget({ share, damage, specimen = drawSpecimen, checkedShare = 0.15, ...mix }: FileTarget): Target {
  return {
    share,
    checkedShare,
    seedsPerSpecimen: share < 1 ? 10 : undefined,
    async prepare(random) {
      const anatomy = await specimen(random)
      const leaves = await leavesOf(await open(assemble(anatomy)))
      return (random): Trial => {
        const file = damage(random, anatomy)
        const options: OpenOptions = {
          values: drawValueOptions(random),
          verifyChecksums: random.chance(0.8),
          limits: FOR_UPLOADS,
        }
        const query = drawQuery(random, leaves, mix)
        return async () => {
          const dataset = await open(file, options)
          return [String(dataset.schema), await query(dataset)]
        }
      }
    },
  }
}

const inGeoFile: Damage = (random, anatomy) => {
  if (random.chance(0.6)) return inPageOrFooter(random, anatomy)
  return assemble(anatomy, (struct, part) => {
    if (part !== 'footer') return
    const value = fieldAt(random.pick(itemsAt(struct, IDS.FILE.keyValues)), 2) as Required<Node>
    value.bytes = Buffer.from(mutateGeoJson(random, String(asBuffer(value.bytes))))
  })
}

export const PARQUET_TARGETS: Record<string, Target> = {
  footer: fileTarget({ share: 14, damage: inFooter, filterShare: 0.6 }),
  'page-header': fileTarget({ share: 7, damage: inHeader }),
  index: fileTarget({ share: 5, damage: inIndex, specimen: indexedSpecimen, filterShare: 0.9 }),
  page: fileTarget({ share: 14, damage: inPage, checkedShare: 0.3 }),
  dictionary: fileTarget({
    share: 1,
    damage: inPage,
    specimen: dictionarySpecimen,
    aggregateShare: 0.5,
    checkedShare: 0.5,
  }),
  'file-bytes': fileTarget({ share: 2, damage: (random, anatomy) => mutateBytes(random, assemble(anatomy)) }),
  'variant-file': fileTarget({
    share: 3,
    damage: inPageOrFooter,
    specimen: random => drawSpecimen(random, [drawVariantFile]),
    filterShare: 0.1,
  }),
  'geo-file': fileTarget({
    share: 2,
    damage: inGeoFile,
    specimen: random => drawSpecimen(random, [drawGeoFile]),
    filterShare: 0.6,
  }),
  'large-page': fileTarget({ share: 0.2, damage: inStoredPage, specimen: largeSpecimen }),
  // Checking each access of a hundred million values would take longer than the cap.
  counts: fileTarget({ share: 0.3, damage: inCounts, specimen: runSpecimen, checkedShare: 0, batchSizes: [] }),
}
