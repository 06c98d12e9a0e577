import * as arrow from 'apache-arrow'
import { expect, test } from 'vitest'
import { open } from '../../src/index.js'
import { describeType, type Field, isSameType } from '../../src/schema/field.js'
import { storedFields } from '../../src/schema/stored-field.js'
import { arrowSchemaText } from '../support/arrow-schema.js'
import * as w from '../support/writer/index.js'

const field = (name: string, type: arrow.DataType) => new arrow.Field(name, type, true)
const leafTypes = (fields: readonly Field[]): string[] =>
  fields.flatMap(({ type, children }) => (children.length > 0 ? leafTypes(children) : describeType(type)))

async function typesOf(schema: w.Field[], text: string): Promise<string[]> {
  const dataset = await open(w.writeParquet(schema, [{}], { keyValues: { 'ARROW:schema': text } }))
  return leafTypes(storedFields(dataset.schema))
}

test("a duration's unit is part of its type, at any depth", async () => {
  const schema = [
    w.optional('a', w.INT64),
    w.optional('b', w.listOf(w.optional('element', w.INT64))),
    w.optional('c', w.group(w.optional('d', w.INT64), w.optional('e', w.INT64))),
    w.optional('f', w.mapOf(w.required('key', w.STRING), w.optional('value', w.INT64))),
  ]
  const entries = new arrow.Struct([field('keys', new arrow.Utf8()), field('items', new arrow.DurationNanosecond())])
  const text = arrowSchemaText([
    field('a', new arrow.DurationSecond()),
    field('b', new arrow.List(field('item', new arrow.DurationMillisecond()))),
    field('c', new arrow.Struct([field('d', new arrow.DurationMicrosecond()), field('e', new arrow.Int64())])),
    field('f', new arrow.Map_(field('entries', entries) as never)),
  ])
  expect(await typesOf(schema, text)).toEqual([
    'duration(seconds)',
    'duration(millis)',
    'duration(micros)',
    'int64',
    'string',
    'duration(nanos)',
  ])
})

test('a duration is the same type as no integer, either way round', () => {
  const plain = { kind: 'integer', bits: 64, signed: true } as const
  const millis = { ...plain, duration: 'MILLIS' } as const
  expect([isSameType(plain, millis), isSameType(millis, plain), isSameType(millis, { ...millis })]).toEqual([
    false,
    false,
    true,
  ])
})

test('an ARROW:schema that describes other columns is ignored', async () => {
  const [a, b] = ['a', 'b'].map(name => field(name, new arrow.DurationSecond()))
  for (const fields of [[b], [a, b], []])
    expect(await typesOf([w.optional('a', w.INT64)], arrowSchemaText(fields))).toEqual(['int64'])
  expect(await typesOf([w.optional('a', w.INT32)], arrowSchemaText([a]))).toEqual(['int32'])
})

test('a damaged ARROW:schema never keeps a file from opening', async () => {
  const schema = [w.optional('a', w.INT64)]
  const bytes = Buffer.from(arrowSchemaText([field('a', new arrow.DurationSecond())]), 'base64')
  for (const text of ['not base64!', '', bytes.subarray(0, 40).toString('base64')])
    expect(await typesOf(schema, text)).toEqual(['int64'])
  for (const at of bytes.keys()) {
    const [type] = await typesOf(
      schema,
      Buffer.from(bytes)
        .fill(0x7f, at, at + 1)
        .toString('base64'),
    )
    expect(type).toMatch(/^(int64|duration\(\w+\))$/)
  }
})
