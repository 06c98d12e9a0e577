import { expect, it } from 'vitest'
import { count, open, type Scan } from '../../src/index.js'
import { times } from '../kernels/random.js'
import { drawFilter } from '../scan/random-filter.js'
import { drawPushdowns, drawTable, placesIn } from '../scan/random-table.js'
import { forSeedsAsync } from '../scan/seeds.js'
import { isSuffix, rangeServer } from '../support/range-server.js'
import { sortedFile } from './files.js'

it('gives the rows over HTTP that the same bytes do in memory', async () => {
  const server = await rangeServer({})
  await forSeedsAsync(15, async random => {
    const { root, files, rows, options } = drawTable(random)
    Object.assign(server.files, files)
    // Without a tail, even a small file is read range by range.
    const quirk = random.pick([{}, { cap: 2000 }, { headers: { 'content-range': null } }])
    server.script = hit => (isSuffix(hit) ? { status: 416 } : quirk)
    const [local, remote] = [
      await open(files, options),
      await open(
        files.map((_, i) => server.url(`${i}`)),
        options,
      ),
    ]
    for (const pushdown of drawPushdowns(random)) {
      const filter = random.chance(0.7) ? drawFilter(random, root) : undefined
      const picks = times(random.between(0, 3), () => random.pick(placesIn(root, true)).path)
      const slices = times(
        random.between(0, 2),
        () => [random.pick(['limit', 'offset', 'tail'] as const), random.size(rows.length + 1)] as const,
      ).filter(([kind], i, all) => kind !== 'offset' || !all.slice(0, i).some(([earlier]) => earlier === 'limit'))
      async function query(scan: Scan): Promise<unknown> {
        if (filter) scan = scan.where(filter.predicate)
        const sliced = slices.reduce((left, [kind, count]) => left[kind](count), scan)
        return [
          await scan.aggregate({ n: count() }),
          await (picks.length > 0 ? sliced.select(...picks) : sliced).toArray(),
        ]
      }
      expect(await query(remote.scan({ pushdown }))).toStrictEqual(await query(local.scan({ pushdown })))
    }
  })
})

it('does so where pages and chunks are too large to be fetched together', async () => {
  const server = await rangeServer({})
  await forSeedsAsync(5, async random => {
    const layout = {
      rowGroupRows: random.between(200, 600),
      pageSlots: random.between(5, 200),
      pageIndex: random.chance(0.5),
    }
    const file = sortedFile(600, 3, { ...layout, dictionary: random.pick([undefined, 'RLE_DICTIONARY']) })
    server.files['a.parquet'] = file
    const [local, remote] = [await open(file), await open(server.url())]
    const [id, length] = [random.between(0, 599), random.between(1, 200)]
    const queries: ((scan: Scan) => Scan)[] = [
      scan => scan.where(`id = ${id}`),
      scan => scan.where(`id >= ${id}`).select('c2').limit(length),
      scan => scan.where(`c1 like '%${id % 10}.%'`).select('c0'),
      scan => scan.limit(length),
      scan => scan.offset(id).limit(length),
      scan => scan.tail(length),
    ]
    for (const query of queries)
      expect(await query(remote.scan()).toArray()).toEqual(await query(local.scan()).toArray())
  })
})
