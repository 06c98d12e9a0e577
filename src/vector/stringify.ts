import { invalidArgument, refuseSurplus } from '../base/arguments.js'
import { toBase64 } from '../base/bytes.js'

function stringifyNumber(value: number): string {
  if (!Number.isFinite(value)) return `"${value}"`
  // With a point, so that parsers which have integers keep the sign.
  return Object.is(value, -0) ? '-0.0' : String(value)
}

function stringifyObject(value: object): string {
  if (Array.isArray(value)) return `[${value.map(stringify).join(',')}]`
  if (value instanceof Uint8Array) return `"${toBase64(value)}"`
  if (value instanceof Map || ArrayBuffer.isView(value)) return stringifyObject([...(value as Iterable<unknown>)])
  if ('toJSON' in value && typeof value.toJSON === 'function') return stringify(value.toJSON())
  let members = ''
  for (const [key, member] of Object.entries(value)) {
    if (member !== undefined) members += `${members && ','}${JSON.stringify(key)}:${stringify(member)}`
  }
  return `{${members}}`
}

/**
 * Turns a row, or any value in one, into JSON that loses nothing. A `bigint` keeps all its digits, NaN and the infinities
 * become strings, a `Uint8Array` becomes base64, any other typed array becomes an array, and a `Map` becomes `[key, value]` pairs.
 */
export function stringify(value: unknown): string {
  refuseSurplus('stringify', arguments, 1)
  switch (typeof value) {
    case 'string':
      return JSON.stringify(value)
    case 'number':
      return stringifyNumber(value)
    case 'bigint':
    case 'boolean':
      return String(value)
    case 'undefined':
      return 'null'
    case 'object':
      return value === null ? 'null' : stringifyObject(value)
    default:
      throw invalidArgument('a value to stringify', 'data', value)
  }
}
