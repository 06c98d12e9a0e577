import { describe, expect, test } from 'vitest'
import { CorruptFileError, open } from '../../src/index.js'
import { expectFailure } from '../support/reading.js'
import { fixed, group, required, writeParquet } from '../support/writer/index.js'
import type { SchemaElement } from '../support/writer/parquet-thrift.js'

/** Element 1 is the group `s`, and element 2 its leaf `x`. */
function fileWith(index: number, damage: SchemaElement): Uint8Array {
  return writeParquet([required('s', group(required('x', fixed(2))))], [{ s: { x: Uint8Array.of(1, 2) } }], {
    editFooter: footer => Object.assign(footer.schema[index], damage),
  })
}

describe.each([
  ['a nameless group', 1, { name: undefined }, { name: null, numChildren: 1 }, /no name/],
  ['a nameless leaf', 2, { name: undefined }, { name: null, typeLength: 2 }, /no name/],
  ['fixed bytes without a length', 2, { type_length: undefined }, { name: 'x', typeLength: undefined }, /s\.x.*length/],
])('a footer with %s', (_, index, damage, shown, message) => {
  test('opens, and shows the element as it is stored', async () => {
    const dataset = await open(fileWith(index, damage))
    expect((await dataset.metadata()).schema[index]).toMatchObject(shown)
    expect(dataset.schema.toSchemaElements()[index]).toMatchObject(shown)
  })

  test('cannot give that column', async () => {
    const dataset = await open(fileWith(index, damage))
    await expectFailure(dataset.scan().toArray(), CorruptFileError, message)
  })
})

test('a nameless root harms no column', async () => {
  const dataset = await open(fileWith(0, { name: undefined }))
  expect(await dataset.scan().toArray()).toEqual([{ s: { x: Uint8Array.of(1, 2) } }])
})

test.each([-1, 0, 2])('a wrong child count of %i is a damaged file, not a wrong argument', async count => {
  await expectFailure(open(fileWith(1, { num_children: count })), CorruptFileError, /child/)
})
