// From the command's flags to the library's options.

import { EvaluationError, InvalidArgumentError } from '../base/errors.js'
import { isDelimited } from '../import/formats.js'
import type { OpenOptions, Scan, ScanOptions } from '../index.js'
import type { FormatName } from './formats.js'
import { parseHeaders, parseLimits } from './lists.js'

export interface Flags {
  readonly format?: FormatName
  readonly stats?: boolean
  readonly escapeFormulas?: boolean

  readonly header?: readonly string[]
  readonly mergeSchema?: boolean
  readonly partitions?: string | false
  readonly schemaCheck?: 'eager' | 'lazy'
  readonly caseSensitive?: boolean
  readonly fileNameColumn?: string
  readonly rowNumberColumn?: string
  readonly binaryAsString?: boolean
  readonly timeAsInteger?: boolean
  readonly geojson?: boolean
  readonly replaceInvalidText?: boolean
  readonly int96Zone?: string
  readonly verifyChecksums?: boolean
  readonly limits?: string

  readonly footerKey?: string
  readonly columnKey?: readonly string[]
  readonly keyFile?: string
  readonly aadPrefix?: string
  readonly allowPlaintext?: boolean

  readonly snapshot?: string
  readonly ref?: string
  readonly asOf?: string
  readonly catalog?: string
  readonly warehouse?: string
  readonly catalogPrefix?: string
  readonly oauthEndpoint?: string
  readonly oauthScope?: string
  readonly sigv4Service?: string
  readonly sigv4Region?: string
  readonly allowLocalFiles?: boolean

  readonly threads?: number
  readonly pushdown?: boolean
  readonly columns?: string
  readonly where?: readonly string[]
  readonly distinct?: boolean
  readonly orderBy?: string
  readonly offset?: number
  readonly limit?: number
  readonly tail?: number
  readonly sample?: number
  readonly seed?: number
  readonly sql?: string
  readonly select?: string
  readonly groupBy?: string
  readonly having?: string
}

/** An error that names a file, or that a value caused, is about the data. */
export const isWrongUsage = (error: unknown): boolean =>
  error instanceof InvalidArgumentError && !(error instanceof EvaluationError) && error.place.file === undefined

/** A flag that would have no effect is wrong usage. `reason` follows its name. */
export function refuseFlags<All extends Flags>(
  flags: All,
  names: readonly (keyof All & string)[],
  reason: string,
): void {
  const given = names.find(name => flags[name] !== undefined)
  if (!given) return
  const spelling = given.replace(/[A-Z]/g, capital => `-${capital.toLowerCase()}`)
  throw new InvalidArgumentError(`--${flags[given] === false ? 'no-' : ''}${spelling} ${reason}`)
}

export function checkEscaping(format: string, flags: Flags): void {
  if (!isDelimited(format)) refuseFlags(flags, ['escapeFormulas'], 'applies only to CSV and TSV output')
}

export const headersOf = ({ header }: Flags): OpenOptions['headers'] => header && parseHeaders(header)

/** The reading options that files and tables both take. */
export function readOptionsOf(
  flags: Flags,
): Pick<OpenOptions, 'values' | 'caseSensitive' | 'verifyChecksums' | 'limits'> {
  return {
    limits: flags.limits === undefined ? undefined : parseLimits(flags.limits),
    caseSensitive: flags.caseSensitive,
    verifyChecksums: flags.verifyChecksums,
    values: {
      timestamp: 'string',
      binary: flags.binaryAsString ? 'string' : 'bytes',
      time: flags.timeAsInteger ? 'bigint' : undefined,
      geometry: flags.geojson ? 'geojson' : 'wkb',
      invalidText: flags.replaceInvalidText ? 'replace' : 'error',
      int96Zone: flags.int96Zone,
    },
  }
}

/** A dataset, or one version of a table. */
export interface Scannable {
  scan(options?: ScanOptions): Scan
}
