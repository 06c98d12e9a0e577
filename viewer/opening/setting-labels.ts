// What the page calls each setting, and each of its usual values.

import type { SourceSettings } from '../data/source.js'

export const SETTING_NAMES: Record<keyof SourceSettings, string> = {
  from: 'Format',
  encoding: 'Encoding',
  delimiter: 'Delimiter',
  headerLine: 'Header line',
  skipLast: 'Last rows to leave out',
  dateOrder: 'Dates',
  decimalMark: 'Decimal mark',
  nulls: 'Texts that mean null',
  types: 'Column types',
  quotes: 'Quotes are plain text',
  backslashEscapes: 'A backslash escapes a quote',
  keepBlankRows: 'Keep blank rows',
  mergeSchema: 'Merge the schemas',
}

export const VALUE_NAMES = {
  from: { csv: 'CSV', tsv: 'TSV', json: 'JSON or JSON Lines' },
  delimiter: { ',': 'Comma', ';': 'Semicolon', '\t': 'Tab', '|': 'Vertical bar', ' ': 'Space', ':': 'Colon' },
  dateOrder: { dmy: 'Day first (31/12/2024)', mdy: 'Month first (12/31/2024)', ymd: 'Year first (24/12/31)' },
  decimalMark: { '.': 'Decimal point (1,234.5)', ',': 'Decimal comma (1.234,5)' },
  encoding: {
    'utf-8': 'UTF-8',
    'utf-16le': 'UTF-16',
    'windows-1252': 'Western (Windows-1252)',
    macintosh: 'Western (Mac)',
    'windows-1250': 'Central European (Windows-1250)',
    'iso-8859-2': 'Central European (ISO 8859-2)',
    'windows-1257': 'Baltic (Windows-1257)',
    'windows-1251': 'Cyrillic (Windows-1251)',
    'koi8-r': 'Cyrillic (KOI8-R)',
    'windows-1253': 'Greek (Windows-1253)',
    'windows-1254': 'Turkish (Windows-1254)',
    'windows-1255': 'Hebrew (Windows-1255)',
    'windows-1256': 'Arabic (Windows-1256)',
    'windows-874': 'Thai (Windows-874)',
    'windows-1258': 'Vietnamese (Windows-1258)',
    gb18030: 'Simplified Chinese (GB 18030)',
    big5: 'Traditional Chinese (Big5)',
    shift_jis: 'Japanese (Shift JIS)',
    'euc-jp': 'Japanese (EUC-JP)',
    'euc-kr': 'Korean (EUC-KR)',
  },
} satisfies Partial<Record<keyof SourceSettings, Record<string, string>>>

/** For the button that makes one change. */
export function labelOf(change: SourceSettings): string {
  const { from, headerLine, skipLast, nulls, types } = change
  if (from) return `Read it as ${from.toUpperCase()}`
  if (headerLine) return headerLine === 'none' ? 'There is no header' : `The header is line ${headerLine}`
  if (skipLast) return 'Leave out the last row'
  if (nulls) return `Read ${JSON.stringify(nulls[0])} as null`
  if (types) return Object.values(types)[0] === 'string' ? 'Keep the column as text' : 'Take such times for UTC'
  const [[name, value]] = Object.entries(change) as [keyof SourceSettings, unknown][]
  const names: Record<string, string> | undefined = VALUE_NAMES[name as keyof typeof VALUE_NAMES]
  const label = names?.[String(value)] ?? SETTING_NAMES[name]
  return name === 'delimiter' ? `Split at each ${label.toLowerCase()}` : label
}
