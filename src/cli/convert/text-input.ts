// Text inputs, from the command's operands.

import { PassThrough } from 'node:stream'
import { importText, parseTypes, type TextFormat, type TextInput, type TextTable } from '../../import/index.js'
import { open } from '../../index.js'
import { fileFinder } from '../../io/open-source.js'
import { write } from '../../write/index.js'
import { headersOf, readOptionsOf, refuseFlags, type Scannable } from '../flags.js'
import { isDelimited } from '../formats.js'
import { sourcesOf, spool } from '../piped-source.js'
import type { Reporter } from '../reporter.js'
import { refuseCatalogFlags } from '../table-source.js'
import { type ConvertFlags, CSV_FLAGS } from './flags.js'

const STORED_INPUT_FLAGS = [
  'snapshot',
  'ref',
  'asOf',
  'catalog',
  'partitions',
  'schemaCheck',
  'fileNameColumn',
  'rowNumberColumn',
  'binaryAsString',
  'timeAsInteger',
  'replaceInvalidText',
  'int96Zone',
  'int96Unit',
  'stats',
] as const
const SPOOLED_GROUP_BYTES = 32 << 20

async function findInputs(
  operands: readonly string[],
  formats: readonly TextFormat[],
  flags: ConvertFlags,
): Promise<TextInput[]> {
  const find = fileFinder({ headers: headersOf(flags), takesAnyFormat: true })
  const inputs: TextInput[] = []
  for (const [i, source] of (await sourcesOf(operands)).entries()) {
    for (const file of await find(source))
      inputs.push({ name: file.name, format: formats[i], source: await file.source() })
  }
  return inputs
}

export async function openText(
  operands: readonly string[],
  formats: readonly TextFormat[],
  flags: ConvertFlags,
  reporter: Reporter,
): Promise<TextTable> {
  refuseFlags(flags, STORED_INPUT_FLAGS, 'does not apply to CSV or JSON input')
  refuseCatalogFlags(flags)
  if (!formats.some(isDelimited)) refuseFlags(flags, CSV_FLAGS, 'applies only to CSV and TSV input')
  const types = flags.types === undefined ? undefined : parseTypes(flags.types)
  const inputs = await findInputs(operands, formats, flags)
  const total = inputs.reduce((sum, { source }) => sum + source.size, 0)
  let read = 0
  return importText(inputs, {
    ...flags,
    mergeSchema: flags.mergeSchema ?? true,
    types,
    nulls: flags.null,
    onNote: (reason, place) => reporter.note(reason, place),
    onBytes(count) {
      read += count
      const [step, done] = read <= total ? ['Finding types', read] : ['Converting', read - total]
      reporter.progress(() => `${step}: ${Math.floor((100 * done) / total)}%`)
    },
  })
}

/** Queries and the other output formats work on Parquet, so the rows go through a temporary file of it. */
export async function asScannable({ schema, rows }: TextTable, flags: ConvertFlags): Promise<Scannable> {
  const bytes = new PassThrough()
  const writing = write(bytes, rows(), { schema, rowGroupBytes: SPOOLED_GROUP_BYTES })
  const [source] = await Promise.all([spool('<input>', bytes), writing])
  return open(source, readOptionsOf(flags))
}
