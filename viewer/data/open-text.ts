// Shows CSV or JSON. Where the importer's messages would name a setting, the page offers a choice.

import { type ErrorPlace, MarquetError, withPlace } from '../../src/base/errors.js'
import type { FilesContents } from '../../src/cli/view/protocol.js'
import { readTextFiles, withoutStrays } from '../../src/import/dataset.js'
import { isDelimited, TEXT_FORMATS, type TextFormat, textFormatOf } from '../../src/import/formats.js'
import type { Wording } from '../../src/import/options.js'
import { typesNamed } from '../../src/import/values/column-type.js'
import { startsAsParquet } from '../../src/io/folder-rules.js'
import type { FoundFile } from '../../src/io/store.js'
import { findingOf, mayBeText, textFormatsOf } from '../../src/table-formats/recognise.js'
import { labelOf, SETTING_NAMES } from '../opening/setting-labels.js'
import {
  forDisplay,
  type Note,
  type Opening,
  type Origin,
  Question,
  type Source,
  type SourceSettings,
} from './source.js'

/** Names decide, as for the command. The JSON of a failed download must not pass for rows. */
export async function isText(
  files: readonly FoundFile[],
  from: SourceSettings['from'],
  signal: AbortSignal,
): Promise<boolean> {
  if (from) return TEXT_FORMATS.some(format => format === from)
  const named = files.find(({ name }) => textFormatOf(name))
  if (!named || (await startsAsParquet(named, signal))) return false
  return textFormatsOf(files.map(({ name }) => name)) !== undefined
}

/** For a failure to open a file as Parquet. */
export function askIfText(error: unknown): never {
  if (!mayBeText(error)) throw error
  const choices = (['csv', 'json'] as const).map(from => ({ label: labelOf({ from }), settings: { from } }))
  throw new Question({ text: withPlace(findingOf(error), error.place), choices })
}

/** Stands for a setting in a message. Values are quoted as JSON there, and so hold no such character. */
const MARK = /\0(\d+)\0/g

/** Turns the importer's advice into choices. */
class Adviser {
  readonly #settings: SourceSettings
  readonly #named: [name: keyof SourceSettings, value: unknown][] = []

  constructor(settings: SourceSettings) {
    this.#settings = settings
  }

  readonly nameSetting: Wording['nameSetting'] = (name, value) =>
    `\0${this.#named.push([name as keyof SourceSettings, value]) - 1}\0`

  /** Advice is a message's last clause. */
  noteOf(reason: string, place: ErrorPlace): Note {
    const named = Array.from(reason.matchAll(MARK), ([, at]) => this.#named[Number(at)]).filter(Boolean)
    const adviceStart = reason.lastIndexOf(named[0]?.[0] === 'from' ? ': ' : '; ', reason.search(MARK))
    const finding = adviceStart > 0 ? reason.slice(0, adviceStart) : reason
    const text = finding.replace(MARK, (_, at) => {
      const [name, value = ''] = this.#named[at] ?? []
      return `“${SETTING_NAMES[name]}” ${value}`.trim()
    })
    // This advice spells out only the first of its orders.
    if (finding.includes('has no century')) named.splice(1, 0, ['dateOrder', 'mdy'], ['dateOrder', 'ymd'])
    const changes = adviceStart > 0 ? named.filter(([, value]) => value !== undefined) : []
    const choices = changes.map(([name, value]) => ({
      label: labelOf({ [name]: value }),
      settings: this.#with({ [name]: value }),
    }))
    return { text: withPlace(text, place), choices }
  }

  #with(change: SourceSettings): SourceSettings {
    const { nulls = [], types } = this.#settings
    if (change.nulls) return { ...this.#settings, nulls: [...nulls, ...change.nulls] }
    return { ...this.#settings, ...change, types: change.types ? { ...types, ...change.types } : types }
  }
}

/** The format of the files whose names say none. Beside CSV, JSON is likely to be its description. */
function usualFormat(files: readonly FoundFile[]): TextFormat {
  const named = files.filter(({ name }) => !/\.txt$/i.test(name)).flatMap(({ name }) => textFormatOf(name) ?? [])
  return named.find(isDelimited) ?? named[0] ?? 'csv'
}

export async function openText(
  { title, name, options: given, settings: chosen }: Omit<FilesContents, 'kind' | 'files'>,
  found: readonly FoundFile[],
  signal: AbortSignal,
  onProgress: Opening['onProgress'],
): Promise<Source> {
  const usual = (chosen.from as TextFormat | undefined) ?? usualFormat(found)
  const wereNamed = found.length === name.operands.length
  const files = wereNamed ? found : withoutStrays(found, () => usual)
  const settings = textFormatsOf(name.operands) ? chosen : { ...chosen, from: usual }
  const { from, types = {}, ...reading } = settings
  const origin: Origin = { ...name, format: isDelimited(usual) ? 'csv' : 'json', settings }
  const options = forDisplay(given)
  const adviser = new Adviser(settings)
  const notes: Note[] = []
  const formatOf = (file: string): TextFormat => (from as TextFormat | undefined) ?? textFormatOf(file) ?? usual
  const withFormats = files.map(file => ({ ...file, format: formatOf(file.name) }))

  const dataset = await readTextFiles(withFormats, {
    ...reading,
    values: options.values,
    limits: options.limits,
    partitions: options.partitions,
    types: typesNamed(Object.entries(types), 'the page'),
    nameSetting: adviser.nameSetting,
    signal,
    onProgress,
    onNote: (reason, place) =>
      notes.push(adviser.noteOf(reason, { ...place, file: files.length > 1 ? place.file : undefined })),
  }).catch(error => {
    if (!(error instanceof MarquetError) || error.reason.search(MARK) < 0) throw error
    throw new Question(adviser.noteOf(error.reason, error.place), origin)
  })
  const { table } = dataset.scan().output
  const start = { table, keyOf: () => '', files: async () => [] }
  return { title, origin, options, notes: () => notes, hasManyFiles: false, start }
}
