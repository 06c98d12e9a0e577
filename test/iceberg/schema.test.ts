import { describe, expect, it } from 'vitest'
import { Schema, type StructType } from '../../src/iceberg/index.js'
import { parquetSchemaOf } from '../../src/iceberg/schema/parquet-schema.js'
import { InvalidArgumentError, LimitExceededError } from '../../src/index.js'
import {
  exactJson,
  field,
  type IcebergField,
  type IcebergType,
  listType,
  mapType,
  structType,
} from '../support/iceberg/index.js'

const schemaOf = (...fields: IcebergField[]): Schema => new Schema(structType(...fields) as StructType, 0)
const namesIn = ({ flat }: Schema): string[] => flat.map(({ name }) => name)

const root = structType(
  field(1, 'id', 'long', { required: true }),
  field(
    2,
    'home',
    structType(field(5, 'town', 'string'), field(6, 'pin', structType(field(7, 'x', 'int'), field(8, 'y', 'int')))),
  ),
  field(3, 'pets', listType(9, structType(field(10, 'kind', 'string'), field(11, 'age', 'int')))),
  field(4, 'scores', mapType(20, 'string', 12, structType(field(13, 'best', 'int'), field(14, 'last', 'int')))),
) as StructType
const schema = new Schema(root, 3, [1])

describe('finding fields', () => {
  it('lists them depth first, with their places', () => {
    expect(schema.flat.slice(5, 9).map(({ name, parent, childPos }) => [name, parent, childPos])).toEqual([
      ['home.pin.y', 3, 1],
      ['pets', -1, 2],
      ['pets.element', 6, -1],
      ['pets.element.kind', 7, 0],
    ])
    expect(schema.columns.map(({ id }) => id)).toEqual([1, 2, 3, 4])
    expect(schema.highestFieldId).toBe(20)
    expect(schema.findField(20)).toMatchObject({ name: 'scores.key', type: 'string', required: true })
  })

  it('gives -1 or throws for an absent one', () => {
    expect([schema.findIndex(99), schema.findNameIndex('town'), schema.hasField(99), schema.hasName('x')]).toEqual([
      -1,
      -1,
      false,
      false,
    ])
    for (const method of [
      'findField',
      'nameOf',
      'topAncestorId',
      'isTopLevel',
      'inStructOnly',
      'structPath',
      'columnType',
    ] as const)
      expect(() => schema[method](99)).toThrow(/no field with the id 99/)
    expect(() => schema.findByName('home.twon')).toThrow(/the nearest is home.town/)
  })

  it('matches case first, and refuses to guess between two', () => {
    const cased = schemaOf(field(1, 'ab', 'int'), field(2, 'AB', 'int'), field(3, 'Cd', 'int'))
    expect(['ab', 'AB', 'Ab', 'cD'].map(name => cased.findNameIndex(name))).toEqual([0, 1, -1, 2])
    expect(() => cased.findByName('Ab')).toThrow(/ambiguous: it could be ab or AB/)
  })

  it('tells a name with a dot from a nested field by quotes', () => {
    const dotted = schemaOf(
      field(1, 'a.b', 'int'),
      field(2, 'a', structType(field(3, 'b', 'int'))),
      field(4, 'c.d', 'int'),
    )
    expect(['a.b', '"a.b"', 'C.D'].map(name => dotted.findByName(name).id)).toEqual([3, 1, 4])
    expect(dotted.select([1]).flat).toHaveLength(1)
  })

  it('follows the way up', () => {
    expect([schema.topAncestorId(8), schema.isTopLevel(2), schema.isTopLevel(5)]).toEqual([2, true, false])
    expect([3, 8, 9, 13].map(id => schema.inStructOnly(id))).toEqual([true, true, false, false])
    expect([schema.structPath(2), schema.structPath(8)]).toEqual([[], [1, 1]])
    expect(() => schema.structPath(13)).toThrow(/lies in the map scores/)
    expect(namesIn(schema.columnType(6))).toEqual(['pin', 'pin.x', 'pin.y'])
  })
})

it.each([
  [
    [8, 'ID'],
    ['id', 'home', 'home.pin', 'home.pin.y'],
  ],
  [
    [7, 6],
    ['home', 'home.pin', 'home.pin.x', 'home.pin.y'],
  ],
  [['pets.element.age'], ['pets', 'pets.element', 'pets.element.age']],
  [[14], ['scores', 'scores.key', 'scores.value', 'scores.value.last']],
  [[], []],
])('selects %j', (ids, names) => {
  expect(namesIn(schema.select(ids))).toEqual(names)
})

it('keeps the identifier only where all of it is selected', () => {
  expect([schema.select([1]).identifierFieldIds, schema.select([2]).identifierFieldIds]).toEqual([[1], []])
  expect(() => schema.select([99])).toThrow(InvalidArgumentError)
})

describe('JSON', () => {
  it('round-trips', () => {
    expect(schema.toJSON()).toEqual({ ...root, 'schema-id': 3, 'identifier-field-ids': [1] })
    expect(Schema.parse(`\uFEFF${JSON.stringify(schema)}`)).toEqual(schema)
  })

  it('keeps every digit of a default, at any depth', () => {
    const big = 2n ** 63n - 1n
    const defaults: [IcebergType, unknown][] = [
      ['long', -big],
      ['long', 7],
      ['string', String(big)],
      [listType(20, 'long'), [big]],
      [mapType(21, 'long', 22, 'string'), { keys: [big], values: ['1'] }],
      [structType(field(23, 'n', 'long')), { 23: big }],
    ]
    const fields = defaults.map(([type, value], i) => field(i + 1, `c${i}`, type, { 'initial-default': value }))
    const parsed = Schema.parse(exactJson(structType(...fields)))
    for (const copy of [parsed, Schema.fromJSON(parsed.toJSON()), Schema.parse(JSON.stringify(parsed))])
      expect(copy.columns.map(({ initialDefault }) => initialDefault)).toEqual(defaults.map(([, value]) => value))
  })

  it('is not changed through the value that it was made from', () => {
    const fields = [field(1, 'a', 'int')]
    const made = Schema.fromJSON({ type: 'struct', fields })
    fields.push(field(2, 'b', 'int'))
    expect(made.toJSON().fields).toHaveLength(1)
    expect([made, made.flat, made.flat[0], made.root.fields].every(Object.isFrozen)).toBe(true)
  })

  it.each([
    [[field(1, 'a', listType(1, 'int'))], /a and a.element both have the field id 1/],
    [[field(1, 'a', 'int'), field(2, 'a', 'int')], /two fields are named a/],
    [[field(1, 'a', 'decimal(38,999999999)')], /fields\[0\].type must be .* a scale from 0/],
    [[field(1, 'a', 'decimal(39,0)')], /fields\[0\].type must be decimal\(P, S\)/],
    [[field(1, 'a', 'fixed[]')], /must be fixed\[L\]/],
    [[field(1, 'a', 'list')], /must be an object, for a list/],
    [[{ id: 1, name: 'a', type: 'int' }], /fields\[0\].required is missing/],
    [[{ id: '1', name: 'a', required: true, type: 'int' }], /id must be a whole number/],
    [[null], /fields\[0\] must be an object/],
  ])('refuses %j', (fields, message) => {
    expect(() => Schema.fromJSON({ type: 'struct', fields })).toThrow(message)
  })

  it('refuses what is no schema', () => {
    expect(() => Schema.parse('{')).toThrow(/not valid JSON/)
    expect(() => Schema.fromJSON(listType(1, 'int'))).toThrow(/must be a struct/)
    expect(() => new Schema(root, 0, [99])).toThrow(/identifier field id 99/)
    let deep: IcebergType = 'int'
    for (let id = 2; id < 10_000; id++) deep = listType(id, deep)
    expect(() => schemaOf(field(1, 'a', deep))).toThrow(LimitExceededError)
  })
})

describe('the Parquet form', () => {
  it.each([
    ['decimal( 9 , 2 )', { type: 'INT32', logicalType: { precision: 9, scale: 2 } }],
    ['decimal(18,0)', { type: 'INT64' }],
    ['decimal(38,0)', { typeLength: 16 }],
    ['fixed[3]', { typeLength: 3 }],
    ['timestamptz_ns', { logicalType: { unit: 'NANOS', isAdjustedToUTC: true } }],
    ['geography(srid:4326, karney)', { logicalType: { type: 'GEOGRAPHY', crs: 'srid:4326', algorithm: 'KARNEY' } }],
    ['variant', { numChildren: 2, logicalType: { type: 'VARIANT' } }],
    ['unknown', { repetitionType: 'OPTIONAL', logicalType: { type: 'NULL' } }],
    ['quaternion(4)', { repetitionType: 'OPTIONAL', logicalType: { type: 'NULL' } }],
    [{ type: 'tensor', shape: [2] }, { logicalType: { type: 'NULL' } }],
  ])('of %j', (type, element) => {
    const { root } = parquetSchemaOf(schemaOf(field(7, 'a', type as IcebergType, { required: true })))
    expect(root.children[0].element).toMatchObject({ fieldId: 7, ...element })
  })

  it('has an id on every field', () => {
    const ids = parquetSchemaOf(schema)
      .toSchemaElements()
      .flatMap(({ fieldId }) => fieldId ?? [])
    expect(ids).toEqual(schema.flat.map(({ id }) => id))
  })
})
