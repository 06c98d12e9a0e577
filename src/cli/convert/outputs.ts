// Rows to the target, in each format.

import { InvalidArgumentError } from '../../base/errors.js'
import type { FileSchema, Scan } from '../../index.js'
import { lookUp, namesOf } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { storedFields } from '../../schema/stored-field.js'
import { write } from '../../write/index.js'
import { COPY, type WriteOptions } from '../../write/options.js'
import { openSink } from '../../write/sinks/open-sink.js'
import { batchesAsLines, scanAsArrow } from '../formats.js'
import { parseColumns } from '../lists.js'
import { print } from '../output.js'
import type { ParquetContents } from './contents.js'
import type { ConvertFlags, OutputFormat } from './flags.js'

/** Text comes in chunks for a pipe, and a file takes fewer and larger ones sooner. */
const WRITE_BYTES = 1 << 20

function bloomFilters(
  schema: FileSchema,
  { bloomFilter, caseSensitive = false }: ConvertFlags,
): WriteOptions['columns'] {
  const paths = bloomFilter === undefined ? [] : parseColumns(bloomFilter, '--bloom-filter')
  const exact = paths.map(path => formatPath(namesOf(lookUp(storedFields(schema), path, caseSensitive))))
  return Object.fromEntries(exact.map(path => [path, { bloomFilter: true }]))
}

/** The library names its option beside the flag, and counts a row among those written, without naming their file. */
function inFlags(error: unknown, target: string): unknown {
  if (!(error instanceof InvalidArgumentError)) return error
  const { reason, place } = error
  const file = place.file ?? (place.row === undefined ? undefined : target === '-' ? '<stdout>' : target)
  return new InvalidArgumentError(reason.replace(/int96Unit(: '\w+')? or /, ''), { ...place, file })
}

/** Gives the number of rows. */
export async function writeParquet(
  target: string,
  { source, schema, metadata, copy }: ParquetContents,
  flags: ConvertFlags,
): Promise<number> {
  const { codec, level: compressionLevel, rowGroupRows, rowGroupBytes, int96Unit, force: overwrite = false } = flags
  const columns = bloomFilters(schema, flags)
  const options = { codec, compressionLevel, rowGroupRows, rowGroupBytes, int96Unit, overwrite, columns, metadata }
  try {
    const { rows } = await write(target === '-' ? process.stdout : target, source, {
      ...options,
      encoding: flags.parquetEncoding,
      schema,
      [COPY]: copy,
    })
    return rows
  } catch (error) {
    throw inFlags(error, target)
  }
}

async function* encode(
  scan: Scan,
  format: Exclude<OutputFormat, 'parquet'>,
  flags: ConvertFlags,
): AsyncGenerator<Uint8Array> {
  if (format !== 'arrow' && format !== 'arrows') {
    const names = storedFields(scan.schema).map(field => field.name)
    return yield* batchesAsLines(format, names, scan.batches(), flags)
  }
  yield* scanAsArrow(format, scan, flags)
}

async function store(target: string, chunks: AsyncIterable<Uint8Array>, overwrite: boolean): Promise<void> {
  const sink = await openSink(target, { overwrite })
  let pieces: Uint8Array[] = []
  let length = 0
  try {
    for await (const chunk of chunks) {
      pieces.push(chunk)
      length += chunk.length
      if (length < WRITE_BYTES) continue
      await sink.write(pieces)
      pieces = []
      length = 0
    }
    await sink.write(pieces)
    await sink.close()
  } catch (error) {
    await sink.abort(error)
    throw error
  }
}

export async function writeEncoded(
  target: string,
  scan: Scan,
  format: Exclude<OutputFormat, 'parquet'>,
  flags: ConvertFlags,
): Promise<void> {
  const chunks = encode(scan, format, flags)
  try {
    if (target === '-') for await (const chunk of chunks) await print(chunk)
    else await store(target, chunks, flags.force ?? false)
  } catch (error) {
    throw inFlags(error, target)
  }
}
