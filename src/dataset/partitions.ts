// Columns that no file stores: those of Hive's `key=value` folders, and the files' names.

import { InvalidArgumentError, SchemaIncompatibleError } from '../base/errors.js'
import { parseDays } from '../expr/exact-text.js'
import { isBefore } from '../expr/key-set.js'
import { placeLiteral } from '../expr/literal.js'
import type { FoundFile } from '../io/store.js'
import type { DataType } from '../schema/field.js'
import { FileSchema } from '../schema/file-schema.js'
import { fieldNamed } from '../schema/lookup.js'
import { SchemaElement } from '../schema/schema-element.js'
import { storageOf } from '../schema/storage.js'
import { type StoredField, storedFields } from '../schema/stored-field.js'
import type { DeclaredPartitions, GeneratedType } from './options.js'

const TYPES: Record<GeneratedType, DataType> = {
  string: { kind: 'string' },
  boolean: { kind: 'boolean' },
  int32: { kind: 'integer', bits: 32, signed: true },
  int64: { kind: 'integer', bits: 64, signed: true },
  double: { kind: 'float', bits: 64 },
  date: { kind: 'date' },
  timestamp: { kind: 'timestamp', unit: 'MICROS', utc: true },
}

export function generatedField(name: string, given: GeneratedType | DataType, nullable: boolean): StoredField {
  const { physicalType: type, width, logicalType } = storageOf(typeof given === 'string' ? TYPES[given] : given)
  const typeLength = type === 'FIXED_LEN_BYTE_ARRAY' ? width : undefined
  const repetitionType = nullable ? 'OPTIONAL' : 'REQUIRED'
  const element = new SchemaElement({ name, repetitionType, type, typeLength, logicalType })
  return storedFields(FileSchema.fromSchemaElements([SchemaElement.root('', 1), element]))[0]
}

/** A column with one value in each file: its key as text, null, or undefined for a file of which it says nothing. */
export interface ConstantColumn {
  readonly field: StoredField
  readonly keys: readonly (string | null | undefined)[]
}

export const NULL_VALUE = '__HIVE_DEFAULT_PARTITION__'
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

/** A `key=value` folder's key, and its value or null. Undefined for any other name. */
export function parseFolder(folder: string): { name: string; text: string | null } | undefined {
  const equals = folder.indexOf('=')
  if (equals <= 0) return undefined
  const value = folder.slice(equals + 1)
  return { name: unescapeName(folder.slice(0, equals)), text: value === NULL_VALUE ? null : unescapeName(value) }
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

export function inferType(all: Texts): GeneratedType {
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
      const { name, text } = parseFolder(folder) ?? {}
      if (name === undefined || (level < depth && !Object.hasOwn(declared, name))) continue
      const texts = columns.get(name) ?? files.map(() => undefined)
      texts[position] = text
      columns.set(name, texts)
    }
  }
  const absent = Object.keys(declared).find(name => !columns.has(name))
  if (absent !== undefined) throw new InvalidArgumentError(`no file lies in a folder of the partition key ${absent}`)
  return columns
}

/** Undefined unless the field holds the value exactly. */
export function keyOfValue(text: string, { type }: StoredField): string | undefined {
  const { from = 0, to = 0 } = placeLiteral(text, type) ?? {}
  if (typeof from === 'number' || !isBefore(from, to)) return undefined
  const { bits = 64, signed = true } = type.kind === 'integer' ? type : type.kind === 'date' ? { bits: 32 } : {}
  const overflows = typeof from === 'bigint' && bits < 64 && BigInt[signed ? 'asIntN' : 'asUintN'](bits, from) !== from
  return overflows ? undefined : String(from)
}

/** As `keyOfValue`, for a folder that may stand for null, or be absent. */
export function keyOfFolder(text: Texts[number], field: StoredField): Texts[number] {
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

/** A `recorded` type holds unless a folder does not fit it, as one from another writer may not. */
export function partitionColumns(
  files: readonly FoundFile[],
  declared: DeclaredPartitions,
  storedFields: readonly StoredField[],
  recorded: ReadonlyMap<string, DataType>,
): ConstantColumn[] {
  return [...textsByKey(files, declared)].flatMap(([name, texts]) => {
    const isDeclared = Object.hasOwn(declared, name)
    const stored = fieldNamed(storedFields, name)
    if (stored && !isDeclared) return standIn(stored, texts)
    const known = isDeclared ? undefined : recorded.get(name)
    if (known) {
      const field = generatedField(name, known, true)
      const keys = texts.map(text => keyOfFolder(text, field))
      if (keys.every((key, i) => key !== undefined || texts[i] === undefined)) return { field, keys }
    }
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

/** A table's `partitionValues`. */
export const partitionValuesOf =
  (columns: readonly ConstantColumn[]) =>
  (name: string): (string | null)[] | undefined =>
    columns.find(({ field }) => field.name === name)?.keys.map(key => key ?? null)

/** The columns of a table. A key that stands in for a stored column takes that column's place. */
export const fieldsByName = (
  stored: readonly StoredField[],
  keys: readonly ConstantColumn[],
): Map<string, StoredField> => new Map([...stored, ...keys.map(({ field }) => field)].map(field => [field.name, field]))

/** For a file that has a key's column, and lies in no folder of that key. */
export const storedBesideFolders = (file: string, column: string): SchemaIncompatibleError =>
  new SchemaIncompatibleError(
    'the file stores it, but other files take it from their folders; partitions: false ignores those',
    { file, column },
  )

export function fileNames(name: string, files: readonly FoundFile[]): ConstantColumn {
  const field = generatedField(name, 'string', false)
  return { field, keys: files.map(file => keyOfValue(file.name, field) ?? null) }
}
