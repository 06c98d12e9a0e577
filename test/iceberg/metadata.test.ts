import { gzipSync } from 'node:zlib'
import { expect, it } from 'vitest'
import { type IcebergTable, openTable } from '../../src/iceberg/index.js'
import { CorruptFileError, InvalidArgumentError, UnsupportedError } from '../../src/index.js'
import { exactJson, FIRST_COMMIT_MS, type MetadataJson } from '../support/iceberg/index.js'
import { expectFailure } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { idsOf, idTable, metadataText } from './small-tables.js'

const folder = tempFolder()
const opened = (content: string | Uint8Array): Promise<IcebergTable> =>
  openTable(folder.write('a.metadata.json', content))
const edited = (changes: MetadataJson): Promise<IcebergTable> =>
  opened(exactJson({ ...idTable([1]).metadata(), ...changes }))

it('shows snapshots, history and refs, with exact ids', async () => {
  const source = idTable([1, 2], { properties: { owner: 'me' } })
  const [first, second] = source.snapshots
  source.tag('__proto__', first)
  const table = await opened(metadataText(source))
  expect(table).toMatchObject({ formatVersion: 2, location: source.location, properties: { owner: 'me' } })
  expect(table.currentSnapshot).toEqual({
    id: 2n ** 62n + 2n,
    parentId: first.id,
    sequenceNumber: 2n,
    timestampMs: FIRST_COMMIT_MS + 1000,
    schemaId: 0,
    summary: { operation: 'append' },
  })
  expect(table.history.map(({ snapshotId }) => snapshotId)).toEqual([first.id, second.id])
  expect(Object.entries(table.refs)).toEqual([
    ['main', { type: 'branch', snapshotId: second.id }],
    ['__proto__', { type: 'tag', snapshotId: first.id }],
  ])
  const { snapshots, history, refs, partitionSpecs, properties, schemas } = table
  const parts = [
    snapshots,
    snapshots[0],
    snapshots[0].summary,
    history,
    history[0],
    refs,
    refs.main,
    partitionSpecs,
    properties,
    schemas,
  ]
  expect(parts.every(Object.isFrozen)).toBe(true)
})

it("reads version 1's single schema and spec", async () => {
  const absent = ['schemas', 'current-schema-id', 'partition-specs', 'refs', 'table-uuid', 'properties', 'snapshot-log']
  const table = await opened(
    exactJson({
      ...idTable([1], { formatVersion: 1 }).metadata(),
      ...Object.fromEntries(absent.map(key => [key, undefined])),
      'partition-spec': ['a', 'b'].map(name => ({ name, transform: 'bucket[2]', 'source-id': 1 })),
    }),
  )
  expect(table.schemas).toEqual([table.schema])
  expect(table.partitionSpecs[0].fields.map(({ fieldId }) => fieldId)).toEqual([1000, 1001])
  expect(table.refs.main.snapshotId).toBe(table.currentSnapshot?.id)
  expect(table.currentSnapshot?.sequenceNumber).toBe(0n)
})

it('gives a transform of several columns no source', async () => {
  const fields = [[1], [1, 2]].map((ids, i) => ({
    name: `p${i}`,
    transform: 'zorder',
    'field-id': 1000 + i,
    'source-ids': ids,
  }))
  const { partitionSpecs } = await edited({ 'partition-specs': [{ 'spec-id': 0, fields }] })
  expect(partitionSpecs[0].fields.map(({ sourceId }) => sourceId)).toEqual([1, undefined])
})

it.each([-1, null, undefined])('takes a current snapshot of %s for none', async id => {
  const table = await edited({ 'current-snapshot-id': id, refs: {} })
  expect(table.currentSnapshot).toBeUndefined()
  expect(await idsOf(table.scan())).toEqual([])
})

it('reads gzip under any name, a byte order mark and CRLF', async () => {
  const text = metadataText(idTable([1]))
  for (const content of [gzipSync(text), `\uFEFF${text.replaceAll('\n', '\r\n')}`])
    expect((await opened(content)).snapshots).toHaveLength(1)
})

it.each([
  [{ 'format-version': 4, location: undefined }, /a.metadata.json: Iceberg format version 4/],
  [{ properties: { 'encryption.key-id': 'k' } }, /encrypted/],
  [{ 'view-uuid': 'u' }, /view/],
])('does not support %j', (changes, message) => expectFailure(edited(changes), UnsupportedError, message))

it('refuses to scan an encrypted snapshot', async () => {
  const table = await edited({ snapshots: [{ ...idTable([1]).snapshots[0].json, 'key-id': 'k' }] })
  expect(() => table.scan()).toThrow(/snapshot \d+ is encrypted/)
})

it.each([
  [{ 'format-version': undefined }, /format-version is missing/],
  [{ 'current-schema-id': 9 }, /current-schema-id must be the id of one of the schemas/],
  [{ 'current-snapshot-id': 5, refs: {} }, /current snapshot 5 is not among/],
  [{ 'current-snapshot-id': 5 }, /the branch main is at/],
  [{ snapshots: [{ 'snapshot-id': 1.5 }] }, /snapshots\[0\].snapshot-id must be a whole number/],
  [{ snapshots: [{ 'snapshot-id': 1, 'timestamp-ms': 1 }] }, /manifest-list is missing/],
  [{ schemas: [{ fields: 3 }] }, /a.metadata.json: .*fields must be an array/],
])('calls %j corrupt', (changes, message) => expectFailure(edited(changes), CorruptFileError, message))

it('calls a cut file corrupt', async () => {
  const text = metadataText(idTable([1]))
  await expectFailure(opened(text.slice(0, -9)), CorruptFileError, /not JSON/)
  await expectFailure(opened(''), CorruptFileError, /it is empty/)
  await expectFailure(opened(gzipSync(text).subarray(0, 50)), CorruptFileError, /gzip/)
})

it('checks its arguments', async () => {
  await expectFailure(openTable(''), InvalidArgumentError, /the location must be/)
  await expectFailure(openTable('t', { mergeSchema: true } as never), InvalidArgumentError, /has no "mergeSchema"/)
  await expect(openTable('t', { signal: AbortSignal.abort('stop') })).rejects.toBe('stop')
})
