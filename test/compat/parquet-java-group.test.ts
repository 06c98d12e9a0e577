import { inspect } from 'node:util'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import {
  Binary,
  type Group,
  NanoTime,
  OriginalType,
  PrimitiveTypeName,
  Repetition,
} from '../../src/compat/parquet-java/index.js'
import { InvalidArgumentError } from '../../src/index.js'
import { arbitraryFile } from '../support/arbitrary-file.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { fileWriter, readGroups } from './parquet-java-reading.js'

const folder = tempFolder()
const fileOf = fileWriter()
const sql = await startDuckDb()

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex')

const STORED_BYTES: Record<string, (group: Group, field: number, index: number) => Uint8Array> = {
  BOOLEAN: (group, ...at) => w.BOOLEAN.store(group.getBoolean(...at)),
  INT32: (group, ...at) => w.INT32.store(group.getInteger(...at)),
  INT64: (group, ...at) => w.INT64.store(group.getLong(...at)),
  FLOAT: (group, ...at) => w.FLOAT.store(group.getFloat(...at)),
  DOUBLE: (group, ...at) => w.DOUBLE.store(group.getDouble(...at)),
  INT96: (group, ...at) => group.getInt96(...at).getBytes(),
  BINARY: (group, ...at) => group.getBinary(...at).getBytes(),
  FIXED_LEN_BYTE_ARRAY: (group, ...at) => group.getBinary(...at).getBytes(),
}

/** For each field, its name and the stored bytes or the tree of each of its values. */
function treeOf(group: Group): unknown {
  const fields = group.getType().getFields()
  return fields.map((type, field) => [
    type.getName(),
    Array.from({ length: group.getFieldRepetitionCount(field) }, (_, index) =>
      type.isPrimitive()
        ? hex(STORED_BYTES[type.asPrimitiveType().getPrimitiveTypeName()](group, field, index))
        : treeOf(group.getGroup(field, index)),
    ),
  ])
}

function writtenTree(fields: w.Schema, record: w.Row): unknown {
  return fields.map(({ name, repetition, type }) => {
    const value = record[name] ?? null
    const values = value === null ? [] : repetition === 'REPEATED' ? (value as unknown[]) : [value]
    return [
      name,
      values.map(one => (type.kind === 'leaf' ? hex(type.store(one)) : writtenTree(type.fields, type.toRecord(one)))),
    ]
  })
}

test('groups hold the tree and the bytes that were written, for any schema and encoding', async () => {
  const property = fc.asyncProperty(arbitraryFile({ maxRows: 40 }), async ({ schema, rows, bytes }) => {
    const groups = await readGroups(folder.write('random.parquet', bytes))
    expect(groups.map(treeOf)).toEqual(rows.map(row => writtenTree(schema, row)))
  })
  await fc.assert(property, { seed: 7, numRuns: 120 })
})

const list = (...fields: w.Field[]) => w.annotated(w.group(...fields), { converted_type: 'LIST' })
const entry = w.annotated(w.group(w.required('k', w.STRING), w.optional('v', w.INT32)), {
  converted_type: 'MAP_KEY_VALUE',
})

test.each([
  ['a bare repeated field', w.repeated('a', w.INT32), [[1, 2], [], [3]]],
  ['repeated groups', w.repeated('a', w.group(w.repeated('b', w.STRING))), [[{ b: ['x', 'y'] }, { b: [] }], []]],
  ['a list of two levels', w.optional('a', list(w.repeated('array', w.INT32))), [{ array: [1] }, { array: [] }, null]],
  [
    'a list of tuples',
    w.optional('a', list(w.repeated('a_tuple', w.group(w.optional('b', w.INT32))))),
    [{ a_tuple: [{ b: 1 }, { b: null }] }],
  ],
  [
    'a legacy map with a key twice',
    w.optional('a', w.annotated(w.group(w.repeated('map', entry)), { converted_type: 'MAP' })),
    [{ map: [{ k: 'x', v: 1 }, { k: 'x' }] }, null],
  ],
  ['a group without leaves', w.repeated('a', w.group()), [[]]],
])('%s keeps its levels', async (_, field, values) => {
  const schema = [field, w.required('id', w.INT32)]
  const rows = values.map((a, id) => ({ a, id }))
  expect((await readGroups(fileOf(schema, rows))).map(treeOf)).toEqual(rows.map(row => writtenTree(schema, row)))
})

test("DuckDB's annotated values come as they are stored", async () => {
  const path = `${folder.path}/duck.parquet`
  await sql(`copy (select date '1970-01-11' d, timestamp '1970-01-01 00:00:01.5' ts, time '00:00:02' t, -19.99::decimal(4,2) small,
    1.5::decimal(18,3) medium, -2::decimal(38,2) wide, 4294967295::uinteger u32, 18446744073709551615::ubigint u64,
    255::utinyint u8, interval 3 days i, 'é' s, map {'k': [7]} m) to '${path}'`)
  const [group] = await readGroups(path)
  expect(['d', 'small', 'u32', 'u8'].map(name => group.getInteger(name, 0))).toEqual([10, -1999, -1, 255])
  expect(['ts', 't', 'medium', 'u64'].map(name => group.getLong(name, 0))).toEqual([1_500_000n, 2_000_000n, 1500n, -1n])
  expect(hex(group.getBinary('wide', 0).getBytes())).toBe(`${'ff'.repeat(15)}38`)
  expect(hex(group.getBinary('i', 0).getBytes())).toBe('000000000300000000000000')
  expect(group.getString('s', 0)).toBe('é')
  const pair = group.getGroup('m', 0).getGroup('key_value', 0)
  expect(pair.getString('key', 0)).toBe('k')
  expect(pair.getGroup('value', 0).getGroup('list', 0).getInteger('element', 0)).toBe(7)
})

test("dates in Spark's legacy calendar are not rebased", async () => {
  const day = w.annotated(w.INT32, { converted_type: 'DATE' })
  const path = fileOf([w.required('d', day)], [{ d: -700_000 }], { keyValues: { 'org.apache.spark.version': '2.4.8' } })
  expect((await readGroups(path))[0].getInteger('d', 0)).toBe(-700_000)
})

describe('one record', async () => {
  const schema = [
    w.required('id', w.annotated(w.INT64, { field_id: 4 })),
    w.optional('note', w.STRING),
    w.repeated('raw', w.BINARY),
    w.optional('tags', w.listOf(w.optional('element', w.STRING))),
    w.required('at', w.INT96),
    w.required('price', w.decimal(4, 2, 'FIXED_LEN_BYTE_ARRAY')),
    w.required('ok', w.BOOLEAN),
  ]
  const raw = [w.utf8('\ufffd'), Uint8Array.of(97, 255)]
  const [group] = await readGroups(
    fileOf(schema, [{ id: 5n, raw, tags: ['a', null], at: 200n, price: '84.81', ok: true }]),
  )
  const type = group.getType()

  test('prints as SimpleGroup does', () => {
    const at = 'Int96Value{Binary{12 constant bytes, [-56, 0, 0, 0, 0, 0, 0, 0, -116, 61, 37, 0]}}'
    const text = `id: 5\nraw: \ufffd\nraw: a\ufffd\ntags\n  list\n    element: a\n  list\nat: ${at}\nprice: !!\nok: true\n`
    expect([String(group), inspect(group)]).toEqual([text, text])
    expect(group.getValueToString('tags', 0)).toBe('list\n  element: a\nlist\n')
  })

  test('gives an INT96 in parts', () => {
    const time = NanoTime.fromBinary(group.getInt96('at', 0))
    expect([time.getJulianDay(), time.getTimeOfDayNanos()]).toEqual([2_440_588, 200n])
    expect(new NanoTime(2_440_588, 200).toBinary().equals(group.getInt96('at', 0))).toBe(true)
  })

  test('tells a stored replacement character from bad bytes', () => {
    expect(group.getString('raw', 0)).toBe('\ufffd')
    expect(() => group.getString('raw', 1)).toThrow(/column raw: the value is not valid UTF-8/)
  })

  test.each([
    [() => group.getString('note', 0), /\.parquet, column note: there is no value 0: it is null or empty/],
    [() => group.getBinary('raw', 2), /there is no value 2: it has 2/],
    [() => group.getBinary('raw', -1), /there is no value -1/],
    [() => group.getLong('id', undefined), /there is no value undefined/],
    [() => group.getInteger('id', 0), /column id: it is INT64, which is read with getLong, not getInteger/],
    [() => group.getBinary('at', 0), /read with getInt96/],
    [() => group.getString('tags', 0), /read with getGroup/],
    [() => group.getLong('ID', 0), /the message has no field "ID"; it has id, note, raw/],
    [() => group.getFieldRepetitionCount(7), /has no field 7/],
    [() => type.getType('id').asGroupType(), /id is a primitive/],
    [() => type.getType('tags').asPrimitiveType(), /tags is a group/],
    [() => type.getType('note').getLogicalTypeAnnotation().getScale(), /STRING has no scale/],
  ])('refuses %s', (misuse, message) => {
    expect(misuse).toThrow(InvalidArgumentError)
    expect(misuse).toThrow(message)
  })

  test('has its type', () => {
    expect([type.getName(), type.getFieldCount(), type.getFieldName(1), type.getFieldIndex('raw')]).toEqual([
      'schema',
      7,
      'note',
      2,
    ])
    expect([type.containsField('id'), type.containsField('toString')]).toEqual([true, false])
    expect([type.getType(0).getId().intValue(), type.getType(1).getId()]).toEqual([4, null])
    expect(type.getType('raw').isRepetition(Repetition.REPEATED)).toBe(true)
    expect(type.getFields().map(field => field.getOriginalType())).toEqual([
      null,
      OriginalType.UTF8,
      null,
      'LIST',
      null,
      'DECIMAL',
      null,
    ])
    expect(type.getType('tags', 'list', 'element').asPrimitiveType().getPrimitiveTypeName()).toBe(
      PrimitiveTypeName.BINARY,
    )
    const price = type.getType('price').asPrimitiveType()
    const decimal = price.getLogicalTypeAnnotation()
    expect([price.getTypeLength(), decimal.type, decimal.getPrecision(), decimal.getScale()]).toEqual([
      2,
      'DECIMAL',
      4,
      2,
    ])
    expect(String(price)).toBe('required fixed_len_byte_array(2) price (DECIMAL(4,2))')
    expect(String(type.getType('tags'))).toBe(
      'optional group tags (LIST) {\n  repeated group list {\n    optional binary element (STRING);\n  }\n}',
    )
    expect(String(type)).toMatch(/^message schema \{\n {2}required int64 id = 4;\n.*\n\}\n$/s)
  })
})

// From the Java specification of Double.toString, Float.toString and their constants.
test.each([
  [w.DOUBLE, [1, -0, 100, 0.001, 0.0001, 9_999_999, 1e7], '1.0 -0.0 100.0 0.001 1.0E-4 9999999.0 1.0E7'],
  [w.DOUBLE, [5e-324, Number.MAX_VALUE, Number.NaN, -1 / 0], '4.9E-324 1.7976931348623157E308 NaN -Infinity'],
  [w.FLOAT, [0.1, -19.99, 1e10, 2 ** -149, 3.4028234663852886e38], '0.1 -19.99 1.0E10 1.4E-45 3.4028235E38'],
])('floats print as in Java (%#)', async (type, values, text) => {
  const groups = await readGroups(
    fileOf(
      [w.required('x', type)],
      values.map(x => ({ x })),
    ),
  )
  expect(groups.map(group => group.getValueToString(0, 0)).join(' ')).toBe(text)
})

test('a Binary compares by unsigned bytes, and copies where Java does', () => {
  const bytes = Int8Array.of(0, 97, -1)
  const [shared, copied] = [Binary.fromConstantByteArray(bytes, 1, 2), Binary.fromReusedByteArray(bytes, 1, 2)]
  expect(Math.sign(shared.compareTo(Binary.fromString('az')))).toBe(1)
  expect(Math.sign(shared.slice(0, 1).compareTo(shared))).toBe(-1)
  bytes[2] = 98
  shared.getBytes().fill(0)
  expect([shared.toStringUsingUTF8(), String(copied)]).toEqual(['ab', 'Binary{2 constant bytes, [97, -1]}'])
  expect([shared.equals(Binary.fromString('ab')), shared.equals('ab')]).toEqual([true, false])
  expect(String(Binary.fromString('ab'))).toBe('Binary{"ab"}')
  expect(() => shared.slice(1, 2)).toThrow(/bytes 1 to 3 lie past the 2 given/)
  expect(() => Binary.fromString('\ud800')).toThrow(InvalidArgumentError)
})
