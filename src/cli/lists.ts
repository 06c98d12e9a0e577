// The lists that flags take.

import { InvalidArgumentError } from '../base/errors.js'
import { Tokens } from '../expr/tokens.js'
import type { Aggregate, Scan } from '../index.js'
import { lookUp } from '../schema/lookup.js'
import type { Path } from '../schema/path.js'

/** Splits at commas outside double quotes. */
export function itemsOf(text: string): string[] {
  const items = ['']
  let isQuoted = false
  for (const character of text) {
    if (character === '"') isQuoted = !isQuoted
    if (character === ',' && !isQuoted) items.push('')
    else items[items.length - 1] += character
  }
  return items
}

export const emptyName = (text: string, flag: string): InvalidArgumentError =>
  new InvalidArgumentError(`${flag} has an empty name: '${text}'`)

/** A name may hold spaces, but those around it are dropped. */
export function parseColumns(text: string, flag: string): string[] {
  const columns = itemsOf(text).map(column => column.trim())
  if (columns.includes('')) throw emptyName(text, flag)
  return columns
}

/** Why a path is not that of a column of the scan's table, if it is not. */
export function faultOfName({ description: { table } }: Scan, path: Path): InvalidArgumentError | undefined {
  try {
    lookUp(table.fields, path, table.caseSensitive)
    return undefined
  } catch (error) {
    if (error instanceof InvalidArgumentError) return error
    throw error
  }
}

const FUNCTION_OF_COLUMN = /^(count|min|max|sum|avg)\s*\((.*)\)$/is
const NAME = String.raw`\s*(?:"(?:[^"]|"")*"|[\p{L}_$][\p{L}\p{M}\p{N}_$]*)\s*`
const PATH = new RegExp(`^${NAME}(?:\\.${NAME})*$`, 'u')

/** Each aggregate, under the text that it was typed as. Undefined if one is more than a function of a column. */
export function plainAggregates(text: string): Record<string, Aggregate> | undefined {
  const aggregates: Record<string, Aggregate> = {}
  for (const item of itemsOf(text)) {
    const typed = item.trim()
    const [, name, argument] = FUNCTION_OF_COLUMN.exec(typed) ?? []
    const fn = name?.toLowerCase() as Aggregate['fn']
    if (fn === 'count' && argument.trim() === '*') aggregates[typed] = { fn }
    else if (fn && PATH.test(argument)) aggregates[typed] = { fn, column: new Tokens(argument, '--select').path() }
    else return undefined
  }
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
