// The options of `open`.

import {
  aBoolean,
  anAbortSignal,
  checkChoice,
  invalidArgument,
  isObject,
  type OptionCheck,
  oneOf,
  optionsOf,
} from '../base/arguments.js'
import { checkLimits, type Limits } from '../base/limits.js'
import { checkKeyOptions, type KeyOptions } from '../crypto/key-options.js'
import { REMOTE_CHECKS, type RemoteOptions } from '../io/remote/options.js'
import { checkValueOptions, type ValueOptions } from '../vector/value-options.js'

export const GENERATED_TYPES = ['string', 'boolean', 'int32', 'int64', 'double', 'date', 'timestamp'] as const

export type GeneratedType = (typeof GENERATED_TYPES)[number]

export type DeclaredPartitions = Readonly<Record<string, GeneratedType>>

/** How `open` finds and reads files. */
export interface OpenOptions extends RemoteOptions {
  /** Which JavaScript type each kind of column becomes. */
  readonly values?: ValueOptions
  /** Takes the union of all files' columns, with null for what a file lacks, and widens types. It reads every footer. */
  readonly mergeSchema?: boolean
  /** `false` ignores `key=value` folders. An object gives the types of some keys, which are otherwise inferred. */
  readonly partitions?: boolean | DeclaredPartitions
  /** `'lazy'` checks each file only before its first row. By default all are checked before any row is returned. */
  readonly schemaCheck?: 'eager' | 'lazy'
  /** Forbids a name to match a column without case. */
  readonly caseSensitive?: boolean
  /** Adds a column of this name, with the path of each row's file. */
  readonly fileNameColumn?: string
  /** Adds a column of this name, with each row's position in its file, from 0. */
  readonly rowNumberColumn?: string
  /** Whether to check each page that has a checksum against it. True by default. */
  readonly verifyChecksums?: boolean
  /** For encrypted files. */
  readonly keys?: KeyOptions
  /** How much a file or a filter may claim before it is refused. */
  readonly limits?: Partial<Limits>
  /** Stops the opening. A scan takes its own. */
  readonly signal?: AbortSignal
}

const aName: OptionCheck = (name, value) => {
  if (typeof value !== 'string' || value === '') throw invalidArgument(name, 'a name for the column', value)
}

const checkPartitions: OptionCheck = (name, value) => {
  if (typeof value === 'boolean') return
  if (!isObject(value)) {
    throw invalidArgument(name, "false, or an object such as { year: 'int32' }", value)
  }
  for (const [key, type] of Object.entries(value)) checkChoice(`${name}.${key}`, type, GENERATED_TYPES)
}

export const checkOpenOptions: OptionCheck = optionsOf<OpenOptions>({
  values: checkValueOptions,
  mergeSchema: aBoolean,
  partitions: checkPartitions,
  schemaCheck: oneOf('eager', 'lazy'),
  caseSensitive: aBoolean,
  fileNameColumn: aName,
  rowNumberColumn: aName,
  verifyChecksums: aBoolean,
  keys: checkKeyOptions,
  limits: checkLimits,
  signal: anAbortSignal,
  ...REMOTE_CHECKS,
})
