// Figures and values as people read them.

import { plainText } from '../../text/csv.js'

const UNKNOWN = '–'
const UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB']
/** A sparkline's bars. The full block is left out, since it would touch the row above. */
const HEIGHTS = '▁▂▃▄▅▆▇'

export const formatCount = (count: number | null | undefined): string => count?.toLocaleString('en-US') ?? UNKNOWN

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${formatCount(count)} ${count === 1 ? one : many}`

export function formatBytes(bytes: number | null | undefined): string {
  if (bytes === null || bytes === undefined) return UNKNOWN
  let [size, unit] = [bytes, 0]
  for (; size >= 999.5 && unit < UNITS.length - 1; unit++) size /= 1000
  return `${size.toFixed(unit === 0 || size >= 99.95 ? 0 : 1)} ${UNITS[unit]}`
}

export const formatRatio = ({
  uncompressedBytes,
  storedBytes,
}: {
  uncompressedBytes: number | null
  storedBytes: number | null
}): string => (uncompressedBytes && storedBytes ? `${(uncompressedBytes / storedBytes).toFixed(1)}×` : UNKNOWN)

/** Only nothing is 0%, and only the whole is 100%: rounding never gives either. */
export function formatPercent(part: number, whole: number): string {
  if (part === 0 || part === whole) return part === 0 ? '0%' : '100%'
  const percent = (100 * part) / whole
  return percent < 0.1 ? '<0.1%' : `${Math.min(percent, 99.9).toFixed(1)}%`
}

/** A time's fraction of only zeros, which would crowd out what tells it from the next. */
const EMPTY_FRACTION = /(?<=^[+-]?[\d-]*T?\d\d:\d\d:\d\d)\.0+(?=Z?$)/

export function formatValue(value: unknown): string {
  if (value === null) return UNKNOWN
  return plainText(value).replace(EMPTY_FRACTION, '') || '""'
}

export function bar(fraction: number, width: number): string {
  const halves = fraction > 0 ? Math.max(1, Math.round(Math.min(fraction, 1) * width * 2)) : 0
  return '━'.repeat(halves >> 1) + '╸'.repeat(halves & 1)
}

export function sparkline(counts: readonly number[]): string {
  const most = Math.max(...counts)
  return counts.map(count => (count === 0 ? ' ' : HEIGHTS[Math.ceil((count / most) * HEIGHTS.length) - 1])).join('')
}

const SHORT_ENCODINGS: Record<string, string> = {
  PLAIN_DICTIONARY: 'dict',
  RLE_DICTIONARY: 'dict',
  DELTA_BINARY_PACKED: 'delta',
  DELTA_LENGTH_BYTE_ARRAY: 'delta length',
  DELTA_BYTE_ARRAY: 'delta prefix',
  BYTE_STREAM_SPLIT: 'byte split',
}

/** Beside another, RLE and BIT_PACKED are only those of the levels. */
export function formatEncodings(encodings: readonly string[]): string {
  const ofValues = encodings.filter(encoding => encoding !== 'RLE' && encoding !== 'BIT_PACKED')
  const names = (ofValues.length > 0 ? ofValues : encodings).map(name => SHORT_ENCODINGS[name] ?? name.toLowerCase())
  return [...new Set(names)].sort().join(', ')
}

export const formatCodecs = (codecs: readonly string[]): string =>
  codecs.map(codec => (codec === 'UNCOMPRESSED' ? 'none' : codec.toLowerCase())).join(', ')
