// A test may come down to a constant by its column's type in the first file. That type must then hold in the others.

import { expect, it } from 'vitest'
import { open, SchemaIncompatibleError } from '../../src/index.js'
import { expectFailure } from '../support/reading.js'
import { filtered } from '../support/scanning.js'
import * as w from '../support/writer/index.js'
import { treeMaker } from './trees.js'

const tree = treeMaker()
const fileWith = (type: w.Field['type'], id: number, x: unknown): Uint8Array =>
  w.writeParquet([w.required('id', w.INT32), w.optional('x', type)], [{ id, x }])

it.each(['x = 2.5', 'x = 2.5 or id = 1', 'x != 2.5'])('checks the column of %s', async filter => {
  const dataset = await open([fileWith(w.INT64, 1, 2n), fileWith(w.DOUBLE, 2, 2.5)])
  await expectFailure(dataset.scan().select('id').where(filter).toArray(), SchemaIncompatibleError, /column x/)
})

it('still opens no file that partition values rule out', async () => {
  const dataset = await open(tree({ 'k=1/part': fileWith(w.INT64, 1, 2n), 'k=2/part': fileWith(w.DOUBLE, 2, 2.5) }))
  expect(await filtered(dataset, 'k = 1 and x = 2.5')).toMatchObject({ result: [], filesRead: 1 })
  expect(await filtered(dataset, 'k = 1.5')).toMatchObject({ result: [], filesRead: 0 })
})
