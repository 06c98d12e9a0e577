// A file that changes under a scan is an error, and never a mix of two versions.

import { execFileSync } from 'node:child_process'
import { readFileSync, renameSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import type { Scan } from '../../src/index.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { marquet, tasksSent } from './built.js'

const iceberg: typeof import('../../src/iceberg/index.js') = await import(
  new URL('../../dist/iceberg.js', import.meta.url).href
)

const folder = tempFolder()
const ROWS = range(1500).map(id => ({ id }))
/** Far more row groups than are read ahead. */
const LAYOUT = { rowGroupRows: 10 }
/** A file system's clock may not tick between the writing of a file and its change. */
const LONG_AGO = new Date('2020-01-01T00:00:00Z')

const SPOILERS: Record<string, (path: string) => void> = {
  truncated: path => truncateSync(path, 100),
  'rewritten in place': path => writeFileSync(path, readFileSync(path), { flag: 'r+' }),
  'replaced by one of the same size and time'(path) {
    writeFileSync(`${path}.new`, readFileSync(path))
    utimesSync(`${path}.new`, LONG_AGO, LONG_AGO)
    renameSync(`${path}.new`, path)
  },
  'replaced by a named pipe'(path) {
    rmSync(path)
    execFileSync('mkfifo', [path])
  },
}

interface Opened {
  readonly path: string
  readonly source: { scan(options: object): Scan }
}

async function plainFile(name: string): Promise<Opened> {
  const path = folder.write(name, w.writeParquet([w.required('id', w.INT32)], ROWS, LAYOUT))
  utimesSync(path, LONG_AGO, LONG_AGO)
  return { path, source: await marquet.open(path) }
}

async function tableFile(name: string): Promise<Opened> {
  const table = new TableBuilder({ fields: [field(1, 'id', 'int')] })
  table.commit({ add: [table.dataFile(ROWS, { write: LAYOUT })] })
  const root = table.writeTo(`${folder.path}/${name}`)
  const path = `${root}/${[...table.files().keys()].find(file => file.endsWith('.parquet'))}`
  utimesSync(path, LONG_AGO, LONG_AGO)
  return { path, source: await iceberg.openTable(root) }
}

const RUNS: Record<string, (scan: Scan) => Promise<unknown>> = {
  rows: scan => scan.toArray(),
  'a sum': scan => scan.aggregate({ total: marquet.sum('id') }),
}

describe.each([
  ['a file', 1, plainFile],
  ['a file', 2, plainFile],
  ["a table's file", 1, tableFile],
  ["a table's file", 2, tableFile],
])('%s on %i threads', (_, threads, make) => {
  const cases = Object.keys(SPOILERS).flatMap(change => Object.keys(RUNS).map(run => [change, run]))

  it.each(cases)('that is %s in a scan for %s is an error', async (change, run) => {
    const { path, source } = await make(`${make.name} ${threads} ${change} ${run}`)
    let calls = 0
    const onProgress = (): unknown => calls++ === 0 && SPOILERS[change](path)
    const error = await RUNS[run](source.scan({ threads, onProgress })).catch(error => error)
    expect(error).toBeInstanceOf(marquet.SourceError)
    expect(error).toMatchObject({ place: { file: path } })
    expect(tasksSent().length > 0).toBe(threads > 1)
  })
})
