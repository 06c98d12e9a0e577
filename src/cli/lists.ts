// The lists that flags take.

import { InvalidArgumentError } from '../base/errors.js'
import { Tokens } from '../expr/tokens.js'
import type { Aggregate } from '../index.js'
import { AGGREGATE_FUNCTIONS, ANY_AGGREGATE } from '../scan/aggregate/functions.js'

/** Splits at commas outside double quotes. A name may hold spaces, but those around it are dropped. */
export function parseColumns(text: string, flag: string): string[] {
  const columns = ['']
  let isQuoted = false
  for (const character of text) {
    if (character === '"') isQuoted = !isQuoted
    if (character === ',' && !isQuoted) columns.push('')
    else columns[columns.length - 1] += character
  }
  if (columns.some(column => column.trim() === ''))
    throw new InvalidArgumentError(`${flag} has an empty name: '${text}'`)
  return columns.map(column => column.trim())
}

/** Each aggregate, under the text that it was typed as. */
export function parseAggregates(text: string): Record<string, Aggregate> {
  const tokens = new Tokens(text, '--select')
  const aggregates: Record<string, Aggregate> = {}
  do {
    const { start } = tokens.current
    const fn = AGGREGATE_FUNCTIONS.find(name => tokens.accept(name.toUpperCase()))
    if (!fn) throw tokens.unexpected(ANY_AGGREGATE)
    tokens.expect('(')
    const column = fn === 'count' && tokens.accept('*') ? undefined : tokens.path()
    tokens.expect(')')
    aggregates[text.slice(start, tokens.consumed)] = { fn, column }
  } while (tokens.accept(','))
  tokens.expectEnd('a comma')
  return aggregates
}

/** `key:type` pairs. The library checks the types. */
export function parsePartitions(text: string): Record<string, string> {
  const pairs = parseColumns(text, '--partitions').map(pair => /^(.+):(\w+)$/s.exec(pair)?.slice(1))
  if (pairs.includes(undefined))
    throw new InvalidArgumentError(`--partitions takes pairs such as year:int32, not '${text}'`)
  return Object.fromEntries(pairs as string[][])
}

/** `name=number` pairs. The library checks the names. */
export function parseLimits(text: string): Record<string, number> {
  const pairs = parseColumns(text, '--limits').map(pair => {
    const [, name, value] = /^(\w+)=(\d+(?:e\d+)?|Infinity)$/.exec(pair) ?? []
    if (!name) throw new InvalidArgumentError(`--limits takes pairs such as pageBytes=2e9, not '${pair}'`)
    return [name, Number(value)]
  })
  return Object.fromEntries(pairs)
}

export function parseHeaders(lines: readonly string[]): Record<string, string> {
  const pairs = lines.map(line => /^([^:]+):(.*)$/s.exec(line)?.slice(1))
  // The line is not shown, since it may be a secret.
  if (pairs.includes(undefined)) throw new InvalidArgumentError("--header takes the form 'Name: value'")
  return Object.fromEntries(pairs as string[][])
}
