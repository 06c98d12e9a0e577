import { describe, expect, test } from 'vitest'
import { InvalidArgumentError, SchemaElement } from '../../src/index.js'

const ABSENT = {
  name: null,
  type: undefined,
  typeLength: undefined,
  repetitionType: undefined,
  numChildren: undefined,
  convertedType: undefined,
  scale: undefined,
  precision: undefined,
  fieldId: undefined,
  logicalType: undefined,
}

const fieldsOf = (element: SchemaElement): object => ({ ...element })

describe('the constructor', () => {
  test('keeps every field', () => {
    const fields = {
      name: 'price',
      type: 'FIXED_LEN_BYTE_ARRAY',
      typeLength: 9,
      repetitionType: 'OPTIONAL',
      numChildren: 0,
      convertedType: 'DECIMAL',
      scale: 0,
      precision: 20,
      fieldId: 0,
      logicalType: { type: 'DECIMAL', precision: 20, scale: 0 },
    } as const
    expect(fieldsOf(new SchemaElement(fields))).toStrictEqual(fields)
  })

  test('invents no repetition, nor any other field', () => {
    expect(fieldsOf(new SchemaElement({}))).toStrictEqual(ABSENT)
    expect(fieldsOf(new SchemaElement({ name: 'a', type: 'INT32' }))).toStrictEqual({
      ...ABSENT,
      name: 'a',
      type: 'INT32',
    })
  })

  test('takes null for absent', () => {
    const nulls = Object.fromEntries(Object.keys(ABSENT).map(key => [key, null]))
    expect(fieldsOf(new SchemaElement(nulls))).toStrictEqual(ABSENT)
  })

  test('keeps a maximum bit length on a type that is not fixed-length', () => {
    expect(new SchemaElement({ name: 'tag', type: 'INT32', typeLength: 3 }).typeLength).toBe(3)
  })

  test('gives an element that cannot be changed', () => {
    expect(() => Object.assign(new SchemaElement({ name: 'a' }), { name: 'b' })).toThrow(TypeError)
  })
})

test.each([
  [{}, true],
  [{ numChildren: 2 }, true],
  [{ logicalType: { type: 'STRING' } }, true],
  [{ type: 'BOOLEAN' }, false],
  [{ type: 'INT32', numChildren: 2 }, false],
] as const)('only the lack of a physical type makes a group: %j', (fields, isGroup) => {
  const element = new SchemaElement(fields)
  expect([element.isGroup(), element.isPrimitive()]).toEqual([isGroup, !isGroup])
})

describe('the factories', () => {
  test('root has no repetition', () => {
    expect(fieldsOf(SchemaElement.root('m', 0))).toStrictEqual({ ...ABSENT, name: 'm', numChildren: 0 })
  })

  test('group takes an optional logical type', () => {
    const plain = { ...ABSENT, name: 'g', repetitionType: 'OPTIONAL', numChildren: 1 }
    expect(fieldsOf(SchemaElement.group('g', 'OPTIONAL', 1))).toStrictEqual(plain)
    expect(fieldsOf(SchemaElement.group('g', 'OPTIONAL', 1, { type: 'LIST' }))).toStrictEqual({
      ...plain,
      logicalType: { type: 'LIST' },
    })
  })

  test('primitive takes an optional logical type', () => {
    const plain = { ...ABSENT, name: 'p', type: 'INT32', repetitionType: 'REPEATED' }
    expect(fieldsOf(SchemaElement.primitive('p', 'INT32', 'REPEATED'))).toStrictEqual(plain)
    expect(fieldsOf(SchemaElement.primitive('p', 'INT32', 'REPEATED', { type: 'DATE' }))).toStrictEqual({
      ...plain,
      logicalType: { type: 'DATE' },
    })
  })

  test('fixedLengthPrimitive takes any length from 1, and an optional logical type', () => {
    const plain = { ...ABSENT, name: 'f', type: 'FIXED_LEN_BYTE_ARRAY', repetitionType: 'REQUIRED' }
    expect(fieldsOf(SchemaElement.fixedLengthPrimitive('f', 1, 'REQUIRED'))).toStrictEqual({ ...plain, typeLength: 1 })
    expect(fieldsOf(SchemaElement.fixedLengthPrimitive('f', 16, 'REQUIRED', { type: 'UUID' }))).toStrictEqual({
      ...plain,
      typeLength: 16,
      logicalType: { type: 'UUID' },
    })
  })

  test('a null name passes through', () => {
    const elements = [
      SchemaElement.root(null, 1),
      SchemaElement.group(null, 'REQUIRED', 1),
      SchemaElement.primitive(null, 'INT64', 'REQUIRED'),
      SchemaElement.fixedLengthPrimitive(null, 4, 'REQUIRED'),
    ]
    expect(elements.map(element => element.name)).toEqual([null, null, null, null])
  })

  test.each<[string, () => unknown, RegExp]>([
    ['a null repetition on a group', () => SchemaElement.group('x', null as never, 1), /repetition of x/],
    ['a null repetition on a primitive', () => SchemaElement.primitive('x', 'INT32', null as never), /repetition of x/],
    [
      'a null repetition on fixed bytes',
      () => SchemaElement.fixedLengthPrimitive('x', 4, null as never),
      /repetition of x/,
    ],
    ['a misspelt repetition', () => SchemaElement.primitive('x', 'INT32', 'required' as never), /"REQUIRED"/],
    ['a null type', () => SchemaElement.primitive('x', null as never, 'REQUIRED'), /type of x/],
    ['an unknown type', () => SchemaElement.primitive('x', 'STRING' as never, 'REQUIRED'), /"BYTE_ARRAY"/],
    [
      'fixed bytes without a length',
      () => SchemaElement.primitive('x', 'FIXED_LEN_BYTE_ARRAY' as never, 'REQUIRED'),
      /fixedLengthPrimitive/,
    ],
    ['a negative child count on the root', () => SchemaElement.root('x', -1), /child count/],
    ['a negative child count on a group', () => SchemaElement.group('x', 'REQUIRED', -1), /child count/],
    ['a fractional child count', () => SchemaElement.group('x', 'REQUIRED', 1.5), /child count/],
    ['a length of 0', () => SchemaElement.fixedLengthPrimitive('x', 0, 'REQUIRED'), /length of x/],
    ['a negative length', () => SchemaElement.fixedLengthPrimitive('x', -4, 'REQUIRED'), /length of x/],
    ['a length of NaN', () => SchemaElement.fixedLengthPrimitive('x', Number.NaN, 'REQUIRED'), /length of x/],
  ])('refuse %s', (_, make, message) => {
    expect(make).toThrow(InvalidArgumentError)
    expect(make).toThrow(message)
  })
})
