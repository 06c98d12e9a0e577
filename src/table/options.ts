import { aBoolean, anAbortSignal, type OptionCheck, optionsOf } from '../base/arguments.js'
import { checkLimits } from '../base/limits.js'
import type { OpenOptions } from '../dataset/options.js'
import { REMOTE_CHECKS, type RemoteOptions } from '../io/remote/options.js'
import type { ScanOptions } from '../scan/options.js'
import { checkValueOptions } from '../vector/value-options.js'

/** How a table's rows are read, wherever it came from. */
export type ReadOptions = Pick<OpenOptions, 'values' | 'caseSensitive' | 'verifyChecksums' | 'limits'>

/**
 * How a table is reached and read. These options mean what they do for `open`. `headers` go only to the origin of the
 * table's own URL, and a remote table cannot name a local file.
 *
 * `limits` also bound a table's own files:
 *
 * | Limit | Applies to |
 * | --- | --- |
 * | `manifestBytes` | In Iceberg, each metadata file, catalog reply, manifest list, manifest and deletion vector, stored and decompressed. In Delta Lake, each commit, JSON checkpoint and deletion vector, and all the commits since the checkpoint together. |
 * | `manifestBytes`, or 16 MB if that is more | The memory for what is made of one Iceberg file: 256 bytes a record, 32 a JSON value, 16 a run of deleted rows, and 8 a row of a delete file |
 * | `avroBlockBytes` | One block of a manifest or a manifest list, decompressed |
 * | `schemaDepth`, `schemaWidth` | Each schema in the metadata |
 */
export interface OpenTableOptions extends ReadOptions, RemoteOptions, Pick<OpenOptions, 'signal'> {}

export const READ_CHECKS: Record<keyof ReadOptions, OptionCheck> = {
  values: checkValueOptions,
  caseSensitive: aBoolean,
  verifyChecksums: aBoolean,
  limits: checkLimits,
}

export const OPEN_CHECKS: Record<keyof OpenTableOptions, OptionCheck> = {
  ...READ_CHECKS,
  signal: anAbortSignal,
  ...REMOTE_CHECKS,
}

export const checkOpenTableOptions: OptionCheck = optionsOf<OpenTableOptions>(OPEN_CHECKS)

export const checkedWhereUsed: OptionCheck = () => {}

/** Checks only the names of a scan's options, so that the message for a misspelt one lists a table's `own` as well. */
export function scanOptionNames<Own>(...own: (keyof Own)[]): OptionCheck {
  const common: Record<keyof ScanOptions, OptionCheck> = {
    threads: checkedWhereUsed,
    batchSize: checkedWhereUsed,
    pushdown: checkedWhereUsed,
    signal: checkedWhereUsed,
    onProgress: checkedWhereUsed,
    onStats: checkedWhereUsed,
  }
  return optionsOf({ ...common, ...Object.fromEntries(own.map(name => [name, checkedWhereUsed])) })
}
