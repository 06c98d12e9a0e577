import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { openDeltaTable } from '../../dist/delta.js'
import { createTable, openTable } from '../../dist/iceberg.js'
import { avg, count, max, min, open, sum } from '../../dist/index.js'
import { query } from '../../dist/sql.js'
import { write } from '../../dist/write.js'
import { pipeNode, runNode } from '../child.mjs'
import { callOf, resultName } from '../sql.mjs'
import { assess, assessTable, objectsOf, outputOf, tableOf } from '../written.mjs'

const CLI = join(import.meta.dirname, '../../dist/cli.js')

const scanOf = async ({ path, threads }) => (await open(path, { partitions: false })).scan({ threads })

const tableScanOf = async ({ path, threads }) => (await openTable(path)).scan({ threads })

export const vectors = async (workload, digest) => drain(await scanOf(workload), workload, digest)

export const take = async (workload, digest) =>
  drain((await scanOf(workload)).take(workload.positions), workload, digest)

export const table = async (workload, digest) => drain(await tableScanOf(workload), workload, digest)

export const tableCount = async workload =>
  (await tableScanOf(workload)).where(workload.where).aggregate({ n: count() })

const deltaScanOf = async ({ path, threads }) => (await openDeltaTable(path)).scan({ threads })

export const delta = async (workload, digest) => drain(await deltaScanOf(workload), workload, digest)

export const deltaFind = (workload, digest) => delta({ ...workload, columns: ['id'] }, digest)

/** A column is not read until its arrays are in hand. */
function arraysOf(column) {
  const { children, offsets } = column
  return children.length > 0 ? [offsets, ...children.flatMap(arraysOf)] : [offsets, column.values]
}

async function drain(scan, { where, columns, reuse }, digest) {
  if (where) scan = scan.where(where)
  if (columns) scan = scan.select(...columns)
  for await (const batch of scan.batches({ reuse })) {
    for (const column of batch.columns) digest ? digest.add(column.name, column.toArray()) : arraysOf(column)
  }
}

const FUNCTIONS = { avg, count, max, min, sum }

export async function aggregate({ aggregates, groupBy = [], where, ...workload }, digest) {
  const calls = aggregates.map(([name, ...column], i) => [resultName(i), FUNCTIONS[name](...column)])
  const scan = await scanOf(workload)
  const groups = await (where ? scan.where(where) : scan).aggregate(Object.fromEntries(calls), { groupBy })
  digest?.addRows(groups)
}

export async function question({ sql, path, threads, asObjects }, digest) {
  const scan = await query(sql, { tables: { t: await open(path, { partitions: false }) }, threads })
  if (!asObjects) return drain(scan, {}, digest)
  const objects = await scan.toArray()
  digest?.addRows(objects)
}

export async function rows(workload, digest) {
  for await (const row of (await scanOf(workload)).limit(workload.limit).rows()) digest?.addRows([row])
}

export async function array(workload, digest) {
  const objects = await (await scanOf(workload)).limit(workload.limit).toArray()
  digest?.addRows(objects)
}

export async function remote({ url, threads, where, columns, limit }, digest) {
  let scan = (await open(url)).scan({ threads })
  if (where) scan = scan.where(where)
  if (columns) scan = scan.select(...columns)
  const objects = await (limit ? scan.limit(limit) : scan).toArray()
  digest?.addRows(objects)
}

export async function writeRows(workload, digest) {
  const { rows, schema } = await objectsOf(workload)
  await write(outputOf('marquet', 'snappy'), rows, { schema })
  return assess(outputOf('marquet', 'snappy'), digest)
}

export async function copy(workload, digest) {
  const { codec } = workload
  await write(outputOf('marquet', codec), await scanOf(workload), { codec })
  return assess(outputOf('marquet', codec), digest)
}

export async function append({ codec, partitionBy, ...workload }, digest) {
  const [location, scan] = [tableOf('marquet'), await scanOf(workload)]
  rmSync(location, { recursive: true, force: true })
  const properties = { 'write.parquet.compression-codec': codec }
  const table = await createTable(location, { schema: scan, partitionBy, properties })
  await table.append(scan)
  return assessTable(location, digest)
}

export const print = ({ path, format, limit, threads }, digest) =>
  pipeNode([CLI, 'cat', path, `--format=${format}`, `--limit=${limit}`, `--threads=${threads}`], digest)

export async function aggregateProcess({ path, aggregates, where, threads }, digest) {
  const query = [`--select=${aggregates.map(callOf)}`, `--where=${where}`]
  const { stdout } = await runNode([CLI, 'agg', path, ...query, '--no-partitions', `--threads=${threads}`])
  digest?.add('results', Object.values(JSON.parse(stdout)).map(Number))
}

export async function convertProcess({ path, codec, threads }, digest) {
  const target = outputOf('marquet', codec)
  await runNode([
    CLI,
    'convert',
    path,
    target,
    '--force',
    `--threads=${threads}`,
    ...(codec ? [`--codec=${codec}`] : []),
  ])
  return assess(target, digest)
}

export const start = ({ path }) => runNode([CLI, 'schema', path])
