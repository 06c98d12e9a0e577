import { join } from 'node:path'
import { openTable } from '../../dist/iceberg.js'
import { count, open, sum } from '../../dist/index.js'
import { write } from '../../dist/write.js'
import { pipeNode, runNode } from '../child.mjs'
import { assess, objectsOf, outputOf } from '../written.mjs'

const CLI = join(import.meta.dirname, '../../dist/cli.js')

const scanOf = async ({ path, threads }) => (await open(path, { partitions: false })).scan({ threads })

const tableScanOf = async ({ path, threads }) => (await openTable(path)).scan({ threads })

export const vectors = async (workload, digest) => drain(await scanOf(workload), workload, digest)

export const table = async (workload, digest) => drain(await tableScanOf(workload), workload, digest)

export const tableCount = async workload =>
  (await tableScanOf(workload)).where(workload.where).aggregate({ n: count() })

async function drain(scan, { where }, digest) {
  for await (const batch of (where ? scan.where(where) : scan).batches()) {
    if (digest) for (const column of batch.columns) digest.add(column.name, column.toArray())
  }
}

export async function sums(workload, digest) {
  const aggregates = Object.fromEntries(workload.columns.map(name => [name, sum(name)]))
  const groupBy = workload.groupBy ? [workload.groupBy] : []
  const groups = await (await scanOf(workload)).aggregate(aggregates, { groupBy })
  digest?.addRows(groups)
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
  await write(outputOf('marquet'), rows, { schema })
  return assess(outputOf('marquet'), digest)
}

export async function copy(workload, digest) {
  await write(outputOf('marquet'), await scanOf(workload), { codec: workload.codec })
  return assess(outputOf('marquet'), digest)
}

export const print = ({ path, format, limit, threads }, digest) =>
  pipeNode([CLI, 'cat', path, `--format=${format}`, `--limit=${limit}`, `--threads=${threads}`], digest)

export const start = ({ path }) => runNode([CLI, 'schema', path])
