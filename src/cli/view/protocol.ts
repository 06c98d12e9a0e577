// What the server tells the page. Both import this file, and so it uses nothing of Node's.

import type { OpenOptions } from '../../dataset/options.js'
import type { TableMetadata } from '../../iceberg/metadata.js'
import type { VersionOptions } from '../../iceberg/time-travel.js'
import type { TextFormat } from '../../import/formats.js'
import type { ReadCsvOptions } from '../../import/options.js'
import type { FoundFile } from '../../io/store.js'

/** Set on the reply for a file that the server has to fetch itself. */
export const REMOTE_HEADER = 'x-marquet-remote'

/** Nothing that says how a source is reached is among these. */
export type PageOptions = Pick<OpenOptions, 'values' | 'limits' | 'partitions' | 'fileNameColumn' | 'rowNumberColumn'>

/** The choices with which a source is opened, as the library's options and `--from`. None is secret. */
export type SourceSettings = Pick<
  ReadCsvOptions,
  | 'mergeSchema'
  | 'delimiter'
  | 'headerLine'
  | 'encoding'
  | 'dateOrder'
  | 'decimalMark'
  | 'quotes'
  | 'backslashEscapes'
  | 'skipLast'
  | 'keepBlankRows'
  | 'nulls'
  | 'types'
> & { readonly from?: 'parquet' | TextFormat }

/** How a command or a program would name a source. */
export interface SourceName {
  /** Paths, URLs without their login and query, or a table's name in `catalog`. What was picked has no path above its own name. */
  readonly operands: readonly string[]
  readonly catalog?: { readonly url: string; readonly warehouse?: string; readonly prefix?: string }
  /** Whether it takes headers, or a part of a URL, that were left out because they may be secret. */
  readonly needsLogin?: boolean
}

interface Offered {
  readonly title: string
  readonly name: SourceName
  readonly options: PageOptions
}

export interface FilesContents extends Offered {
  readonly kind: 'files'
  /** What the flags say. */
  readonly settings: SourceSettings
  /** Each is served under its position. */
  readonly files: readonly (Omit<FoundFile, 'source'> & { readonly isLocal: boolean })[]
}

export interface IcebergContents extends Offered {
  readonly kind: 'iceberg'
  /** Its schemas arrive as their JSON. Each file is served under the path that the table records. */
  readonly metadata: TableMetadata
  /** What to start with, if not the current snapshot. */
  readonly start?: VersionOptions
}

/** The page replays the log itself. Each file is served under the path that the log gives it. */
export interface DeltaContents extends Offered {
  readonly kind: 'delta'
  /** What those paths start with. */
  readonly folder: string
  /** The version to show first. */
  readonly version: number
}

/** The id of a Delta table's commits, as JSON. */
export const HISTORY_ID = 'history'

export interface DeltaVersion {
  /** Of the log's files that make it up. */
  readonly names: readonly string[]
  /** The table's, which those files may have lost. */
  readonly properties: Readonly<Record<string, string>>
}

/** The id of a `DeltaVersion`, as JSON. Asking for it makes that version's files known. */
export const versionId = (version: number): string => `version ${version}`

export type Contents = FilesContents | IcebergContents | DeltaContents

/** A value that JSON has no form for is a pair of one of these and its text. No other array starts with one. */
const TAGS = { '\0bigint': BigInt, '\0number': Number }

export function encodeContents(contents: Contents): string {
  return JSON.stringify(contents, (_, value) => {
    const needsTag = typeof value === 'bigint' || value === Number.POSITIVE_INFINITY
    return needsTag ? [`\0${typeof value}`, String(value)] : value
  })
}

export function decodeContents(text: string): Contents {
  return JSON.parse(text, (_, value) => {
    const isTagged = Array.isArray(value) && typeof value[0] === 'string' && Object.hasOwn(TAGS, value[0])
    return isTagged ? TAGS[value[0] as keyof typeof TAGS](value[1]) : value
  })
}
