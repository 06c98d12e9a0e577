import { isUtf8 as isUtf8ToNode } from 'node:buffer'
import * as flechette from '@uwdata/flechette'
import { tableFromIPC } from 'apache-arrow'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { toArrowTable } from '../../src/arrow/index.js'
import { isUtf8 } from '../../src/arrow/utf8.js'
import { CorruptFileError, InvalidArgumentError, open } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { expectFailure, range } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { RAW_TEXT } from './every-type.js'
import { apacheTable, firstColumn, ipcOf, typesOf } from './reading.js'

const DICTIONARY = 'Dictionary<Int32, Utf8>'

describe('dictionaries that change with each chunk, and give way to plain pages', async () => {
  const values = range(3000).map(i => (i % 11 === 0 ? null : `é${Math.floor(i / 1000)}-${Math.floor(i / 3) % 200}`))
  const layout = { dictionary: 'RLE_DICTIONARY', dictionaryLimit: 50, pageSlots: 100, rowGroupRows: 1000 } as const
  const schema = [
    w.optional('a', w.STRING),
    w.required('b', w.listOf(w.optional('element', w.STRING))),
    w.optional('c', w.STRING),
  ]
  const rows = values.map((a, i) => ({ a, b: [values[2999 - i]], c: a }))
  const dataset = await open(w.writeParquet(schema, rows, { ...layout, columns: { c: { dictionary: undefined } } }))
  const scan = dataset.scan({ batchSize: 130 })

  test('make one schema, whatever rows are kept', async () => {
    for (const some of [scan, scan.offset(900), scan.limit(0)]) {
      expect(typesOf(tableFromIPC(await ipcOf(some)))).toEqual({ a: DICTIONARY, b: `List<${DICTIONARY}>`, c: 'Utf8' })
    }
    expect(typesOf(tableFromIPC(await ipcOf(scan, { dictionaries: true }))).c).toBe(DICTIONARY)
    expect(typesOf(tableFromIPC(await ipcOf(scan, { dictionaries: false }))).a).toBe('Utf8')
  })

  test.each(['auto', true, false] as const)('keep their values with dictionaries: %s', async dictionaries => {
    const bytes = await ipcOf(scan, { dictionaries })
    expect(JSON.parse(JSON.stringify(tableFromIPC(bytes).toArray()))).toEqual(rows)
    expect(flechette.tableFromIPC(bytes).toArray()).toEqual(rows)
  })

  test('give each batch of a stream only the entries that it uses, once each', async () => {
    for (const batch of tableFromIPC(await ipcOf(scan)).batches) {
      const column = batch.getChild('a')
      expect([...(column?.data[0].dictionary ?? [])]).toEqual([...new Set(column)].filter(value => value !== null))
    }
  })

  test('become one in a table, which flechette can then write', async () => {
    const table = await toArrowTable(scan)
    expect(table.toArray()).toEqual(rows)
    expect(firstColumn(tableFromIPC(flechette.tableToIPC(table, { format: 'file' }) as Uint8Array))).toEqual(values)
  })
})

describe.each([
  [undefined, false],
  [undefined, true],
  ['RLE_DICTIONARY', false],
  ['RLE_DICTIONARY', true],
] as const)('invalid UTF-8, stored with %s and written with dictionaries: %s', (dictionary, dictionaries) => {
  // The middle two are the halves of é.
  const entries = [w.utf8('ok'), Uint8Array.of(0xc3), Uint8Array.of(0xa9), null]
  const file = fileOf(w.optional('x', RAW_TEXT), entries, { dictionary })

  test('is an error that says where', async () => {
    await expectFailure(
      apacheTable(file, { dictionaries }),
      CorruptFileError,
      /column x, row group 0: .*not valid UTF-8/,
    )
  })

  test('is replaced on request', async () => {
    const table = await apacheTable(file, { dictionaries }, { values: { invalidText: 'replace' } })
    expect(firstColumn(table)).toEqual(['ok', '\ufffd', '\ufffd', null])
  })

  test('does no harm in rows that are left out', async () => {
    const scan = (await open(file)).scan().where("x = 'ok'")
    expect(firstColumn(tableFromIPC(await ipcOf(scan, { dictionaries })))).toEqual(['ok'])
  })
})

test("binary: 'string' makes checked text of binary", async () => {
  const read = (bytes: Uint8Array) =>
    apacheTable(fileOf(w.optional('x', w.fixed(2)), [null, bytes]), {}, { values: { binary: 'string' } })
  expect(firstColumn(await read(w.utf8('é')))).toEqual([null, 'é'])
  await expectFailure(read(Uint8Array.of(0xff, 0)), InvalidArgumentError, /not valid UTF-8/)
})

test("the check of UTF-8 agrees with Node's", () => {
  const edges = [
    0, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5,
  ]
  const agrees = (list: number[]): boolean => {
    const padded = Uint8Array.of(...list, 0x80)
    return isUtf8(padded, 0, list.length) === isUtf8ToNode(padded.subarray(0, -1))
  }
  let lists: number[][] = [[]]
  for (let length = 1; length <= 4; length++) {
    lists = lists.flatMap(list => edges.map(byte => [...list, byte]))
    expect(lists.filter(list => !agrees(list))).toEqual([])
  }
  fc.assert(fc.property(fc.string({ unit: 'binary' }), text => agrees([...w.utf8(text)])))
})
