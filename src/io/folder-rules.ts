// What a folder or a glob stands for, on a disk and in a bucket alike.

import { SourceError } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import { readExactly } from './byte-source.js'
import type { FoundFile } from './open-source.js'

/** Writers keep their markers and unfinished work under such names. A partition's key may start with `_`, though. */
export function isHidden(name: string, isFolder: boolean): boolean {
  return name.startsWith('.') || (name.startsWith('_') && !(isFolder && name.includes('=')))
}

// biome-ignore format: a list
const OTHER_EXTENSIONS = [
  'md', 'markdown', 'rst', 'txt', 'text', 'rtf', 'pdf', 'docx?', 'xlsx?', 'pptx?', 'od[tsp]', 'html?', 'css',
  'json', 'jsonl', 'ndjson', 'geojson', 'csv', 'tsv', 'xml', 'avro', 'orc', 'arrow', 'feather', 'pkl', 'db', 'sqlite', 'duckdb',
  'ya?ml', 'toml', 'ini', 'cfg', 'conf', 'properties', 'avsc', 'proto', 'schema', 'metadata', 'ddl', 'sql', 'hql',
  'py', 'ipynb', 'r', 'sh', 'js', 'ts', 'scala', 'png', 'jpe?g', 'gif', 'svg', 'zip', 'tar', 'tgz',
  'crc', 'md5', 'sha\\d*', 'sig', 'asc', 'log', 'lock', 'done', 'ok', 'success', 'dvc', 'identifier',
]
const OTHER_NAMES =
  'manifest|readme|licen[cs]e|notice|changelog|copying|authors|makefile|dockerfile|success|md5sums|sha\\d+sums'

/** Names that say a file is something else. Hive, Trino and Impala give data any name, so no other is taken to. */
const NAMES_OTHER_KIND = new RegExp(
  `(\\.(${OTHER_EXTENSIONS.join('|')})|${OTHER_NAMES}|_\\$folder\\$)(\\.(gz|bz2|xz|zst))?$`,
  'i',
)
const MAGIC_BYTES = 4
const STRAYS_AT_ONCE = 16

async function startsAsParquet({ size, source }: FoundFile, signal: AbortSignal | undefined): Promise<boolean> {
  if (size !== undefined && size < MAGIC_BYTES) return false
  const bytes = await source(signal)
  const start = await readExactly(bytes, 0, Math.min(bytes.size, MAGIC_BYTES), signal)
  return /^PAR[1E]$/.test(String.fromCharCode(...start))
}

/**
 * Leaves out the files whose names say that they are not Parquet, and whose first bytes agree. Only those are opened.
 * If nothing else is there, they stay, so that the error says what they are.
 */
export async function withoutStrays(files: FoundFile[], signal: AbortSignal | undefined): Promise<FoundFile[]> {
  if (files.length === 1) return files
  const strays = new Set<FoundFile>()
  const suspects = files.filter(({ name }) => NAMES_OTHER_KIND.test(name))
  const check = async (file: FoundFile): Promise<unknown> => (await startsAsParquet(file, signal)) || strays.add(file)
  for await (const _ of mapAhead(suspects, STRAYS_AT_ONCE, check));
  const kept = files.filter(file => !strays.has(file))
  return kept.length > 0 ? kept : files
}

/** These keep deleted and replaced rows in their Parquet files, so reading those as they are gives wrong rows. */
export const TABLE_MARKERS: ReadonlyMap<string, string> = new Map([
  ['_delta_log', 'Delta Lake'],
  ['.hoodie', 'Hudi'],
])

/** `inner` is the folder that was asked for, if that lies inside the table. */
function tableError(table: string, inner: string | undefined, kind: string, advice = ''): SourceError {
  const what = inner === undefined ? `it is ${kind}` : `it lies inside ${table}, ${kind}`
  const raw = 'to read its Parquet files as they are, deleted rows included, name them with a glob such as **/*.parquet'
  return new SourceError(`${what} says which rows are live; ${advice}${raw}`, { file: inner ?? table })
}

/** Throws if an entry called `name` makes its folder such a table. */
export function refuseTable(name: string, folder: string, inner?: string): void {
  const format = TABLE_MARKERS.get(name)
  if (format) throw tableError(folder, inner, `a ${format} table, whose log`)
}

export const VERSION_HINT = 'version-hint.text'
export const METADATA_ENDING = /\.metadata\.json(\.gz)?$/

/** Whether a file of this name in `metadata/` makes the folder above that an Iceberg table. */
export const isIcebergMetadata = (name: string): boolean => name === VERSION_HINT || METADATA_ENDING.test(name)

export function icebergTable(folder: string, inner?: string): SourceError {
  const advice = "read it with openTable from marquet/iceberg, or give the command the table's folder alone; "
  return tableError(folder, inner, 'an Iceberg table, whose metadata', advice)
}

export const emptyFolder = (file: string): SourceError => new SourceError('the folder holds no data files', { file })

export const noMatch = (file: string): SourceError =>
  new SourceError('no file matches the pattern, and none has it for a name', { file })
