import { join } from 'node:path'
import { expect, it } from 'vitest'
import { openTable, type TableScanOptions } from '../../src/iceberg/index.js'
import { InvalidArgumentError, Timestamp } from '../../src/index.js'
import { field } from '../support/iceberg/index.js'
import { tempFolder } from '../support/temp-folder.js'
import { idsOf, idTable } from './small-tables.js'

const temp = tempFolder()
const noon = (day: number): number => Date.UTC(2024, 0, day, 12)

// Two commits, one on a branch, a rollback, and then a rename.
const source = idTable([])
const first = source.commit({ add: [source.dataFile([{ id: 1 }])], timestampMs: noon(1) })
const second = source.commit({ add: [source.dataFile([{ id: 2 }])], timestampMs: noon(2) })
source.commit({ add: [source.dataFile([{ id: 3 }])], timestampMs: noon(3), branch: 'audit' })
source.tag('launch', second)
source.branch('main', first, noon(4))
source.setSchema([field(1, 'key', 'long')])
const table = await openTable(source.writeTo(join(temp.path, 'trips')))

it.each<[TableScanOptions, string, number[]]>([
  [{}, 'key', [1]],
  [{ ref: 'main' }, 'key', [1]],
  [{ ref: 'audit' }, 'key', [1, 2, 3]],
  [{ ref: 'launch' }, 'id', [1, 2]],
  [{ snapshot: first.id }, 'id', [1]],
  [{ snapshot: String(second.id), batchSize: 1 }, 'id', [1, 2]],
  [{ asOf: '2024-01-02T11:59:59.999999999Z' }, 'id', [1]],
  [{ asOf: '2024-01-02 12:00' }, 'id', [1, 2]],
  [{ asOf: '2024-01-02T12:59:00+01:00' }, 'id', [1]],
  [{ asOf: new Date(noon(3)) }, 'id', [1, 2]],
  [{ asOf: noon(3) }, 'id', [1, 2]],
  [{ asOf: new Timestamp(noon(4) / 1000) }, 'id', [1]],
])('with %o reads the column %s as %j', async (options, name, ids) => {
  const scan = table.scan(options)
  expect(scan.schema.leaves.map(leaf => leaf.name)).toEqual([name])
  expect(await idsOf(scan)).toEqual(ids)
})

it.each<[unknown, RegExp]>([
  [{ snapshot: first.id - 1n }, /trips: the table has no snapshot 4611686018427387904/],
  [{ snapshot: 5 }, /as a bigint or as digits/],
  [{ ref: 'constructor' }, /no branch or tag "constructor"; it has main, audit, launch/],
  [{ ref: null }, /the ref must be/],
  [{ asOf: '2024-01-01' }, /no snapshot as of .*starts at 2024-01-01T12:00:00.000Z/],
  [{ asOf: 'yesterday' }, /ISO 8601/],
  [{ asOf: new Date(Number.NaN) }, /a valid Date/],
  [{ ref: 'main', asOf: new Date() }, /at most one/],
  [{ snapshotId: 1n }, /has no "snapshotId"; it takes .*snapshot, ref, asOf/],
  [null, /must be an object/],
])('refuses %o', (options, message) => {
  expect(() => table.scan(options as TableScanOptions)).toThrow(InvalidArgumentError)
  expect(() => table.scan(options as TableScanOptions)).toThrow(message)
})

it('does not pass over a snapshot of the history that has expired', async () => {
  source.snapshots.splice(1, 1)
  const expired = await openTable(source.writeTo(join(temp.path, 'expired')))
  expect(() => expired.scan({ asOf: new Date(noon(3)) })).toThrow(/which was current at .*may have expired/)
})
