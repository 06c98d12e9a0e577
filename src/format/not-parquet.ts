// Says what a file is, when it is not the Parquet file that the user took it for.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: the patterns match file signatures

const SIGNATURES: readonly (readonly [start: RegExp, what: string])[] = [
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer; `git lfs pull` fetches the file that it stands for'],
  [/^\x1f\x8b/, 'a gzip file; decompress it first, or give gzipped text to readCsv or readJson from marquet/import'],
  [/^\x28\xb5\x2f\xfd/, 'a Zstandard file; decompress it first'],
  [/^PK\x03\x04/, 'a ZIP archive or an Excel workbook'],
  [/^(ARROW1|FEA1)/, 'an Arrow IPC (Feather) file'],
  [/^ORC/, 'an ORC file'],
  [/^Obj\x01/, 'an Avro file'],
  [/^SQLite format 3/, 'an SQLite database'],
  [/^.{8}DUCK/s, 'a DuckDB database'],
  [/^\s*<(!doctype html|html)/i, 'an HTML page, perhaps the error page of a failed download'],
  [/^\s*<[?\w]/, 'XML, perhaps the error reply of a failed download'],
  [/^\s*\{\s*"format-version"/, 'Iceberg table metadata, which openTable from marquet/iceberg reads'],
  [/^\s*[{[]/, 'JSON, which readJson from marquet/import reads'],
  [/^\0+$/, 'a run of zero bytes, as a failed copy or write leaves'],
]

/** One character for each byte; UTF-16 and a byte order mark are reduced to the ASCII that they hold. */
function asCharacters(head: Uint8Array): string {
  const characters = String.fromCharCode(...head)
  if (/^(\xff\xfe|\xfe\xff)/.test(characters)) return characters.slice(2).replaceAll('\0', '')
  return characters.replace(/^\xef\xbb\xbf/, '')
}

const OR_OTHER_TEXT = 'or other text, which readCsv from marquet/import reads'

function describeText(characters: string): string | undefined {
  if (/[\0-\x08\x0e-\x1f]/.test(characters)) return undefined
  if (/[,;|]/.test(characters)) return `CSV ${OR_OTHER_TEXT}`
  return characters.includes('\t') ? `TSV ${OR_OTHER_TEXT}` : 'plain text'
}

/** The reason to give for a file that starts with `head` and does not end in a Parquet footer. */
export function explainMissingFooter(head: Uint8Array, size: number): string {
  if (size === 0) return 'the file is empty (0 bytes)'
  const characters = asCharacters(head)
  if (/^PAR[1E]/.test(characters)) {
    return `the file starts as Parquet but has no footer after its ${size} bytes: it is truncated, or its writer has not finished`
  }
  const what = SIGNATURES.find(([start]) => start.test(characters))?.[1] ?? describeText(characters)
  return `not a Parquet file: ${what ? `it looks like ${what}` : 'it neither starts nor ends with "PAR1"'}`
}
