import { describe, expect, test } from 'vitest'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import {
  BINARY,
  BOOLEAN,
  DATE,
  DOUBLE,
  decimal,
  INT32,
  listOf,
  mapOf,
  optional,
  required,
  STRING,
  TIMESTAMP_MICROS,
  UINT64,
  utf8,
  writeParquet,
} from '../support/writer/index.js'
import { lines, outputOf } from './marquet.js'

const folder = tempFolder()
const cat = (path: string, format: string): Promise<string> => outputOf(['cat', path, '--format', format])

describe('every kind of value', () => {
  const schema = [
    optional('big', UINT64),
    optional('ratio', DOUBLE),
    optional('ok', BOOLEAN),
    optional('price', decimal(6, 2, 'INT32')),
    optional('day', DATE),
    optional('at', TIMESTAMP_MICROS),
    optional('raw', BINARY),
    optional('tags', listOf(optional('element', STRING))),
    optional('ranks', mapOf(required('key', INT32), optional('value', INT32))),
  ]
  const full = {
    big: 2n ** 64n - 1n,
    ratio: Number.NaN,
    ok: true,
    price: '12.30',
    day: '2024-01-31',
    at: 1n,
    raw: utf8('foo'),
    tags: ['é', null],
    ranks: [[1, 2]],
  }
  const path = folder.write('kinds.parquet', writeParquet(schema, [full, {}]))
  const objects = [
    '{"big":18446744073709551615,"ratio":"NaN","ok":true,"price":"12.30","day":"2024-01-31",' +
      '"at":"1970-01-01T00:00:00.000001Z","raw":"Zm9v","tags":["é",null],"ranks":[[1,2]]}',
    `{${schema.map(({ name }) => `"${name}":null`)}}`,
  ]

  test('jsonl has a lossless object on each line, and is the default in a pipe', async () => {
    expect(await cat(path, 'jsonl')).toBe(lines(...objects))
    expect(await outputOf(['cat', path])).toBe(lines(...objects))
  })

  test('json has the same objects in an array', async () => {
    expect((await cat(path, 'json')).replace(/\s/g, '')).toBe(`[${objects}]`)
  })

  test('csv has the same forms, with nested values as JSON', async () => {
    expect(await cat(path, 'csv')).toBe(
      lines(
        'big,ratio,ok,price,day,at,raw,tags,ranks',
        '18446744073709551615,NaN,true,12.30,2024-01-31,1970-01-01T00:00:00.000001Z,Zm9v,"[""é"",null]","[[1,2]]"',
        ',,,,,,,,',
      ),
    )
  })
})

test('csv quotes as RFC 4180 says, and tells null from empty', async () => {
  const texts = ['plain', 'a,b', 'say "hi"', 'two\nlines', 'return\r', 'back\\slash', '', null]
  const schema = [optional('a "name", quoted', STRING), required('n', INT32)]
  const path = folder.write(
    'quoting.parquet',
    writeParquet(
      schema,
      texts.map((text, n) => ({ [schema[0].name]: text, n })),
    ),
  )
  expect(await cat(path, 'csv')).toBe(
    lines(
      '"a ""name"", quoted",n',
      'plain,0',
      '"a,b",1',
      '"say ""hi""",2',
      '"two\nlines",3',
      '"return\r",4',
      'back\\slash,5',
      '"",6',
      ',7',
    ),
  )
})

test('columns keep their order, even with names that an object would sort or drop', async () => {
  const names = ['b', '2', '__proto__', '1']
  const file = writeParquet(
    names.map(name => required(name, INT32)),
    [Object.fromEntries(names.map((name, i) => [name, i]))],
  )
  expect(await cat(folder.write('order.parquet', file), 'jsonl')).toBe(lines('{"b":0,"2":1,"__proto__":2,"1":3}'))
})

describe('many batches', () => {
  const rows = range(5000).map(n => ({ n }))
  const path = folder.write('many.parquet', writeParquet([required('n', INT32)], rows, { rowGroupRows: 3000 }))

  test('make one JSON array', async () => {
    expect(JSON.parse(await cat(path, 'json'))).toEqual(rows)
  })

  test('have one CSV header', async () => {
    expect(await cat(path, 'csv')).toBe(lines('n', ...range(5000).map(String)))
  })

  test('make one table', async () => {
    expect((await cat(path, 'table')).trim().split(/\s+/)).toEqual(['n', '────', ...range(5000).map(String)])
  })
})

test.each([
  ['jsonl', ''],
  ['json', '[]\n'],
  ['csv', 'id,name\n'],
  ['table', 'id  name\n──  ────\n'],
])('no rows in %s give %j', async (format, expected) => {
  const path = folder.write('empty.parquet', writeParquet([required('id', INT32), optional('name', STRING)], []))
  expect(await cat(path, format)).toBe(expected)
})
