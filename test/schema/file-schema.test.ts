import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import {
  type ConvertedType,
  FileSchema,
  InvalidArgumentError,
  LimitExceededError,
  type LogicalType,
  type PhysicalType,
  type Repetition,
  SchemaElement,
} from '../../src/index.js'

const { root, group, primitive } = SchemaElement
const leaf = (name: string, repetition: Repetition = 'REQUIRED'): SchemaElement => primitive(name, 'INT64', repetition)

const levelsOf = (schema: FileSchema): unknown[] =>
  schema.leaves.map(node => [node.path.join('.'), node.maxRepetitionLevel, node.maxDefinitionLevel])

describe('the tree', () => {
  test("has the paths and levels of the Dremel paper's Document", () => {
    const schema = FileSchema.fromSchemaElements([
      root('Document', 3),
      leaf('DocId'),
      group('Links', 'OPTIONAL', 2),
      leaf('Backward', 'REPEATED'),
      leaf('Forward', 'REPEATED'),
      group('Name', 'REPEATED', 2),
      group('Language', 'REPEATED', 2),
      leaf('Code'),
      leaf('Country', 'OPTIONAL'),
      leaf('Url', 'OPTIONAL'),
    ])
    expect(schema.name).toBe('Document')
    expect(schema.root.children.map(node => node.name)).toEqual(['DocId', 'Links', 'Name'])
    expect(levelsOf(schema)).toEqual([
      ['DocId', 0, 0],
      ['Links.Backward', 1, 2],
      ['Links.Forward', 1, 2],
      ['Name.Language.Code', 2, 2],
      ['Name.Language.Country', 2, 3],
      ['Name.Url', 1, 2],
    ])
  })

  test('counts the levels along any path', () => {
    const repetitions = fc.array(fc.constantFrom<Repetition>('REQUIRED', 'OPTIONAL', 'REPEATED'), {
      minLength: 1,
      maxLength: 40,
      size: 'max',
    })
    const property = fc.property(repetitions, path => {
      const nodes = path.map((repetition, i) =>
        i < path.length - 1 ? group('n', repetition, 1) : leaf('n', repetition),
      )
      expect(FileSchema.fromSchemaElements([root('m', 1), ...nodes]).leaves).toMatchObject([
        {
          path: path.map(() => 'n'),
          maxRepetitionLevel: path.filter(repetition => repetition === 'REPEATED').length,
          maxDefinitionLevel: path.filter(repetition => repetition !== 'REQUIRED').length,
        },
      ])
    })
    fc.assert(property, { seed: 1 })
  })

  test('takes a missing repetition as REQUIRED on the root and OPTIONAL elsewhere', () => {
    const schema = FileSchema.fromSchemaElements([
      root('m', 1),
      new SchemaElement({ name: 'g', numChildren: 1 }),
      new SchemaElement({ name: 'a', type: 'INT32' }),
    ])
    const nodes = [schema.root, schema.root.children[0], schema.leaves[0]]
    expect(nodes.map(node => node.repetition)).toEqual(['REQUIRED', 'OPTIONAL', 'OPTIONAL'])
    expect(levelsOf(schema)).toEqual([['g.a', 0, 2]])
  })

  test.each(['OPTIONAL', 'REPEATED'] as const)('gives a root marked %s no level', repetition => {
    expect(levelsOf(FileSchema.fromSchemaElements([group('m', repetition, 1), leaf('a')]))).toEqual([['a', 0, 0]])
  })

  test('keeps a dotted name as one part of a path', () => {
    const schema = FileSchema.fromSchemaElements([root('m', 1), group('a.b', 'REQUIRED', 1), leaf('c.d')])
    expect(schema.leaves[0].path).toEqual(['a.b', 'c.d'])
  })

  test('takes no empty group for a leaf', () => {
    expect(FileSchema.fromSchemaElements([root('m', 0)]).leaves).toEqual([])
    expect(levelsOf(FileSchema.fromSchemaElements([root('m', 2), group('g', 'OPTIONAL', 0), leaf('a')]))).toEqual([
      ['a', 0, 0],
    ])
  })
})

describe('the annotation in force', () => {
  const inForce = (fields: Partial<SchemaElement>): LogicalType | undefined =>
    FileSchema.fromSchemaElements([root('m', 1), new SchemaElement({ name: 'a', ...fields })]).leaves[0].logicalType

  test.each<[ConvertedType, PhysicalType, LogicalType]>([
    ['UTF8', 'BYTE_ARRAY', { type: 'STRING' }],
    ['ENUM', 'BYTE_ARRAY', { type: 'ENUM' }],
    ['JSON', 'BYTE_ARRAY', { type: 'JSON' }],
    ['BSON', 'BYTE_ARRAY', { type: 'BSON' }],
    ['DATE', 'INT32', { type: 'DATE' }],
    ['INT_8', 'INT32', { type: 'INTEGER', bitWidth: 8, isSigned: true }],
    ['UINT_16', 'INT32', { type: 'INTEGER', bitWidth: 16, isSigned: false }],
    ['UINT_64', 'INT64', { type: 'INTEGER', bitWidth: 64, isSigned: false }],
    ['TIME_MILLIS', 'INT32', { type: 'TIME', unit: 'MILLIS', isAdjustedToUTC: true }],
    ['TIME_MICROS', 'INT64', { type: 'TIME', unit: 'MICROS', isAdjustedToUTC: true }],
    ['TIMESTAMP_MILLIS', 'INT64', { type: 'TIMESTAMP', unit: 'MILLIS', isAdjustedToUTC: true }],
    ['TIMESTAMP_MICROS', 'INT64', { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: true }],
  ])('for the converted type %s is its logical equivalent', (convertedType, type, logicalType) => {
    expect(inForce({ type, convertedType })).toEqual(logicalType)
  })

  test("for a converted DECIMAL has the element's precision and scale", () => {
    expect(inForce({ type: 'INT32', convertedType: 'DECIMAL', precision: 7, scale: 2 })).toEqual({
      type: 'DECIMAL',
      precision: 7,
      scale: 2,
    })
  })

  test('is the logical type where the two disagree', () => {
    const logicalType = { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: false } as const
    expect(inForce({ type: 'INT64', convertedType: 'TIMESTAMP_MILLIS', logicalType })).toEqual(logicalType)
  })

  test('is none where it does not fit the physical type', () => {
    expect(inForce({ type: 'DOUBLE', logicalType: { type: 'DATE' } })).toBeUndefined()
  })
})

describe('toSchemaElements', () => {
  const elements = [
    root('m', 4),
    new SchemaElement({ name: 'legacy', type: 'INT32', convertedType: 'DECIMAL', precision: 5, scale: 1, fieldId: 7 }),
    new SchemaElement({ name: 'bits', type: 'INT32', typeLength: 3, repetitionType: 'REQUIRED' }),
    group('g', 'REPEATED', 1),
    primitive(null, 'FLOAT', 'OPTIONAL'),
    new SchemaElement({ name: 'lengthless', type: 'FIXED_LEN_BYTE_ARRAY' }),
  ]

  test('gives the list back with nothing filled in or lost', () => {
    expect(FileSchema.fromSchemaElements(elements).toSchemaElements()).toStrictEqual(elements)
  })

  test('is not affected by changes to either list', () => {
    const given = [...elements]
    const schema = FileSchema.fromSchemaElements(given)
    given.pop()
    schema.toSchemaElements().pop()
    expect(schema.toSchemaElements()).toEqual(elements)
  })
})

describe('fromSchemaElements refuses', () => {
  const under = (fields: object): unknown[] => [root('m', 1), new SchemaElement({ name: 'a', ...fields })]

  test.each<[string, unknown, RegExp]>([
    ['what is not a list', root('m', 0), /array/],
    ['an empty list', [], /no elements/],
    ['a primitive root', [leaf('a')], /root must be a group/],
    ['too few children of the root', [root('m', 2), leaf('a')], /1 of the 2 children of the root/],
    ['too few children of a group', [root('m', 1), group('g', 'OPTIONAL', 3), leaf('a')], /3 children of group g/],
    ['a huge child count', [root('m', 2 ** 31 - 1), leaf('a')], /2147483647 children/],
    ['elements left over', [root('m', 1), leaf('a'), leaf('b')], /leave out 1 /],
    ['a null element', [root('m', 1), null], /element 1/],
    ['a negative child count', under({ numChildren: -1 }), /child count/],
    ['a primitive with children', [...under({ type: 'INT32', numChildren: 1 }), leaf('b')], /both a type and children/],
    ['an unknown type', under({ type: 'INT128' }), /INT128/],
    ['an unknown repetition', under({ type: 'INT32', repetitionType: 'MAYBE' }), /MAYBE/],
    ['an unknown converted type', under({ type: 'INT32', convertedType: 'UTF16' }), /UTF16/],
    ['a name that is not text', under({ name: 5, type: 'INT32' }), /name of element 1/],
  ])('%s', (_, list, message) => {
    const build = (): FileSchema => FileSchema.fromSchemaElements(list as SchemaElement[])
    expect(build).toThrow(InvalidArgumentError)
    expect(build).toThrow(message)
  })

  test('nesting that would overflow the stack', () => {
    const groups = new Array<SchemaElement>(50_000).fill(group('g', 'REQUIRED', 1))
    expect(() => FileSchema.fromSchemaElements([root('m', 1), ...groups, leaf('a')])).toThrow(LimitExceededError)
  })
})
