import { describe, expect, test } from 'vitest'
import { FileSchema, InvalidArgumentError, type LogicalType, SchemaElement } from '../../src/index.js'
import type { GroupBuilder } from '../../src/schema/file-schema.js'

const { group, primitive, fixedLengthPrimitive } = SchemaElement
const STRING = { type: 'STRING' } as const
const decimal = (precision: number, scale = 0): LogicalType => ({ type: 'DECIMAL', precision, scale })

type AddFields = (fields: GroupBuilder) => unknown

function build(addFields: AddFields): FileSchema {
  const builder = FileSchema.builder('m')
  addFields(builder)
  return builder.build()
}

const anInt = (fields: GroupBuilder): GroupBuilder => fields.primitive('n', 'INT32', 'REQUIRED')
const columnsOf = (addFields: AddFields): SchemaElement[] => build(addFields).toSchemaElements().slice(1)

test('counts children, and marks the root REQUIRED', () => {
  const schema = FileSchema.builder('trip')
    .primitive('id', 'INT64', 'REQUIRED')
    .struct('driver', 'OPTIONAL', driver =>
      driver.primitive('name', 'BYTE_ARRAY', 'OPTIONAL', STRING).struct('car', 'REQUIRED', anInt),
    )
    .fixedLengthPrimitive('token', 16, 'REQUIRED', { type: 'UUID' })
    .build()
  expect(schema.toSchemaElements()).toEqual([
    group('trip', 'REQUIRED', 3),
    primitive('id', 'INT64', 'REQUIRED'),
    group('driver', 'OPTIONAL', 2),
    primitive('name', 'BYTE_ARRAY', 'OPTIONAL', STRING),
    group('car', 'REQUIRED', 1),
    primitive('n', 'INT32', 'REQUIRED'),
    fixedLengthPrimitive('token', 16, 'REQUIRED', { type: 'UUID' }),
  ])
})

test('a list has the three standard levels and names', () => {
  expect(columnsOf(fields => fields.list('scores', 'OPTIONAL', anInt))).toEqual([
    group('scores', 'OPTIONAL', 1, { type: 'LIST' }),
    group('list', 'REPEATED', 1),
    primitive('element', 'INT32', 'REQUIRED'),
  ])
})

test('a map has the three standard levels and names', () => {
  expect(
    columnsOf(fields => fields.map('ages', 'REQUIRED', entry => anInt(entry).primitive('v', 'DOUBLE', 'OPTIONAL'))),
  ).toEqual([
    group('ages', 'REQUIRED', 1, { type: 'MAP' }),
    group('key_value', 'REPEATED', 2),
    primitive('key', 'INT32', 'REQUIRED'),
    primitive('value', 'DOUBLE', 'OPTIONAL'),
  ])
})

test('containers nest', () => {
  const { leaves } = build(fields =>
    fields.map('m', 'OPTIONAL', entry =>
      anInt(entry).list('v', 'OPTIONAL', list => list.struct('e', 'OPTIONAL', anInt)),
    ),
  )
  expect(leaves.map(leaf => [leaf.path.join('.'), leaf.maxRepetitionLevel, leaf.maxDefinitionLevel])).toEqual([
    ['m.key_value.key', 1, 2],
    ['m.key_value.value.list.element.n', 2, 5],
  ])
})

test('add keeps field ids and legacy annotations, and corrects a child count', () => {
  const text = new SchemaElement({
    name: 't',
    type: 'BYTE_ARRAY',
    repetitionType: 'OPTIONAL',
    convertedType: 'UTF8',
    fieldId: 2,
  })
  const parent = new SchemaElement({ name: 'g', repetitionType: 'REQUIRED', numChildren: 9, fieldId: 1 })
  expect(columnsOf(fields => fields.add(parent, children => children.add(text)))).toEqual([
    new SchemaElement({ ...parent, numChildren: 1 }),
    text,
  ])
})

test('a built schema does not change as its builder goes on', () => {
  const builder = FileSchema.builder('m').primitive('a', 'INT32', 'REQUIRED')
  const first = builder.build()
  const second = builder.primitive('b', 'INT32', 'REQUIRED').build()
  expect([first.leaves.length, second.leaves.length]).toEqual([1, 2])
})

test.each([
  [9, primitive('d', 'INT32', 'REQUIRED')],
  [18, primitive('d', 'INT64', 'REQUIRED')],
  [2, fixedLengthPrimitive('d', 1, 'REQUIRED')],
  [11, fixedLengthPrimitive('d', 5, 'REQUIRED')],
  [38, fixedLengthPrimitive('d', 16, 'REQUIRED')],
  [76, fixedLengthPrimitive('d', 32, 'REQUIRED')],
])('a decimal may fill a type that holds %i digits, and no more', (digits, element) => {
  const withPrecision = (precision: number): FileSchema =>
    build(fields => fields.add(new SchemaElement({ ...element, logicalType: decimal(precision) })))
  expect(withPrecision(digits).leaves[0].logicalType).toEqual(decimal(digits))
  expect(() => withPrecision(digits + 1)).toThrow(InvalidArgumentError)
})

describe('refuses', () => {
  const raw = (fields: Partial<SchemaElement>): SchemaElement =>
    new SchemaElement({ name: 'x', type: 'INT32', repetitionType: 'REQUIRED', ...fields })
  const only =
    (fields: Partial<SchemaElement>): AddFields =>
    parent =>
      parent.add(raw(fields))

  test.each<[string, AddFields, RegExp]>([
    ['no columns', () => {}, /at least one field/],
    ['an empty struct', f => f.struct('s', 'OPTIONAL', () => {}), /column s: .*at least one field/],
    ['a struct without a function', f => f.struct('s', 'OPTIONAL', undefined as never), /fields of s/],
    ['a name used twice', f => anInt(anInt(f)), /two fields are named n/],
    ['a name used twice in a struct', f => f.struct('s', 'REQUIRED', s => anInt(anInt(s))), /column s: two fields/],
    ['a nameless element', only({ name: null }), /no name/],
    ['a nameless group', f => f.struct(null as never, 'REQUIRED', anInt), /no name/],
    ['fixed bytes without a length', only({ type: 'FIXED_LEN_BYTE_ARRAY' }), /column x: .*no length/],
    ['fixed bytes of length 0', only({ type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 0 }), /length/],
    ['fixed bytes of a fractional length', only({ type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 1.5 }), /length/],
    ['a missing repetition', only({ repetitionType: undefined }), /no repetition/],
    [
      'a field id used twice',
      f => f.add(raw({ fieldId: 4 })).struct('s', 'REQUIRED', only({ fieldId: 4 })),
      /column s\.x: field id 4/,
    ],
    ['a field id that is no integer', only({ fieldId: 1.5 }), /field id/],
    ['text on an integer', only({ logicalType: STRING }), /STRING.*INT32/],
    ['legacy text on an integer', only({ convertedType: 'UTF8' }), /cannot annotate INT32/],
    ['an unknown logical type', only({ logicalType: { type: 'MONEY' } as never }), /MONEY/],
    ['a short UUID', f => f.fixedLengthPrimitive('x', 15, 'REQUIRED', { type: 'UUID' }), /UUID.*15/],
    ['microseconds in 32 bits', only({ logicalType: { type: 'TIME', unit: 'MICROS', isAdjustedToUTC: true } }), /TIME/],
    [
      'a 64-bit integer in 32 bits',
      only({ logicalType: { type: 'INTEGER', bitWidth: 64, isSigned: true } }),
      /INTEGER/,
    ],
    ['a scale above the precision', only({ logicalType: decimal(4, 5) }), /scale/],
    ['a negative scale', only({ logicalType: decimal(4, -1) }), /scale/],
    ['a precision of 0', only({ logicalType: decimal(0) }), /precision/],
    ['a list without an element', f => f.list('l', 'OPTIONAL', () => {}), /list l .*0 fields/],
    ['a list with two elements', f => f.list('l', 'OPTIONAL', l => anInt(anInt(l))), /list l .*2 fields/],
    ['a repeated list', f => f.list('l', 'REPEATED', anInt), /LIST cannot be REPEATED/],
    ['a repeated element', f => f.list('l', 'OPTIONAL', only({ repetitionType: 'REPEATED' })), /REPEATED/],
    [
      'a two-level list',
      f => f.add(group('l', 'OPTIONAL', 1, { type: 'LIST' }), only({ repetitionType: 'REPEATED' })),
      /REPEATED group/,
    ],
    ['a map without a value', f => f.map('m', 'OPTIONAL', anInt), /key and value/],
    [
      'an optional map key',
      f => f.map('m', 'OPTIONAL', m => anInt(m.primitive('k', 'INT32', 'OPTIONAL'))),
      /key must be REQUIRED/,
    ],
    ['children under a primitive', f => f.add(raw({}), anInt), /both a type and children/],
    ['what is not an element', f => f.add('x' as never), /SchemaElement/],
  ])('%s', (_, addFields, message) => {
    expect(() => build(addFields)).toThrow(InvalidArgumentError)
    expect(() => build(addFields)).toThrow(message)
  })

  test('a nameless root', () => {
    const builder = FileSchema.builder(null as never).primitive('a', 'INT32', 'REQUIRED')
    expect(() => builder.build()).toThrow(InvalidArgumentError)
  })
})
