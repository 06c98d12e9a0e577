// Writes a variant as text that is the same for equal values, however they are encoded or shredded.

import { type Exact, parseNumeral } from '../../expr/exact-text.js'
import { BASIC, PRIMITIVE } from '../../variant/encoding.js'
import { converterOf, MetadataCache } from '../../variant/metadata.js'
import { ValueReader } from '../../variant/read.js'
import { Scalars } from '../../variant/scalars.js'
import { formatDecimal } from '../../vector/numbers.js'
import { stringify } from '../../vector/stringify.js'
import type { Reading } from '../../vector/value-options.js'
import type { Converter } from '../../vector/vector.js'

const TYPE_NAMES = new Map<number, string>(Object.entries(PRIMITIVE).map(([name, id]) => [id, name]))

const withoutTrailingZeros = (text: string): string => text.replace(/(?:(\.\d*[1-9])|\.)0*(Z?)$/, '$1$2')

/** Reads each scalar as its text. Numbers of all types are spelled alike, and so are timestamps of both units. */
class SpelledScalars extends Scalars {
  override read(bytes: Uint8Array, at: number): string {
    const value = super.read(bytes, at)
    const type = (bytes[at] & 3) === BASIC.shortString ? 'string' : (TYPE_NAMES.get(bytes[at] >> 2) as string)
    if (/^(null|true|false|string)$/.test(type)) return stringify(value)
    if (/(micros|nanos)$/i.test(type)) return `timestamp(${withoutTrailingZeros(String(value))})`
    if (!/^(int|decimal|float|double)/.test(type)) return `${type}(${stringify(value)})`
    const exact: Exact | undefined = parseNumeral(String(value))
    return exact ? withoutTrailingZeros(formatDecimal(exact.digits, -exact.exponent)) : String(value)
  }
}

class SpellingReader extends ValueReader {
  override readonly scalars: Scalars = new SpelledScalars({ timestamp: 'string' })
}

function joined(value: unknown): string {
  if (typeof value === 'string') return value
  if (Array.isArray(value)) return `[${value.map(joined).join(',')}]`
  const members = Object.entries(value as object).sort(([a], [b]) => (a < b ? -1 : 1))
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${joined(member)}`).join(',')}}`
}

export function variantSpeller({ limits }: Reading): Converter {
  const reader = new SpellingReader({ limits })
  return converterOf(new MetadataCache(reader.scalars.invalid), (...variant) => joined(reader.read(...variant)))
}
