// Takes logins out of what the page is sent, shows, or puts in its address. The page imports this too, so it uses nothing of Node's.

import { isObject } from '../../base/arguments.js'
import { nestsWithin } from '../../base/nesting.js'
import { originOf } from '../../io/schemes.js'
import { parseJson } from '../../table/json/parse.js'
import { withoutSecrets } from '../../table/storage.js'
import type { SourceName } from './protocol.js'

/** Only an address on the web or at Azure can hold a signed query. Elsewhere, `?` is part of a glob or a name. */
export const redactedLocation = (location: string): string =>
  originOf(location)
    ? withoutSecrets(location.replace(/^(https?:\/\/)[^/?]*@/i, '$1'))
    : location.replace(/^([\w+.-]+:\/\/)[^/:]*:[^/]*@/, '$1')

export function nameOfSource(given: readonly string[], hasHeaders = false): SourceName {
  const operands = given.map(redactedLocation)
  return { operands, needsLogin: hasHeaders || operands.some((operand, i) => operand !== given[i]) }
}

/** Some tools keep their login among a table's properties. */
const SECRET_PROPERTY =
  /secret|token|pass(w|phrase)|credential|authorization|(access|account|shared|api|private|sse)[-_.]?key|connection[-_.]?string|\b(sas|pwd)\b/i

/** A JDBC URL has two schemes, and may have its password after a semicolon. */
const WHOLE_URL = /^[\w+.:-]+:\/\/\S+$/

const MAX_JSON_DEPTH = 64

/** At any depth, and also within JSON text, which is how a Delta commit repeats the properties that it sets. */
export function redactedProperties<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(redactedProperties) as Value
  if (isObject(value)) {
    const kept = Object.entries(value).filter(([key]) => !SECRET_PROPERTY.test(key))
    return Object.fromEntries(kept.map(([key, member]) => [key, redactedProperties(member)])) as Value
  }
  if (typeof value !== 'string') return value
  if (WHOLE_URL.test(value)) return withoutSecrets(redactedLocation(value)).replace(/;.*/, '') as Value
  const parsed = (SECRET_PROPERTY.test(value) || value.includes('://')) && parseJson(value)
  if (!parsed || typeof parsed !== 'object') return value
  return (nestsWithin(parsed, MAX_JSON_DEPTH) ? JSON.stringify(redactedProperties(parsed)) : '') as Value
}
