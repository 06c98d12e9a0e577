// Files of a few hundred bytes that hold, quite consistently, up to billions of values.

import type { Random } from '../../kernels/random.js'
import * as w from '../../support/writer/index.js'
import { mutateInteger } from '../mutate/numbers.js'
import { copyOf, itemsAt, nodesIn } from '../mutate/thrift.js'
import { type Anatomy, assemble, dissect, footerOf, IDS, packed } from './anatomy.js'
import type { Damage } from './damage.js'

/** Nothing else in a specimen is this number, or the next, or twice either. */
const RUN_ROWS = 43

/** Every page is one run or one delta, whose length is all that limits it. */
export async function runSpecimen(random: Random): Promise<Anatomy> {
  const [type, value] = random.pick<[w.LeafType, unknown]>([
    [w.INT64, 7n],
    [w.STRING, 'x'.repeat(random.pick([0, 1, 300]))],
    [w.fixed(200), new Uint8Array(200)],
    [w.fixed(1), new Uint8Array(1)],
    [w.TIMESTAMP_MICROS, 7n],
    [w.BOOLEAN, true],
    [w.decimal(38, 10, 'FIXED_LEN_BYTE_ARRAY'), '1.0000000000'],
  ])
  const item = random.pick([w.required, w.optional])('element', type)
  const one = item.repetition === 'OPTIONAL' && random.chance(0.5) ? null : value
  const many = new Array(RUN_ROWS).fill(one)
  const [field, values] = random.chance(0.6) ? [item, many] : [w.optional('element', w.listOf(item)), [[...many, one]]]
  const options = { dictionary: 'RLE_DICTIONARY', pageVersion: 2, shortestRun: 1 } as const
  const file = w.writeParquet(
    [field],
    values.map(element => ({ element })),
    options,
  )
  return dissect(file, footerOf(file), () => w.CODECS.uncompressed)
}

/** Raises a count wherever it occurs, runs included, so that nothing in the file contradicts it. */
export const inCounts: Damage = (random, anatomy) => {
  const extra = random.chance(0.5)
    ? 2 ** random.between(8, 31) - 100
    : Math.abs(Number(mutateInteger(random, 9n))) % 2 ** 31
  const longer = (bytes: Uint8Array): Uint8Array =>
    w.concat(
      Array.from(bytes, byte =>
        byte === 2 * RUN_ROWS || byte === 2 * RUN_ROWS + 2 ? w.varint(byte + 2 * extra) : [byte],
      ),
    )
  const [chunk] = anatomy.chunks
  const pages = chunk.pages.map(page => {
    const header = copyOf(page.header)
    const lengths = itemsAt(header, IDS.HEADER.v2)
      .filter(({ id }) => id === 5 || id === 6)
      .reverse()
    if (lengths.length === 0) return page
    const split = Number(lengths[0].number)
    const levels = [page.levels.subarray(0, split), page.levels.subarray(split)].map(longer)
    for (const [i, length] of lengths.entries()) length.number = BigInt(levels[i].length)
    return packed({ ...page, header, levels: w.concat(levels), content: longer(page.content) }, chunk.codec)
  })
  const widens = random.chance(0.2)
  return assemble({ ...anatomy, chunks: [{ ...chunk, pages }] }, struct => {
    for (const node of nodesIn(struct)) {
      const number = Number(node.number)
      if ((number === RUN_ROWS || number === RUN_ROWS + 1) && [1, 2, 3, 5].includes(node.id ?? 0))
        node.number = BigInt(number + extra)
      else if (widens && number === 200 && node.id === 2) node.number = mutateInteger(random, 200n)
    }
  })
}
