import fc from 'fast-check'
import { expect, test } from 'vitest'
import { day, imported, micros, type Options } from './importing.js'

const json = (content: Parameters<typeof imported>[1], options?: Options) => imported('json', content, options)

test.each([
  ['lines', '{"a":1}\n{"a":2}\n'],
  ['an array', '[\r\n  {\r\n "a": 1 },\r\n  {"a": 2}\r\n]'],
  ['arrays, with a byte-order mark each', '\ufeff[{"a":1}]\ufeff[{"a":2}]'],
  ['comments and trailing commas', '// rows\n[{"a":1,}, /* and\n */ {"a":2},]'],
  ['a Markdown fence', '```json\n{"a":1}\n{"a":2}\n```'],
  ['UTF-16', Buffer.from('\ufeff{"a":1}{"a":2}', 'utf16le')],
])('rows may come as %s', async (_, content) => {
  expect(await json(content)).toEqual({ types: { a: 'int64' }, rows: [{ a: 1 }, { a: 2 }], notes: [] })
})

test('nested values become structs and lists, with every key that any row has', async () => {
  const { types, rows } = await json([
    '{"o":{"x":1},"l":[[1],[]],"e":[],"n":null}',
    '{"o":{"y":[{"z":true}]},"l":[[0.5,null]],"q":{}}',
  ])
  expect(types).toEqual({
    o: { x: 'int64', y: [{ z: 'boolean' }] },
    l: [['float64']],
    e: ['string'],
    n: 'string',
    q: 'json',
  })
  expect(rows).toEqual([
    { o: { x: 1, y: null }, l: [[1], []], e: [], n: null, q: null },
    { o: { x: null, y: [{ z: true }] }, l: [[0.5, null]], e: null, n: null, q: '{}' },
  ])
})

test('numbers keep their digits, and strings stay strings unless they are dates', async () => {
  const { types, rows } = await json(
    '{"id":9007199254740993,"pi":3.14159265358979323846,"p":1.234,"zip":"01234","n":"5","d":"2024-01-31","f":"NaN"}{"f":1}',
    { decimalMark: ',' },
  )
  expect(types).toEqual({
    id: 'int64',
    pi: 'decimal(38,20)',
    p: 'float64',
    zip: 'string',
    n: 'string',
    d: 'date',
    f: 'float64',
  })
  expect(rows[0]).toEqual({
    id: 9007199254740993n,
    pi: '3.14159265358979323846',
    p: 1.234,
    zip: '01234',
    n: '5',
    d: day('2024-01-31'),
    f: Number.NaN,
  })
})

test('values that disagree are all kept, with a note', async () => {
  const { types, rows, notes } = await json('{"a":1.50,"b":{"x":1e400}}\n{"a":"x","b":"y"}')
  expect(types).toEqual({ a: 'string', b: 'json' })
  expect(rows).toEqual([
    { a: '1.50', b: '{"x":1e400}' },
    { a: 'x', b: '"y"' },
  ])
  expect(notes).toEqual([
    expect.stringMatching(/line 2, column a: /),
    expect.stringMatching(/line 2, column b: .*JSON text/),
  ])
})

test('objects whose keys are data stay JSON', async () => {
  const { types } = await json(Array.from({ length: 1001 }, (_, i) => `{"m":{"k${i}":1}}`).join('\n'))
  expect(types).toEqual({ m: 'json' })
})

test("a prototype's names are keys like any other", async () => {
  const { rows } = await json('{"__proto__":{"a":1},"constructor":2}{}')
  expect(JSON.stringify(rows)).toBe('[{"__proto__":{"a":1},"constructor":2},{"__proto__":null,"constructor":null}]')
})

test('types may be given by path', async () => {
  const text = '{"o":{"n":"5"},"l":[19.99],"raw":{"a":[1]},"x":"NA"}'
  const { rows } = await json(text, { types: 'o.n:int32,l.element:decimal(4,2),raw:json', nulls: ['NA'] })
  expect(rows).toEqual([{ o: { n: 5 }, l: ['19.99'], raw: '{"a":[1]}', x: null }])
  await expect(json(text, { types: 'l:int32' })).rejects.toThrow(
    '1.json, line 1, column l: an array does not fit int32',
  )
})

test.each([
  ['{"a":1}\n{"a":', /line 2: expected a JSON value, but the text ends/],
  ['[{"a":1},\n{"a":2}', /line 2: expected the \] that closes the array/],
  ['{"a":1\n{"a":2}', /line 2: expected a comma or \}/],
  ["{'a':1}", /line 1: expected a key in double quotes/],
  ['{"a":007}', /expected a JSON value, but found "007}"/],
  ['{"a":"x\n"}', /line 1: a string is not closed/],
  ['{"a":"\\x"}', /an escape/],
  ['{"a":"\\\t"}', /an escape/],
  ['{"a":"\\ud800"}', /half of a surrogate pair/],
  ['{}\r{"a":1,"a":2}', /line 2, column a: an object has this key twice/],
  ['[1,2]', /expected an object for each row/],
  ['[]', /it is empty/],
])('%j is refused', async (content, message) => {
  await expect(json(content)).rejects.toThrow(message)
})

test.each([
  '1.2.2024',
  '03/04/2024',
  '31/01/2024',
  '2024/01/31',
  '2024-1-31',
  '31 Jan 2024',
  'Wed, 31 Jan 2024 13:45:00 GMT',
  '2024-01-31 1:45 PM',
  '1:02:03',
  '01:02:03 pm',
])('the string %j is not in ISO form, and stays a string', async v => {
  expect(await json(JSON.stringify({ v }))).toEqual({ types: { v: 'string' }, rows: [{ v }], notes: [] })
})

test.each([
  ['2024-01-31', 'date', day('2024-01-31')],
  ['0001-01-01', 'date', day('0001-01-01')],
  ['2024-01-31T13:45', 'timestamp MICROS', micros('2024-01-31T13:45Z')],
  ['2024-01-31 13:45:00.5 UTC', 'timestamp MICROS UTC', micros('2024-01-31T13:45:00.5Z')],
  ['2024-01-31T13:45:00+0130', 'timestamp MICROS UTC', micros('2024-01-31T12:15Z')],
  ['13:45:00', 'time', '13:45:00.000000'],
])('the string %j is a %s', async (v, type, value) => {
  expect(await json(JSON.stringify({ v }))).toEqual({ types: { v: type }, rows: [{ v: value }], notes: [] })
})

test('--types makes a date of a string in another form', async () => {
  const content = '{"ver":"1.2.2024","due":"03/04/2024"}'
  await expect(json(content, { types: 'due:date' })).rejects.toThrow(/line 1, column due: .*--date-order/)
  const { rows } = await json(content, { types: 'due:date', dateOrder: 'mdy' })
  expect(rows).toEqual([{ ver: '1.2.2024', due: day('2024-03-04') }])
})

test('endless nesting is refused', async () => {
  await expect(json(`{"a":${'['.repeat(100_000)}`)).rejects.toThrow(/nested more than 1000 deep/)
})

test('any value survives, wherever the chunks end', async () => {
  const values = fc.array(fc.jsonValue({ maxDepth: 3, stringUnit: 'grapheme' }), { minLength: 1 })
  await fc.assert(
    fc.asyncProperty(values, fc.nat(2), async (some, indent) => {
      const records = Array.from({ length: 5000 }, (_, i) => ({ i, v: [some[i % some.length]] }))
      const { rows } = await json(JSON.stringify(records, null, indent), { types: 'v:json' })
      expect(JSON.stringify(rows)).toBe(JSON.stringify(records.map(({ i, v }) => ({ i, v: JSON.stringify(v) }))))
    }),
    { seed: 7, numRuns: 8 },
  )
})
