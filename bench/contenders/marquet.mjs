import { join } from 'node:path'
import { open, sum } from '../../dist/index.js'
import { pipeNode, runNode } from '../child.mjs'

const CLI = join(import.meta.dirname, '../../dist/cli.js')

const scanOf = async ({ path, threads }) => (await open(path, { partitions: false })).scan({ threads })

export async function vectors(workload, digest) {
  const scan = await scanOf(workload)
  for await (const batch of (workload.where ? scan.where(workload.where) : scan).batches()) {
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

export const print = ({ path, format, limit, threads }, digest) =>
  pipeNode([CLI, 'cat', path, `--format=${format}`, `--limit=${limit}`, `--threads=${threads}`], digest)

export const start = ({ path }) => runNode([CLI, 'schema', path])
