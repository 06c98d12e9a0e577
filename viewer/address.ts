// What the page shows, as the part of its address after `#`, which a browser sends to no server.
// Anyone may have written an address, so it is read as plain data, of known keys and types only.

import { isObject } from '../src/base/arguments.js'
import { InvalidArgumentError } from '../src/base/errors.js'
import { TEXT_FORMATS } from '../src/import/formats.js'
import type { Query } from './data/query.js'
import type { SourceSettings } from './data/source.js'

/** What is shown of a source. Any part may name something that the source no longer has. */
export interface Place {
  readonly snapshot?: string
  readonly query?: Query
  readonly tab?: string
  /** Its name, since its position may change. */
  readonly file?: string
}

/** With neither a URL nor a name, it is the source that `marquet view` serves, or none. */
export interface SourceAddress {
  readonly url?: string
  /** Whether the URL has lost a login or a query. */
  readonly isRedacted?: boolean
  /** The name of what was picked or dropped, which only the user can give again. */
  readonly picked?: string
}

export interface Address {
  readonly source: SourceAddress
  /** As `formatSettings` gives them. */
  readonly settings?: string
  readonly place: Place
}

export const isSameSource = (a: SourceAddress, b: SourceAddress): boolean =>
  a.url === b.url && a.picked === b.picked && Boolean(a.isRedacted) === Boolean(b.isRedacted)

/** As `encodeURIComponent` leaves a URL: it has slashes, but all of them are escaped. */
const isEncodedUrl = (text: string): boolean => /%2f/i.test(text) && !/[/?]/.test(text)

/** `url` comes last and takes all the rest as it is, so that a link is made by appending a URL to the page's. */
export function parseAddress(hash: string): Address {
  const [, before = hash.slice(1), rest] = /^#(|.*?&)url=(.+)/s.exec(hash) ?? []
  const isEncoded = rest !== undefined && isEncodedUrl(rest.split('&')[0])
  const parameters = new URLSearchParams(isEncoded ? hash.slice(1) : before)
  const get = (key: string): string | undefined => parameters.get(key) || undefined
  const columns = parameters.getAll('select')
  const order = [...parameters].flatMap(([key, column]) =>
    key === 'asc' || key === 'desc' ? [{ column, descending: key === 'desc' }] : [],
  )
  const sql = get('sql')
  const unsorted = sql ? { sql } : { columns: columns.length > 0 ? columns : undefined, filter: get('where') }
  const query: Query = { ...unsorted, order: order.length > 0 ? order : undefined }
  const url = isEncoded ? get('url') : rest
  return {
    source: url ? { url, isRedacted: parameters.has('redacted') } : { picked: get('picked') },
    settings: get('settings'),
    place: { snapshot: get('snapshot'), query, tab: get('tab'), file: get('file') },
  }
}

export function formatAddress({ source, settings, place }: Address): string {
  const { snapshot, query = {}, tab, file } = place
  const pairs: (readonly [key: string, value: string | undefined])[] = [
    ['picked', source.picked],
    ['settings', settings],
    ['snapshot', snapshot],
    ...(query.columns ?? []).map(column => ['select', column] as const),
    ['where', query.filter],
    ...(query.order ?? []).map(({ column, descending }) => [descending ? 'desc' : 'asc', column] as const),
    ['sql', query.sql],
    ['tab', tab === 'rows' ? undefined : tab],
    ['file', file],
    ['redacted', source.isRedacted ? 'true' : undefined],
  ]
  const parameters = new URLSearchParams()
  for (const [key, value] of pairs) if (value !== undefined) parameters.append(key, value)
  return [String(parameters), source.url && `url=${source.url}`].filter(Boolean).join('&')
}

const HARMLESS_NAME = /^(alt|dl|download|format|generation|raw|ref|v|version|versionId)$/i
const SECRET_NAME = /sig|token|key|auth|cred|pass|pwd|secret|sas|jwt|session|ticket|hmac|hash|code|policy/i
const OPAQUE_TEXT = /[\w+-]{16}/

/**
 * A URL as an address may hold it. A query that was typed stays only if all its parameters are known to be harmless. One that
 * came in a link has been in an address already, and stays unless a name or a long value makes it look secret.
 */
export function addressOfUrl(text: string, from: 'typed' | 'link'): SourceAddress {
  if (!URL.canParse(text, location.href)) return {}
  const url = new URL(text, location.href)
  const isSafe = ([name, value]: [string, string]): boolean =>
    HARMLESS_NAME.test(name) || (from === 'link' && !SECRET_NAME.test(name) && !OPAQUE_TEXT.test(value || name))
  const keepsQuery = [...new URLSearchParams(url.search.replaceAll(';', '&'))].every(isSafe)
  const isRedacted = !keepsQuery || url.username !== '' || url.password !== ''
  Object.assign(url, { username: '', password: '', hash: '', search: keepsQuery ? url.search : '' })
  return { url: url.href, isRedacted }
}

const isText = (value: unknown): boolean => typeof value === 'string'
const isFlag = (value: unknown): boolean => typeof value === 'boolean'

/** The library checks the values further. */
const SETTINGS: Readonly<Record<keyof SourceSettings, (value: unknown) => boolean>> = {
  from: value => ['parquet', ...TEXT_FORMATS].some(format => format === value),
  mergeSchema: isFlag,
  delimiter: isText,
  headerLine: value => value === 'none' || Number.isInteger(value),
  encoding: isText,
  dateOrder: isText,
  decimalMark: isText,
  quotes: isFlag,
  backslashEscapes: isFlag,
  skipLast: Number.isInteger,
  keepBlankRows: isFlag,
  nulls: value => Array.isArray(value) && value.every(isText),
  types: value => isObject(value) && Object.values(value).every(isText),
}

/** Equal settings give equal text. */
export function formatSettings(settings: SourceSettings): string | undefined {
  const keys = Object.keys(SETTINGS) as (keyof SourceSettings)[]
  const text = JSON.stringify(Object.fromEntries(keys.map(key => [key, settings[key]])))
  return text === '{}' ? undefined : text
}

export function parseSettings(text: string | undefined): SourceSettings | undefined {
  if (text === undefined) return undefined
  let settings: unknown
  try {
    settings = JSON.parse(text)
  } catch (cause) {
    throw new InvalidArgumentError('the settings in the address are not JSON; the link may have been cut short', {
      cause,
    })
  }
  const fits = ([key, value]: [string, unknown]): boolean =>
    Object.hasOwn(SETTINGS, key) && SETTINGS[key as keyof SourceSettings](value)
  if (isObject(settings) && Object.entries(settings).every(fits)) return settings
  throw new InvalidArgumentError('the address has settings that the viewer does not take')
}
