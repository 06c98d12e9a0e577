import { count, type Dataset, InvalidArgumentError, open, type Scan, type ScanStats } from '../index.js'
import { storedFields } from '../schema/stored-field.js'
import { csv, type Format, type FormatName, jsonArray, jsonLines } from './formats.js'
import { print } from './output.js'
import { sourceOf } from './piped-source.js'
import { table } from './table.js'

export interface Flags {
  readonly format?: FormatName
  readonly limit?: number
  readonly select?: string
  readonly stats?: boolean
  readonly binaryAsString?: boolean
  readonly replaceInvalidText?: boolean
  readonly int96Zone?: string
  readonly verifyChecksums?: boolean
}

/** Small, since each batch's text is held whole. */
const BATCH_SIZE = 2048

async function openDataset(argument: string, flags: Flags): Promise<Dataset> {
  return open(await sourceOf(argument), {
    verifyChecksums: flags.verifyChecksums,
    values: {
      timestamp: 'string',
      binary: flags.binaryAsString ? 'string' : 'bytes',
      invalidText: flags.replaceInvalidText ? 'replace' : 'error',
      int96Zone: flags.int96Zone,
    },
  })
}

function formatFor(names: readonly string[], flags: Flags): Format {
  const { isTTY, columns } = process.stdout
  switch (flags.format ?? (isTTY ? 'table' : 'jsonl')) {
    case 'table':
      return table(names, (isTTY && columns) || undefined)
    case 'jsonl':
      return jsonLines(names)
    case 'json':
      return jsonArray(names)
    case 'csv':
      return csv(names)
  }
}

/** Runs `job` on a scan of the source, then prints the figures if they were asked for. */
async function withScan(argument: string, flags: Flags, job: (scan: Scan) => Promise<void>): Promise<void> {
  let figures: ScanStats | undefined
  const dataset = await openDataset(argument, flags)
  await job(dataset.scan({ batchSize: BATCH_SIZE, onStats: stats => (figures = stats) }))
  if (flags.stats) process.stderr.write(`${JSON.stringify(figures)}\n`)
}

export function cat(argument: string, flags: Flags): Promise<void> {
  return withScan(argument, flags, async whole => {
    const scan = flags.limit === undefined ? whole : whole.limit(flags.limit)
    const format = formatFor(
      storedFields(scan.schema).map(field => field.name),
      flags,
    )
    for await (const batch of scan.batches()) {
      await print(
        format.rows(
          batch.columns.map(column => column.toArray()),
          batch.length,
        ),
      )
    }
    await print(format.end())
  })
}

export function agg(argument: string, flags: Flags): Promise<void> {
  const name = (flags.select ?? '').trim()
  if (!/^count\s*\(\s*\*\s*\)$/i.test(name)) throw new InvalidArgumentError(`--select takes count(*), not ${name}`)
  return withScan(argument, flags, async scan => {
    const { rows } = await scan.aggregate({ rows: count() })
    const format = formatFor([name], flags)
    await print(format.rows([[rows]], 1) + format.end())
  })
}

export async function schema(argument: string): Promise<void> {
  await print(`${(await openDataset(argument, {})).schema}\n`)
}
