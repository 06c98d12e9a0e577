// Which files are text, by their names. It imports nothing, so that whoever reads Parquet can ask without loading the importer.

export const TEXT_FORMATS = ['csv', 'tsv', 'json', 'jsonl'] as const

export type TextFormat = (typeof TEXT_FORMATS)[number]

/** The delimiter of a `.txt` is found as that of a `.csv` is. */
const EXTENSIONS = new Map<string, TextFormat>([
  ...TEXT_FORMATS.map(format => [format, format] as const),
  ['txt', 'csv'],
  ['tab', 'tsv'],
  ['ndjson', 'jsonl'],
])

/** What a path's extension says, before any `.gz`. */
export const textFormatOf = (path: string): TextFormat | undefined =>
  EXTENSIONS.get(/\.(\w+?)(\.gz)?$/i.exec(path)?.[1].toLowerCase() ?? '')

export const isDelimited = (format: string): format is 'csv' | 'tsv' => format === 'csv' || format === 'tsv'
