// Columns that no file stores: those of Hive's `key=value` folders, and the files' names.

import { InvalidArgumentError } from '../base/errors.js'
import { parseDays } from '../expr/exact-text.js'
import { isBefore } from '../expr/key-set.js'
import { placeLiteral } from '../expr/literal.js'
import type { FoundFile } from '../io/store.js'
import { FileSchema } from '../schema/file-schema.js'
import { fieldNamed } from '../schema/lookup.js'
import { SchemaElement, type SchemaElementInit } from '../schema/schema-element.js'
import { type StoredField, storedFields } from '../schema/stored-field.js'
import type { DeclaredPartitions, GeneratedType } from './options.js'

const STORAGE = {
  string: { type: 'BYTE_ARRAY', logicalType: { type: 'STRING' } },
  boolean: { type: 'BOOLEAN' },
  int32: { type: 'INT32' },
  int64: { type: 'INT64' },
  double: { type: 'DOUBLE' },
  date: { type: 'INT32', logicalType: { type: 'DATE' } },
  timestamp: { type: 'INT64', logicalType: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: true } },
} as const satisfies Record<GeneratedType, SchemaElementInit>

export function generatedField(name: string, type: GeneratedType, nullable: boolean): StoredField {
  const element = new SchemaElement({ name, repetitionType: nullable ? 'OPTIONAL' : 'REQUIRED', ...STORAGE[type] })
  return storedFields(FileSchema.fromSchemaElements([SchemaElement.root('', 1), element]))[0]
}

/** A column with one value in each file: its key as text, null, or undefined for a file of which it says nothing. */
export interface ConstantColumn {
  readonly field: StoredField
  readonly keys: readonly (string | null | undefined)[]
}

const NULL_VALUE = '__HIVE_DEFAULT_PARTITION__'
/** What DuckDB calls the folder of nulls. In a text key, it may as well be that word. */
const NULL_WORD = 'NULL'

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

function inferType(all: Texts): GeneratedType {
  const texts = all.filter((text): text is string => typeof text === 'string' && text !== NULL_WORD)
  const isInt64 = (text: string): boolean =>
    /^(0|-?[1-9]\d*)$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
  if (texts.length === 0) return 'string'
  if (texts.every(isInt64)) return 'int64'
  return texts.every(text => /^\d{4}-/.test(text) && parseDays(text) !== undefined) ? 'date' : 'string'
}

/** For each file, its folder's value, null, or undefined if it lies in no folder of the key. */
type Texts = (string | null | undefined)[]

function textsByKey(files: readonly FoundFile[], declared: DeclaredPartitions): Map<string, Texts> {
  const depth = sharedDepth(files)
  const columns = new Map<string, Texts>()
  for (const [position, { folders }] of files.entries()) {
    for (const [level, folder] of folders.entries()) {
      const equals = folder.indexOf('=')
      const name = equals > 0 ? unescapeName(folder.slice(0, equals)) : undefined
      if (name === undefined || (level < depth && !Object.hasOwn(declared, name))) continue
      const texts = columns.get(name) ?? files.map(() => undefined)
      const value = folder.slice(equals + 1)
      texts[position] = value === NULL_VALUE ? null : unescapeName(value)
      columns.set(name, texts)
    }
  }
  const absent = Object.keys(declared).find(name => !columns.has(name))
  if (absent !== undefined) throw new InvalidArgumentError(`no file lies in a folder of the partition key ${absent}`)
  return columns
}

/** Undefined unless the field holds the value exactly. */
function keyOfValue(text: string, { type }: StoredField): string | undefined {
  const { from = 0, to = 0 } = placeLiteral(text, type) ?? {}
  if (typeof from === 'number' || !isBefore(from, to)) return undefined
  const { bits = 64, signed = true } = type.kind === 'integer' ? type : type.kind === 'date' ? { bits: 32 } : {}
  const overflows = typeof from === 'bigint' && bits < 64 && BigInt[signed ? 'asIntN' : 'asUintN'](bits, from) !== from
  return overflows ? undefined : String(from)
}

/** As `keyOfValue`, for a folder that may stand for null, or be absent. */
function keyOfFolder(text: Texts[number], field: StoredField): Texts[number] {
  if (typeof text !== 'string') return text
  return text === NULL_WORD && field.type.kind !== 'string' ? null : keyOfValue(text, field)
}

/** Types whose values a folder's name gives whole. One for a timestamp or a float may have been rounded. */
const SPELLED_KINDS = ['string', 'integer', 'date', 'boolean']

/** Where files store the key's column too, the folders stand in for it, and so prune, only if nothing can be lost. */
function standIn(stored: StoredField, texts: Texts): ConstantColumn | [] {
  if (!SPELLED_KINDS.includes(stored.type.kind) || (stored.type.kind === 'string' && texts.includes(NULL_WORD)))
    return []
  const keys = texts.map(text => keyOfFolder(text, stored))
  return keys.includes(undefined) || (keys.includes(null) && !stored.nullable) ? [] : { field: stored, keys }
}

export function partitionColumns(
  files: readonly FoundFile[],
  declared: DeclaredPartitions,
  storedFields: readonly StoredField[],
): ConstantColumn[] {
  return [...textsByKey(files, declared)].flatMap(([name, texts]) => {
    const isDeclared = Object.hasOwn(declared, name)
    const stored = fieldNamed(storedFields, name)
    if (stored && !isDeclared) return standIn(stored, texts)
    const type = isDeclared ? declared[name] : inferType(texts)
    const field = generatedField(name, type, true)
    const keys = texts.map((text, i) => {
      const key = keyOfFolder(text, field)
      if (key !== undefined || text === undefined) return key
      const reason = `the partition value ${JSON.stringify(text)} does not fit the declared type`
      throw new InvalidArgumentError(reason, { file: files[i].name, column: name })
    })
    return { field, keys }
  })
}

export function fileNames(name: string, files: readonly FoundFile[]): ConstantColumn {
  const field = generatedField(name, 'string', false)
  return { field, keys: files.map(file => keyOfValue(file.name, field) ?? null) }
}
