import { describe, expect, test } from 'vitest'
import { day, imported, micros, type Options } from './importing.js'

/** A file of one column, `v`, beside a row number. */
async function column(cells: string[], options?: Options, delimiter = ',') {
  const lines = [`i${delimiter}v`, ...cells.map((cell, i) => `${i}${delimiter}"${cell}"`)]
  const { types, rows, notes } = await imported('csv', lines.join('\n'), options)
  return { type: types.v, values: rows.map(row => row.v), notes }
}

test.each<[string[], string, unknown[]]>([
  [['1', ' -2 ', '', '+3'], 'int64', [1, -2, null, 3]],
  [['9223372036854775807', '-9223372036854775808'], 'int64', [2n ** 63n - 1n, -(2n ** 63n)]],
  [['9223372036854775808', '1'], 'decimal(38,0)', ['9223372036854775808', '1']],
  [['19.99', '1', '.5', '1.5E+3', '−2'], 'float64', [19.99, 1, 0.5, 1500, -2]],
  [['0.30000000000000004', '5e-324', '-0'], 'float64', [0.1 + 0.2, 5e-324, -0]],
  [['1.5', 'NaN', '-inf'], 'float64', [1.5, Number.NaN, -Infinity]],
  [['1.000000000000000056e-01', '1.000000000000000083e-30', 'nan'], 'float64', [0.1, 1e-30, Number.NaN]],
  [['9007199254740993', '0.5'], 'decimal(38,1)', ['9007199254740993.0', '0.5']],
  [['0.12345678901234567890', '2'], 'decimal(38,20)', ['0.12345678901234567890', `2.${'0'.repeat(20)}`]],
  [['1,234', '5,678.9', '12,34,567'], 'float64', [1234, 5678.9, 1234567]],
  [['1,234', '5,6', '7 000,5'], 'float64', [1.234, 5.6, 7000.5]],
  [['1.234', '5.678'], 'float64', [1.234, 5.678]],
  [['1\u202f234,5', "1'000"], 'float64', [1234.5, 1000]],
  [['TRUE', 'false'], 'boolean', [true, false]],
  [
    ['2024-01-31', '2024/2/29', '31 Jan 2024', 'Sept 3rd, 2024'],
    'date',
    ['2024-01-31', '2024-02-29', '2024-01-31', '2024-09-03'].map(day),
  ],
  [['03/04/2024', '13/04/2024'], 'date', ['2024-04-03', '2024-04-13'].map(day)],
  [['3/4/2024', '4/13/2024'], 'date', ['2024-03-04', '2024-04-13'].map(day)],
  [['03.04.2024'], 'date', [day('2024-04-03')]],
  [
    ['2024-01-31 13:45', '1/31/2024 12:05:01 AM', '2024-01-31'],
    'timestamp MICROS',
    ['13:45', '00:05:01', '00:00'].map(time => micros(`2024-01-31T${time}Z`)),
  ],
  [
    ['2024-01-31T13:45:00.5+01:30', 'Wed, 31 Jan 2024 13:45:00 GMT'],
    'timestamp MICROS UTC',
    ['12:15:00.5', '13:45'].map(time => micros(`2024-01-31T${time}Z`)),
  ],
  [['1969-12-31T23:59:59.999999999Z'], 'timestamp NANOS UTC', [-1n]],
  [['13:45:00', '1:02:03.5 pm'], 'time', ['13:45:00.000000', '13:02:03.500000']],
])('%j is %s', async (cells, type, values) => {
  expect(await column(cells)).toEqual({ type, values, notes: [] })
})

test.each([
  [['01234', '90210']],
  [['+4915112345678']],
  [['192.168.100.200']],
  [['1.2.10']],
  [['(1)', '(2)']],
  [['Nan']],
  [['$19.99']],
  [['12:30']],
  [['2023-02-29']],
  [['NA', 'DE', '1']],
])('%j stays text', async cells => {
  expect(await column(cells)).toEqual({ type: 'string', values: cells, notes: [] })
})

test.each<[string[], RegExp]>([
  [['1', '2', 'n/a'], /^1.csv, line 4, column v: "n\/a" is not a number, so the column is text; --null n\/a/],
  [['2024-01-31', '2024-02-30'], /line 3.*is not a date/],
  [['1.5', '1.000,5'], /line 3.*another decimal mark than "1.5" on line 2/],
  [['1.5', '1,5'], /line 3.*"1,5" is not read as a fraction, since column v has "1.5" on line 2/],
  [['13/01/2024', '01/13/2024'], /line 3.*another order.*--date-order/],
  [['1/31/24'], /no century.*--date-order/],
  [['2024-01-31 10:00Z', '2024-01-31 10:00'], /line 3.*no zone.*--types v:timestamptz/],
  [['1'.repeat(39)], /neither a double nor 38 digits/],
  [['1e999', '1'], /neither a double nor 38 digits/],
  [['9999-01-01 00:00:00.000000001'], /1677 to 2262/],
])('%j stays text, with a note', async (cells, note) => {
  expect(await column(cells)).toEqual({ type: 'string', values: cells, notes: [expect.stringMatching(note)] })
})

test('a negative number as accountants write it gets a note, since it may be something else', async () => {
  expect(await column(['2018', '2019-', '(2.5)'])).toEqual({
    type: 'float64',
    values: [2018, -2019, -2.5],
    notes: ['1.csv, line 3, column v: "2019-" is read as a negative number; --types v:string keeps the text'],
  })
})

test('the last of many rows has its say', async () => {
  const many = Array.from({ length: 50_000 }, () => '1')
  expect(await column([...many, '0.5'])).toMatchObject({ type: 'float64', values: { 50000: 0.5 } })
  expect(await column([...many, 'x'])).toMatchObject({ type: 'string', values: { 0: '1', 50000: 'x' } })
})

describe('what could be read in two ways', () => {
  test('is an error that names the place and the flag', async () => {
    await expect(column(['01/01/2024', '03/04/2024'])).rejects.toThrow(
      /^1.csv, line 3, column v: "03\/04\/2024" may have its day or its month first; give --date-order dmy/,
    )
    await expect(column(['1', '1,234'])).rejects.toThrow(/^1.csv, line 3, column v: "1,234" .*--decimal-mark/)
    await expect(column(['1.234'], {}, ';')).rejects.toThrow(/"1.234" .*--decimal-mark/)
    await expect(column(['1,234'], { types: 'v:double' })).rejects.toThrow(/--decimal-mark/)
  })

  test.each(['\t', '|', ';'])('includes points before three digits, between %j', async delimiter => {
    const cells = ['1.200', '12.500', '950']
    await expect(column(cells, {}, delimiter)).rejects.toThrow(/line 2, column v: "1.200" .*--decimal-mark/)
    expect((await column(cells, { decimalMark: ',' }, delimiter)).values).toEqual([1200, 12500, 950])
    expect((await column(cells, { decimalMark: '.' }, delimiter)).values).toEqual([1.2, 12.5, 950])
    expect(await column([...cells, '0.125'], {}, delimiter)).toMatchObject({
      values: [1.2, 12.5, 950, 0.125],
      notes: [],
    })
  })

  test('includes a comma between digits, where commas also separate the fields', async () => {
    const cells = ['1,2', '3,4', '5']
    await expect(column(cells)).rejects.toThrow(
      /line 2, column v: "1,2" may be a fraction or a list; give --decimal-mark ',', or --types v:string/,
    )
    await expect(imported('csv', 'a,b\n"1,2","3,4"\n')).rejects.toThrow(/column a: .*--decimal-mark/)
    expect((await column(cells, { decimalMark: ',' })).values).toEqual([1.2, 3.4, 5])
    expect((await column(cells, { types: 'v:double' })).values).toEqual([1.2, 3.4, 5])
    expect((await column(cells, { decimalMark: '.' })).values).toEqual(cells)
    expect((await column(cells, {}, ';')).values).toEqual([1.2, 3.4, 5])
  })

  test('is settled by the flag', async () => {
    expect((await column(['03/04/2024'], { dateOrder: 'mdy' })).values).toEqual([day('2024-03-04')])
    expect((await column(['03/04/69'], { dateOrder: 'dmy' })).values).toEqual([day('1969-04-03')])
    expect((await column(['03/04/05'], { dateOrder: 'ymd' })).values).toEqual([day('2003-04-05')])
    expect((await column(['1,234'], { decimalMark: '.' })).values).toEqual([1234])
    expect((await column(['1,234', '1.234'], { decimalMark: ',' })).values).toEqual([1.234, 1234])
  })

  test.each([
    ['a,b\n"1,2",0.5\n', '1,2', /column a: "1,2" is not read as a fraction, since column b has "0.5" on line 2/],
    ['a,b\n"1,2","1.000,5"\n', 1.2, /column a: "1,2" is read with a decimal comma, since column b has "1.000,5"/],
    ['a\tb\n1.200\t0.5\n', 1.2, /column a: "1.200" is read with a decimal point, since column b has "0.5"/],
  ])('or by another column, with a note: %j', async (content, a, note) => {
    expect(await imported('csv', content)).toMatchObject({ rows: [{ a }], notes: [expect.stringMatching(note)] })
  })

  test('each column that another settles gets its note', async () => {
    const { rows, notes } = await imported('csv', 'a;b;c;d\n1.234;0,5;03/04/2024;31/01/2024\n')
    expect(rows).toEqual([{ a: 1234, b: 0.5, c: day('2024-04-03'), d: day('2024-01-31') }])
    expect(notes).toEqual([
      '1.csv, line 2, column a: "1.234" is read with a decimal comma, since column b has "0,5" on line 2',
      '1.csv, line 2, column c: "03/04/2024" is read with its day first, since column d has "31/01/2024" on line 2',
    ])
  })

  test('but another file never turns a fraction into thousands', async () => {
    await expect(imported('csv', ['i,v\n1,1.234\n', 'i;v\n2;1,5\n'])).rejects.toThrow(/1.csv, line 2.*--decimal-mark/)
  })
})

describe('given types', () => {
  test.each<[string, string, unknown]>([
    ['string', ' 1.50', ' 1.50'],
    ['int32', '007', 7],
    ['int8', '-128.0', -128],
    ['uint64', '18446744073709551615', 2n ** 64n - 1n],
    ['decimal(9,2)', '19.99', '19.99'],
    ['decimal(9,2)', '-$1,234.50', '-1234.50'],
    ['double', '19,99 €', 19.99],
    ['double', '0.10000000000000001', 0.1],
    ['boolean', 'No', false],
    ['date', '2024-01-31 00:00:00', day('2024-01-31')],
    ['date', '20240131', day('2024-01-31')],
    ['time', '12:30', '12:30:00.000000'],
    ['timestamptz', '2024-01-31', micros('2024-01-31')],
    ['json', '[1]', '[1]'],
  ])('%s takes %j', async (type, cell, value) => {
    expect((await column([cell], { types: `v:${type}` })).values).toEqual([value])
  })

  test.each([
    ['int8', '128'],
    ['decimal(4,2)', '100.00'],
    ['date', '20240231'],
    ['uint8', '-1'],
    ['int64', '1.5'],
    ['int64', '9223372036854775808'],
    ['decimal(9,2)', '19.999e0'],
    ['decimal(4,2)', '100'],
    ['float64', '9007199254740993'],
    ['date', '2024-01-31 10:00'],
    ['timestamp', '2024-01-31T10:00+01:00'],
    ['boolean', '2'],
    ['json', '{'],
  ])('%s refuses %j', async (type, cell) => {
    await expect(column(['', cell], { types: `v:${type}` })).rejects.toThrow(
      `line 3, column v: "${cell}" does not fit ${type}`,
    )
  })

  test('* stands for the other columns, and --null for nothing', async () => {
    const { rows } = await imported('csv', 'a,b c\n1,2\nNA,NA\n', { types: '*:string, b c:int32', nulls: ['NA'] })
    expect(rows).toEqual([
      { a: '1', 'b c': 2 },
      { a: null, 'b c': null },
    ])
  })

  test('a wrong name or type is an error', async () => {
    await expect(column(['1'], { types: 'vv:int32' })).rejects.toThrow('no column vv; the nearest is v')
    await expect(column(['1'], { types: 'v:number' })).rejects.toThrow(/no type number; it takes string/)
    await expect(column(['1'], { types: 'v' })).rejects.toThrow(/takes pairs/)
  })
})
