import { readdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { createTable, openTable } from '../../src/iceberg/index.js'
import { open } from '../../src/index.js'
import { query } from '../../src/sql/index.js'
import { write } from '../../src/write/index.js'
import { idTable } from '../iceberg/small-tables.js'
import { isolateFromAws } from '../s3/environment.js'
import { startMockS3 } from '../s3/mock-s3.js'
import { rangeServer } from '../support/range-server.js'
import {
  type Action,
  checkpointOf,
  linesOf,
  logName,
  SAMPLE_ROWS,
  sampleDelta,
  under,
  VECTOR_FILE,
  writeSample,
} from '../support/sample-delta.js'
import { tempFolder } from '../support/temp-folder.js'
import { expectError, lines, outputOf, run } from './marquet.js'
import { startViewer } from './view-server.js'

isolateFromAws()
const temp = tempFolder()
const mock = await startMockS3()
const { files } = sampleDelta()
const folder = writeSample(temp.path, 'sample')
const plain = temp.write('plain.parquet', files['3.parquet'])
const ROWS = lines(...SAMPLE_ROWS.map(row => JSON.stringify(row)))

const rowsAt = async (location: string, options = {}) =>
  (await query(`select * from '${location}'`, { open: options })).toArray()

describe('recognising a table', () => {
  const both = { ...files, ...Object.fromEntries(idTable([9]).files()) }
  const withoutCheckpoint = Object.fromEntries(Object.entries(files).filter(([name]) => !name.includes('checkpoint')))
  const remote = { ...under('t', files), ...under('both', both), ...under('young', withoutCheckpoint) }

  it('on a disk, where Iceberg metadata beside the log is read only if it is named', async () => {
    const uniform = writeSample(temp.path, 'both', both)
    for (const location of [folder, uniform]) expect(await rowsAt(location)).toEqual(SAMPLE_ROWS)
    expect(await rowsAt(join(uniform, idTable([9]).metadataName))).toEqual([{ id: 9 }])
    await expect((await openTable(uniform)).append([{ id: 1 }])).rejects.toThrow(/is a Delta Lake table/)
  })

  it('on a web server, which is asked nothing more of a file', async () => {
    const server = await rangeServer({ ...remote, file: files['3.parquet'] })
    expect(await rowsAt(server.url('file'))).toHaveLength(1)
    expect(new Set(server.hits.map(({ url }) => url.pathname))).toEqual(new Set(['/file']))
    for (const path of ['t', 't/', 'both', 'young']) expect(await rowsAt(server.url(path))).toEqual(SAMPLE_ROWS)
    expect(await outputOf(['agg', server.url('t'), '--snapshot', '0', '--select', 'sum(id)'])).toBe('{"sum(id)":21}\n')
  })

  it('in a bucket, for two requests', async () => {
    const root = await mock.bucket({ ...remote, 'plain/a': 7 })
    const options = { s3: mock.s3 }
    for (const path of ['t', 'both/']) expect(await rowsAt(`${root}/${path}`, options)).toEqual(SAMPLE_ROWS)
    async function requestsOf(work: () => Promise<unknown>): Promise<number> {
      const before = mock.requests.length
      await work()
      return mock.requests.length - before
    }
    const direct = await requestsOf(async () => (await open(`${root}/plain`, options)).scan().toArray())
    expect(await requestsOf(() => rowsAt(`${root}/plain`, options))).toBe(direct + 2)
  })

  it('is left to openDeltaTable by open', async () => {
    for (const location of [folder, join(folder, 'ab'), temp.path])
      await expect(open(location)).rejects.toThrow(/a Delta Lake table.* openDeltaTable from marquet\/delta/)
  })
})

describe('reading', () => {
  it('travels in time, under the schema of that time', async () => {
    expect(await outputOf(['cat', folder, '--snapshot', '0', '--columns', 'id', '--limit', '1'])).toBe('{"id":1}\n')
    const text = `select count(*) as n from '${folder}' where key > 4`
    expect(await outputOf(['sql', text, '--as-of', '2024-01-02T12:00:00Z'])).toBe('{"n":2}\n')
  })

  it('lists commits', async () => {
    expect(await outputOf(['snapshots', folder, '-f', 'table'])).toMatch(
      /0 .*2024-01-01T00:00:00.000Z.*WRITE.*\n.*DELETE/,
    )
    expect(JSON.parse((await outputOf(['snapshots', folder])).trim().split('\n')[2])).toEqual({
      snapshot_id: 2,
      committed_at: '2024-01-03T00:00:00.000Z',
      operation: 'MERGE',
      summary: { inCommitTimestamp: '1704240000000', operation: 'MERGE', 'operationMetrics.numFiles': '2' },
    })
  })

  it('converts it, and appends it to an Iceberg table', async () => {
    const [file, table] = [join(temp.path, 'copy.parquet'), join(temp.path, 'zcopy')]
    await outputOf(['convert', folder, file])
    await outputOf(['append', folder, table, '--create'])
    for (const copy of [file, table]) expect(await rowsAt(copy)).toEqual(SAMPLE_ROWS)
  })

  it('explains and verifies it', async () => {
    expect(await outputOf(['explain', folder, '--where', "city = 'Lima'"])).toMatch(/skipped by partition values +2 /)
    expect((await run(['verify', folder])).code).toBe(0)
  })
})

describe('refusing', () => {
  const READ_ONLY = /sample: it is a Delta Lake table, which Marquet reads but does not change/
  it.each([
    [['append', plain, folder], 1, READ_ONLY],
    [['append', plain, folder, '--create'], 1, READ_ONLY],
    [['delete', folder, '--where', 'key = 2'], 1, READ_ONLY],
    [['compact', folder], 1, READ_ONLY],
    [['expire', folder, '--retain-last', '1'], 1, READ_ONLY],
    [['convert', plain, `${folder}/`, '--append'], 1, /belongs to the Delta Lake table/],
    [['convert', plain, `${folder}/`], 1, /belongs to the Delta Lake table/],
    [['cat', folder, '--ref', 'main'], 2, /no branches or tags/],
    [['cat', folder, plain], 2, /must be the only source/],
  ])('%j', async (args, code, message) => {
    const before = readdirSync(folder, { recursive: true })
    expectError(await run(args), code, message)
    expect(readdirSync(folder, { recursive: true })).toEqual(before)
  })

  it('to write a folder or make a table in one that has no file yet, or in a new partition', async () => {
    const empty = writeSample(temp.path, 'empty', { [logName(0)]: linesOf(sampleDelta().checkpoint.slice(0, 2)) })
    for (const target of [`${empty}/`, `${folder}/city=Rome/new/`])
      await expect(write(target, [{ key: 1 }])).rejects.toThrow(/belongs to the Delta Lake table/)
    await expect(createTable(empty, { source: [{ key: 1 }] })).rejects.toThrow(/holds _delta_log/)
    expect(readdirSync(empty)).toEqual(['_delta_log'])
  })

  it('leaves the rows as they were', async () => {
    expect(await outputOf(['cat', folder])).toBe(ROWS)
  })
})

it("has the viewer's server give only the files of the versions that were asked for", async () => {
  const table = writeSample(temp.path, 'viewed', { ...files, 'stray.parquet': files['3.parquet'] })
  const { url } = await startViewer([table])
  const get = (id: string) => fetch(`${url}file?${new URLSearchParams({ id })}`)
  const statusOf = async (name: string) => (await get(`${table}/${name}`)).status
  expect(await statusOf('2.parquet')).toBe(404)
  expect(await (await get('version 2')).json()).toHaveProperty(
    'names',
    [logName(1, 'checkpoint.parquet'), logName(2)].map(name => name.split('/')[1]),
  )
  expect(await statusOf('2.parquet')).toBe(200)
  for (const name of ['stray.parquet', logName(0), '../plain.parquet']) expect(await statusOf(name)).toBe(404)

  const notes = temp.write('notes.json', JSON.stringify({ notes: 'not for the page'.repeat(9) }))
  for (const name of ['3.parquet', VECTOR_FILE, logName(2)]) {
    rmSync(join(table, name))
    symlinkSync(notes, join(table, name))
    expect(await statusOf(name)).toBe(502)
  }
})

it("has the viewer's server withhold the logins among a table's properties, wherever the log repeats them", async () => {
  const { commits, checkpoint } = sampleDelta()
  const set = { 'fs.s3a.secret.key': 'hush-hush', owner: 'finance' }
  const withSecret = (actions: readonly Action[]) =>
    actions.map(({ metaData, commitInfo, ...others }): Action => {
      if (metaData)
        return { metaData: { ...metaData, configuration: { ...(metaData.configuration as object), ...set } } }
      return commitInfo
        ? { commitInfo: { ...commitInfo, operationParameters: { properties: JSON.stringify(set) } } }
        : others
    })
  const log = {
    ...Object.fromEntries(commits.map((actions, version) => [logName(version), linesOf(withSecret(actions))])),
    [logName(1, 'checkpoint.parquet')]: checkpointOf(withSecret(checkpoint)),
  }
  const table = writeSample(temp.path, 'secretive', { ...files, ...log })
  const { url } = await startViewer([table, '--snapshot', '1'])
  const get = async (id: string) =>
    Buffer.from(await (await fetch(`${url}file?${new URLSearchParams({ id })}`)).arrayBuffer())
  for (const id of ['history', 'version 0', 'version 2']) {
    const text = String(await get(id))
    expect(text).toContain('finance')
    expect(text).not.toContain('hush')
  }
  for (const version of [0, 2]) {
    const text = String(await get(`${table}/${logName(version)}`))
    expect(text).toContain('"add"')
    expect(text).not.toContain('hush')
  }
  const copy = temp.write('served-checkpoint.parquet', await get(`${table}/${logName(1, 'checkpoint.parquet')}`))
  const rows = await outputOf(['cat', copy, '--format', 'jsonl'])
  expect(rows).toContain('ab/1.parquet')
  expect(rows).not.toContain('hush')
})
