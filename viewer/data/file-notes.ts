// What the rows of Parquet files do not show: columns that are locked, and columns that only later files have.

import { DecryptionError, MarquetError, MissingKeyError, SchemaIncompatibleError } from '../../src/base/errors.js'
import { mapAhead } from '../../src/base/look-ahead.js'
import { pace } from '../../src/base/pace.js'
import type { FileTable } from '../../src/dataset/combined-table.js'
import type { ParquetFile } from '../../src/file/parquet-file.js'
import { type DataFile, FILES_AT_ONCE } from '../../src/scan/table.js'
import type { Field } from '../../src/schema/field.js'
import { fieldNamed } from '../../src/schema/lookup.js'
import { formatPath } from '../../src/schema/path.js'
import { columnsOf } from '../../src/schema/stored-field.js'
import { count, counted } from '../ui/format.js'
import type { Note, SourceSettings } from './source.js'

/** Each costs a footer. */
const MOST_FILES = 64
const MOST_NAMES = 5

/** The stored paths of the columns whose keys are missing. Throws for a key that is wrong. */
export async function lockedIn(file: ParquetFile): Promise<string[]> {
  const rowGroup = file.lazyMetadata.rowGroups.findIndex(({ numRows }) => numRows > 0)
  const locked: string[] = []
  for (const column of file.keyOf && rowGroup >= 0 ? columnsOf(file.fields) : []) {
    await file.unlock([column], [rowGroup]).catch(error => {
      if (!(error instanceof MissingKeyError)) throw error
      locked.push(formatPath(column.path))
    })
  }
  return locked
}

function listed(names: readonly string[]): string {
  const more = names.length - MOST_NAMES
  return names.slice(0, MOST_NAMES).join(', ') + (more > 0 ? ` and ${count(more)} more` : '')
}

/** The paths of the fields that `known` lacks. Each file may shred a variant in its own way. */
function extraIn(fields: readonly Field[], known: readonly Field[], parents: readonly string[] = []): string[] {
  return fields.flatMap(({ name, type, children }) => {
    const own = fieldNamed(known, name)
    if (!own) return formatPath([...parents, name])
    return type.kind === own.type.kind && type.kind !== 'variant'
      ? extraIn(children, own.children, [...parents, name])
      : []
  })
}

/** Evenly spread, from the first to the last. */
function sampleOf<Item>(items: readonly Item[]): readonly Item[] {
  if (items.length <= MOST_FILES) return items
  return Array.from({ length: MOST_FILES }, (_, i) => items[Math.round((i * (items.length - 1)) / (MOST_FILES - 1))])
}

export async function* fileNotes(
  table: FileTable,
  settings: SourceSettings,
  signal: AbortSignal,
): AsyncGenerator<Note> {
  const [locked, extra, misfits] = [new Set<string>(), new Set<string>(), new Set<string>()]
  let compared = 0
  let refusal: DecryptionError | undefined

  async function compare(dataFile: DataFile): Promise<void> {
    try {
      const file = await dataFile.open(signal)
      for (const path of extraIn(file.fields, table.fields)) extra.add(path)
      compared++
      for (const path of await lockedIn(file)) locked.add(path)
      dataFile.fieldsOf(file, table.fields)
    } catch (error) {
      if (error instanceof SchemaIncompatibleError) misfits.add(error.place.column ?? '')
      else if (error instanceof DecryptionError) refusal ??= error
      // A scan that comes to the file tells of any other fault.
      else if (!(error instanceof MarquetError)) throw error
    }
  }
  for await (const _ of mapAhead(sampleOf(table.files), FILES_AT_ONCE, compare)) await pace(signal)

  if (locked.size > 0)
    yield {
      text: `There is no key for ${counted(locked.size, 'encrypted column')}: ${listed([...locked])}.`,
      locked: [...locked],
    }
  else if (refusal) yield { text: `${refusal.place.file} cannot be read without other keys.`, locked: [] }

  const { length } = table.files
  const choices = [{ label: 'Merge the schemas', settings: { ...settings, mergeSchema: true } }]
  if (settings.mergeSchema) {
    const choice = { label: "Use only the first file's", settings: { ...settings, mergeSchema: false } }
    if (length > 1)
      yield {
        text: `The columns of all ${count(length)} files are merged. What a file lacks is null.`,
        choices: [choice],
      }
  } else if (extra.size > 0) {
    yield {
      text: `Later files have columns that the first lacks, and that are not shown: ${listed([...extra])}.`,
      choices,
    }
  } else if (misfits.size > 0) {
    yield { text: `Later files differ from the first in ${listed([...misfits])}.`, choices }
  } else if (compared < length) {
    const text = `The columns are those of the first file. Only ${count(compared)} of ${count(length)} files were checked for others.`
    yield { text, choices }
  }
}
