import { readFileSync } from 'node:fs'
import { tableFromIPC } from 'apache-arrow'
import { describe, expect, it } from 'vitest'
import { toArrowTable } from '../../src/arrow/index.js'
import { CorruptFileError, max, open } from '../../src/index.js'
import { outputOf, run } from '../cli/marquet.js'
import { expectFailure, readRows } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const folder = tempFolder()
const MILLIS = w.annotated(w.INT32, { converted_type: 'TIME_MILLIS' })
const MICROS = w.annotated(w.INT64, { converted_type: 'TIME_MICROS' })
const DATE = w.annotated(w.INT32, { converted_type: 'DATE' })
const LONG = 2n ** 60n + 1n
const path = folder.write(
  'times.parquet',
  w.writeParquet(
    [w.optional('ms', MILLIS), w.optional('us', MICROS), w.optional('day', DATE)],
    [
      { ms: -1, us: LONG, day: 1 },
      { ms: 90_000_000, us: null, day: null },
    ],
  ),
)
const WAY_ON = /not a time of day; values: \{ time: 'bigint' \} or --time-as-integer/

describe('the library', () => {
  it('names the option, for rows and for Arrow', async () => {
    await expectFailure(readRows(path), CorruptFileError, WAY_ON)
    await expectFailure(toArrowTable((await open(path)).scan()), CorruptFileError, WAY_ON)
  })

  it('gives the stored counts with it, and leaves dates alone', async () => {
    const scan = (await open(path, { values: { time: 'bigint' } })).scan()
    expect(await scan.toArray()).toEqual([
      { ms: -1n, us: LONG, day: '1970-01-02' },
      { ms: 90_000_000n, us: null, day: null },
    ])
    expect(await scan.aggregate({ most: max('us') })).toEqual({ most: LONG })
    expect(await new Response(scan.limit(1).jsonLines()).text()).toBe(`{"ms":-1,"us":${LONG},"day":"1970-01-02"}\n`)
    expect([...(await toArrowTable(scan.select('ms'))).getChild('ms')]).toEqual([-1, 90_000_000])
  })

  it('gives them as numbers too, while those are exact', async () => {
    const scan = (await open(path, { values: { date: 'number' } })).scan()
    expect(await scan.select('ms').toArray()).toEqual([{ ms: -1 }, { ms: 90_000_000 }])
    await expectFailure(scan.toArray(), CorruptFileError, WAY_ON)
  })
})

describe('the command', () => {
  const CSV = `ms,us,day\n-1,${LONG},1970-01-02\n90000000,,\n`

  it('names the flag, with which it prints the counts', async () => {
    expect((await run(['cat', path, '-f', 'csv'])).stderr).toMatch(WAY_ON)
    expect(await outputOf(['cat', path, '-f', 'csv', '--time-as-integer'])).toBe(CSV)
  })

  it('converts them to integers', async () => {
    const converted = async (name: string): Promise<string> => {
      await outputOf(['convert', path, `${folder.path}/${name}`, '--time-as-integer'])
      return `${folder.path}/${name}`
    }
    expect(readFileSync(await converted('out.csv'), 'utf8')).toBe(CSV)
    expect(await outputOf(['cat', await converted('out.parquet'), '-f', 'csv'])).toBe(CSV)
    const table = tableFromIPC(readFileSync(await converted('out.arrow')))
    expect([...(table.getChild('us') ?? [])]).toEqual([LONG, null])
  })
})
