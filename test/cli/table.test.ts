import { expect, test } from 'vitest'
import { tempFolder } from '../support/temp-folder.js'
import { INT32, INT64, optional, required, STRING, TIMESTAMP_MICROS, writeParquet } from '../support/writer/index.js'
import { lines, outputOf } from './marquet.js'

const folder = tempFolder()

test('text aligns left and numbers right, by the columns that characters take', async () => {
  const names = ['abc', '日本語', '🦆', 'e\u0301', '👨‍👩‍👧', '🇫🇷', '', null]
  const rows = names.map((名前, i) => ({ 名前, n: i === 1 ? null : i ** 3 }))
  const path = folder.write('wide.parquet', writeParquet([optional('名前', STRING), optional('n', INT32)], rows))
  expect(await outputOf(['cat', path, '--format', 'table'])).toBe(
    lines(
      '名前       n',
      '──────  ────',
      'abc        0',
      '日本語  NULL',
      '🦆         8',
      'e\u0301         27',
      '👨‍👩‍👧        64',
      '🇫🇷       125',
      '         216',
      'NULL     343',
    ),
  )
})

const long = folder.write(
  'long.parquet',
  writeParquet(
    [required('note', STRING), required('id', INT64), required('at', TIMESTAMP_MICROS)],
    [
      { note: 'x'.repeat(200), id: 2n ** 62n, at: 0n },
      { note: '語'.repeat(100), id: 1n, at: 0n },
    ],
  ),
)

test('a terminal gets a table, with long text cut to fit', async () => {
  const [header, , ...rows] = (await outputOf(['cat', long], { terminalWidth: 70 })).split('\n')
  expect(header).toMatch(/^note +id +at$/)
  expect(rows).toEqual([
    'xxxxxxxxxxxxxxxxxxx…  4611686018427387904  1970-01-01T00:00:00.000000Z',
    '語語語語語語語語語…                     1  1970-01-01T00:00:00.000000Z',
    '',
  ])
})

test('numbers and timestamps are never cut, however narrow the terminal', async () => {
  expect(await outputOf(['cat', long], { terminalWidth: 20 })).toContain(
    '…  4611686018427387904  1970-01-01T00:00:00.000000Z\n',
  )
})

test('nothing is cut in a pipe', async () => {
  expect(await outputOf(['cat', long, '--format', 'table'])).toContain('x'.repeat(200))
})

test('a huge value is cut in a pipe too', async () => {
  const path = folder.write('huge.parquet', writeParquet([required('s', STRING)], [{ s: '\x01'.repeat(100_000) }]))
  const [, , row] = (await outputOf(['cat', path, '--format', 'table'])).split('\n')
  expect(row).toBe(`${'\\u0001'.repeat(4000)}…`)
})
