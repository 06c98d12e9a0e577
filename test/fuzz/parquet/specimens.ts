// Small, sound files from both of the project's writers.

import fc from 'fast-check'
import { everyType } from '../../arrow/every-type.js'
import { KINDS } from '../../kernels/compressible.js'
import { type Random, times } from '../../kernels/random.js'
import { drawTable } from '../../scan/random-table.js'
import { arbitraryFile } from '../../support/arbitrary-file.js'
import * as w from '../../support/writer/index.js'
import { windowedFrame } from '../../support/zstd-frames.js'
import { randomFile } from '../../write/random-file.js'
import { itemsAt, type Node, numberAt, setNumber } from '../mutate/thrift.js'
import { type Anatomy, dissect, footerOf, IDS } from './anatomy.js'

const { FILE } = IDS
const CHILD_COUNT = 5
const MOST_PAGES = 24

/** The reference writer's Zstandard has only raw blocks. */
const ZSTD: w.Codec = { name: 'ZSTD', compress: input => windowedFrame(input, 3) }
const ALL_CODECS = [...Object.values(w.CODECS), w.CODECS.uncompressed, w.CODECS.snappy, ZSTD, ZSTD]

const WRITERS: readonly ((random: Random) => Uint8Array | Promise<Uint8Array>)[] = [
  random => drawTable(random, 60).files[0],
  random => drawTable(random, 60).files[0],
  random => {
    const limits = { depth: 2, maxColumns: 2, minRows: 1, maxRows: 80 }
    return fc.sample(arbitraryFile(limits), { seed: random.uint32(), numRuns: 1 })[0].bytes
  },
  random => everyType({ statistics: true, pageIndex: true, dictionary: random.pick([undefined, 'RLE_DICTIONARY']) }),
  async random => (await randomFile(random.between(0, 1e6), false, 130)).bytes,
]

/** Where each top-level field's elements and columns start and end. */
function topFields(schema: readonly Node[]): { elements: number[]; columns: number[] }[] {
  const fields = []
  for (let element = 1, column = 0; element < schema.length; ) {
    const [firstElement, firstColumn] = [element, column]
    for (let open = 1; open > 0; element++) {
      open += numberAt(schema[element], CHILD_COUNT) - 1
      if (schema[element].items?.some(({ id }) => id === 1)) column++
    }
    fields.push({ elements: [firstElement, element], columns: [firstColumn, column] })
  }
  return fields
}

/** Keeps a field or two and a row group or two, so that most of a scan's time goes to the part that is damaged. */
function cutDown(random: Random, footer: Node): Node {
  const schema = itemsAt(footer, FILE.schema)
  const fields = topFields(schema)
  const kept = fields.splice(random.between(0, fields.length - 1), random.pick([1, 2, 2]))
  function keep(items: Node[], kind: 'elements' | 'columns', from = 0): void {
    items.splice(from, items.length, ...kept.flatMap(field => items.slice(...field[kind])))
  }
  keep(schema, 'elements', 1)
  setNumber(schema[0], CHILD_COUNT, kept.length)
  keep(itemsAt(footer, FILE.columnOrders), 'columns')
  const groups = itemsAt(footer, FILE.rowGroups)
  groups.splice(random.pick([1, 1, 2]))
  for (const group of groups) keep(itemsAt(group, 1), 'columns')
  setNumber(
    footer,
    FILE.rows,
    groups.reduce((sum, group) => sum + numberAt(group, 3), 0),
  )
  return footer
}

export async function drawSpecimen(random: Random, writers = WRITERS): Promise<Anatomy> {
  const file = await random.pick(writers)(random)
  for (let attempt = 0; attempt < 3; attempt++) {
    const anatomy = await dissect(file, cutDown(random, footerOf(file)), () => random.pick(ALL_CODECS))
    const pages = anatomy.chunks.reduce((sum, chunk) => sum + chunk.pages.length, 0)
    if (pages > 0 && pages <= MOST_PAGES) return anatomy
  }
  return drawSpecimen(random, writers)
}

export async function indexedSpecimen(random: Random): Promise<Anatomy> {
  const anatomy = await drawSpecimen(random)
  return anatomy.chunks.every(chunk => chunk.offsetIndex ?? chunk.bloom) ? anatomy : indexedSpecimen(random)
}

/** Enough rows, and few enough entries, for an aggregate to count indices in place of reading values. */
export async function dictionarySpecimen(random: Random): Promise<Anatomy> {
  const [type, draw] = random.pick<[typeof w.INT32, () => unknown]>([
    [w.INT32, () => random.between(-1000, 1000)],
    [w.BINARY, () => random.bytes(random.size(16))],
    [w.BINARY, () => random.bytes(random.size(400))],
  ])
  const isOptional = random.chance(0.5)
  const entries = [...times(random.between(1, 5), draw), ...(isOptional ? [null] : [])]
  const file = w.writeParquet(
    [(isOptional ? w.optional : w.required)('a', type)],
    times(random.between(4096, 4200), () => ({ a: random.pick(entries) })),
    { dictionary: 'RLE_DICTIONARY', pageVersion: random.pick([1, 2]) },
  )
  return dissect(file, footerOf(file), () => random.pick(ALL_CODECS))
}

/** One PLAIN page that is large enough to be decompressed as it is read. */
export async function largeSpecimen(random: Random): Promise<Anatomy> {
  const width = 20_000
  const bytes = random.pick(KINDS.slice(1))(random, 110 * width)
  const field = random.pick([w.required, w.optional])('a', random.pick([w.BINARY, w.fixed(width)]))
  const file = w.writeParquet(
    [field],
    w.inPartsOf(width, bytes).map(a => ({ a })),
    { pageVersion: random.pick([1, 2]) },
  )
  return dissect(file, footerOf(file), () => random.pick([w.CODECS.snappy, ZSTD, ZSTD, w.CODECS.uncompressed]))
}
