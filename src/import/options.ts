// How text is read, and how a message names the setting that would read it otherwise.

import type { ErrorPlace } from '../base/errors.js'
import type { Limits } from '../base/limits.js'
import type { DeclaredPartitions } from '../dataset/options.js'
import type { ByteSource } from '../io/byte-source.js'
import type { RemoteOptions } from '../io/remote/options.js'
import type { ValueOptions } from '../vector/value-options.js'
import type { TextFormat } from './formats.js'
import type { ColumnType, TypeName } from './values/column-type.js'
import { shellWord } from './values/located-value.js'

/** How far the survey of the types has come. */
export interface SurveyProgress {
  /** How many bytes have been read. Gzipped files count as they are stored. */
  readonly bytesRead: number
  /** The size of all the files. */
  readonly totalBytes: number
}

/** How {@link readJson} finds files and reads their values. {@link readCsv} takes these options too. */
export interface ReadTextOptions extends RemoteOptions {
  /**
   * Gives columns their types, as in `{ zip: 'string', price: 'decimal(9,2)' }`. `'*'` stands for all other columns, and what is
   * nested in JSON is named as `driver.name` or `tags.element`. A scan fails if it reads a value that does not fit exactly.
   */
  readonly types?: Readonly<Record<string, TypeName>>
  /** Texts to read as null, such as `NA`. */
  readonly nulls?: readonly string[]
  /** What comes before a number's fraction. Give it if the values leave that in doubt, as `1,234` does. */
  readonly decimalMark?: '.' | ','
  /**
   * The order of day, month and year. Give it if the values leave that in doubt, as `03/04/2024` does. Only with it is `1/31/24`
   * a date, in the years 1969 to 2068.
   */
  readonly dateOrder?: 'dmy' | 'mdy' | 'ymd'
  /**
   * The encoding of text that is not UTF-8, by a label of `TextDecoder`, such as `windows-1252` or `shift_jis`. A file that is
   * plainly UTF-16, or has a byte-order mark, is read as such whatever this says.
   */
  readonly encoding?: string
  /**
   * How `key=value` folders become columns, by the rules of `open`. `false` ignores them, and an object declares the types of
   * some keys, such as `{ year: 'int32' }`.
   */
  readonly partitions?: boolean | DeclaredPartitions
  /** Which JavaScript type each kind of column becomes. */
  readonly values?: ValueOptions
  /** Forbids a scan to match a column's name without case. */
  readonly caseSensitive?: boolean
  /** How much a scan's filter, groups or sort may take before it is refused. */
  readonly limits?: Partial<Limits>
  /** Stops the survey. A scan takes its own. */
  readonly signal?: AbortSignal
  /** Called for each choice that you may not expect, such as a title that is left out, or numbers that one `n/a` makes text. */
  readonly onNote?: (note: string, place: ErrorPlace) => void
  /** Called as the survey reads the files. */
  readonly onProgress?: (progress: SurveyProgress) => void
}

/** How {@link readCsv} reads files. */
export interface ReadCsvOptions extends ReadTextOptions {
  /** The character between fields. By default it is found among comma, semicolon, tab and `|`, and is a tab in a `.tsv` file. */
  readonly delimiter?: string
  /** `false` reads `"` as a character like any other. */
  readonly quotes?: boolean
  /** Between quotes, reads `\"` as a quote and `\\` as a backslash, as Spark writes them. */
  readonly backslashEscapes?: boolean
  /** The line that has the names, from 1. By default it is found. With `'none'`, the columns are `column_1`, `column_2` and so on. */
  readonly headerLine?: number | 'none'
  /** How many rows to leave out at the end of each file, such as a total. */
  readonly skipLast?: number
  /** Makes a row of nulls of each row that has only delimiters. By default those are left out. */
  readonly keepBlankRows?: boolean
  /** `false` requires all files to have the same columns. By default columns match by name, and one that a file lacks is null. */
  readonly mergeSchema?: boolean
}

export interface TextInput {
  readonly name: string
  readonly format: TextFormat
  /** It is read once for the types, and again by each scan. */
  readonly source: ByteSource
  /** Opens the file as it is now. */
  reopen(signal: AbortSignal | undefined): Promise<ByteSource>
}

export interface Wording {
  /** Whether messages name the command's flags, rather than options. */
  readonly namesFlags?: boolean
  /** Names each setting of the survey's messages instead, for a page that has controls. It does not reach a scan. */
  readonly nameSetting?: (name: keyof ReadCsvOptions | 'from', value: ReadCsvOptions[keyof ReadCsvOptions]) => string
}

export interface ImportOptions extends Omit<ReadCsvOptions, 'types'>, Wording {
  /** By path, or under `*` for all the others. */
  readonly types?: ReadonlyMap<string, ColumnType>
  /** The type of a column that `types` does not name, if that is known beforehand. */
  readonly knownTypeOf?: (path: readonly string[]) => ColumnType | undefined
  /** Starts the workers for a scan on so many threads, or on the default number, while this thread surveys. */
  readonly warmUp?: { readonly threads: number | undefined }
  /** About how much text is split at a time. No result depends on it. */
  readonly pieceBytes?: number
  /** Told how many more of the inputs' bytes have been read. */
  readonly onBytes?: (count: number) => void
}

const literal = (value: string | number | boolean): string =>
  typeof value === 'string' ? `'${JSON.stringify(value).slice(1, -1).replaceAll("'", "\\'")}'` : String(value)

/** A setting as the user would type it: `--header-line 3`, or `headerLine: 3`. */
export function setting(
  { namesFlags, nameSetting }: Wording,
  name: keyof ReadCsvOptions,
  value?: string | number | boolean,
): string {
  if (nameSetting) return nameSetting(name, name === 'nulls' && value !== undefined ? [String(value)] : value)
  if (!namesFlags) {
    if (value === undefined) return `the option ${name}`
    return `${name}: ${name === 'nulls' ? `[${literal(value)}]` : literal(value)}`
  }
  const flag = name === 'nulls' ? 'null' : name.replace(/[A-Z]/g, capital => `-${capital.toLowerCase()}`)
  if (value === undefined || typeof value === 'boolean') return value === false ? `--no-${flag}` : `--${flag}`
  return `--${flag} ${value === '\t' ? 'tab' : value === '.' ? "'.'" : shellWord(String(value))}`
}

/** The setting that gives a column a type. */
export function typeSetting({ namesFlags, nameSetting }: Wording, key: string, type: TypeName): string {
  if (nameSetting) return nameSetting('types', { [key]: type })
  return namesFlags ? `--types ${shellWord(`${key}:${type}`)}` : `types: { ${literal(key)}: ${literal(type)} }`
}

/** Advice to read a file as another format. */
export function readingAs({ namesFlags, nameSetting }: Wording, format: 'csv' | 'json'): string {
  if (nameSetting) return nameSetting('from', format)
  return namesFlags ? `give --from ${format}` : `read it with ${format === 'csv' ? 'readCsv' : 'readJson'}`
}
