// Columns from Hive's `key=value` folders.

import { checkChoice, invalidArgument, type OptionCheck } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { parseDays } from '../expr/exact-text.js'
import { isBefore } from '../expr/key-set.js'
import { placeLiteral } from '../expr/literal.js'
import type { FoundFile } from '../io/open-source.js'
import { FileSchema } from '../schema/file-schema.js'
import { SchemaElement, type SchemaElementInit } from '../schema/schema-element.js'
import { type StoredField, storedFields } from '../schema/stored-field.js'

const STORAGE = {
  string: { type: 'BYTE_ARRAY', logicalType: { type: 'STRING' } },
  boolean: { type: 'BOOLEAN' },
  int32: { type: 'INT32' },
  int64: { type: 'INT64' },
  double: { type: 'DOUBLE' },
  date: { type: 'INT32', logicalType: { type: 'DATE' } },
  timestamp: { type: 'INT64', logicalType: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: true } },
} as const satisfies Record<string, SchemaElementInit>

export type PartitionType = 'string' | 'boolean' | 'int32' | 'int64' | 'double' | 'date' | 'timestamp'

export type DeclaredPartitions = Readonly<Record<string, PartitionType>>

export const checkPartitions: OptionCheck = (name, value) => {
  if (typeof value === 'boolean') return
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw invalidArgument(name, "false, or an object such as { year: 'int32' }", value)
  }
  for (const [key, type] of Object.entries(value)) checkChoice(`${name}.${key}`, type, Object.keys(STORAGE))
}

/** A column that no file stores. */
export function generatedField(name: string, type: PartitionType, nullable: boolean): StoredField {
  const element = new SchemaElement({ name, repetitionType: nullable ? 'OPTIONAL' : 'REQUIRED', ...STORAGE[type] })
  return storedFields(FileSchema.fromSchemaElements([SchemaElement.root('', 1), element]))[0]
}

/** A column with one value in each file: its key, as text, or null. */
export interface ConstantColumn {
  readonly field: StoredField
  readonly keys: readonly (string | null)[]
}

const NULL_VALUE = '__HIVE_DEFAULT_PARTITION__'

/** A `%` that starts no escape stands for itself. Hive escapes single characters, and others the bytes of UTF-8. */
function unescapeName(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, run => {
    try {
      return decodeURIComponent(run)
    } catch {
      return run.replace(/%(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    }
  })
}

/** How many folders all the sources lie in. What those are called says nothing of how the files differ. */
function sharedDepth(files: readonly FoundFile[]): number {
  const [first] = files
  return files.reduce((most, { folders, rootDepth }) => {
    let depth = 0
    while (depth < Math.min(most, rootDepth) && folders[depth] === first.folders[depth]) depth++
    return depth
  }, first.rootDepth)
}

function inferType(texts: readonly string[]): PartitionType {
  const isInt64 = (text: string): boolean =>
    /^(0|-?[1-9]\d*)$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
  if (texts.length === 0) return 'string'
  if (texts.every(isInt64)) return 'int64'
  return texts.every(text => /^\d{4}-/.test(text) && parseDays(text) !== undefined) ? 'date' : 'string'
}

/** The key of a value that the field holds exactly. */
export function keyOfValue(text: string, { name, type, column }: StoredField, file: string): string {
  const { from = 0, to = 0 } = placeLiteral(text, type) ?? {}
  const overflows = typeof from === 'bigint' && column?.physicalType === 'INT32' && BigInt.asIntN(32, from) !== from
  if (typeof from !== 'number' && isBefore(from, to) && !overflows) return String(from)
  throw new InvalidArgumentError(`the partition value ${JSON.stringify(text)} does not fit the declared type`, {
    file,
    column: name,
  })
}

export function partitionColumns(files: readonly FoundFile[], declared: DeclaredPartitions): ConstantColumn[] {
  const depth = sharedDepth(files)
  const columns = new Map<string, (string | null)[]>()
  for (const [position, { folders }] of files.entries()) {
    for (const [level, folder] of folders.entries()) {
      const equals = folder.indexOf('=')
      const name = equals > 0 ? unescapeName(folder.slice(0, equals)) : undefined
      if (name === undefined || (level < depth && !Object.hasOwn(declared, name))) continue
      const texts = columns.get(name) ?? new Array<string | null>(files.length).fill(null)
      const value = folder.slice(equals + 1)
      texts[position] = value === NULL_VALUE ? null : unescapeName(value)
      columns.set(name, texts)
    }
  }
  const absent = Object.keys(declared).find(name => !columns.has(name))
  if (absent !== undefined) throw new InvalidArgumentError(`no file lies in a folder of the partition key ${absent}`)

  return Array.from(columns, ([name, texts]) => {
    const type = Object.hasOwn(declared, name) ? declared[name] : inferType(texts.filter(text => text !== null))
    const field = generatedField(name, type, true)
    return { field, keys: texts.map((text, i) => (text === null ? null : keyOfValue(text, field, files[i].name))) }
  })
}
