// Says where two values differ, in text that shows the difference however deep or invisible it is.

import { Buffer } from 'node:buffer'
import { spatialOf } from '../../schema/field.js'
import { formatPath } from '../../schema/path.js'
import { stringify } from '../../vector/stringify.js'
import { isValid } from '../../vector/vector.js'
import { compare, compareAll, type Values } from './compare.js'
import type { Pair } from './schemas.js'

export interface Change {
  /** Such as `stops[3].name`. A list's elements count from 1, as in SQL. */
  readonly path: string
  /** Undefined on a side that lacks the element or the entry. */
  readonly texts: Pair<string | undefined>
}

/** Whatever has no shape, or the shape of a plain space, without being one. */
const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu

const hexOf = (point: number): string => point.toString(16).padStart(4, '0')

export const visible = (text: string): string =>
  text.replace(INVISIBLE, character => character.replace(/./gs, unit => `\\u${hexOf(unit.charCodeAt(0))}`))

/** How much of a long value is shown, and how much of that comes before the difference. */
const [SHOWN, BEFORE] = [80, 30]

/** Moves a position off the second half of a surrogate pair. */
const boundary = (text: string, at: number): number => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at)

function excerpt(text: string, start: number, length: number, quote = (part: string) => part): string {
  const end = boundary(text, start + length)
  return `${start > 0 ? '…' : ''}${visible(quote(text.slice(start, end)))}${end < text.length ? '…' : ''}`
}

/** As JSON, cut short. */
export const brief = (value: unknown, length: number = SHOWN): string => excerpt(stringify(value), 0, length)

function firstDifference(a: ArrayLike<unknown>, b: ArrayLike<unknown>): number {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  return at
}

/** The surroundings of the first difference. Its place is given unless it is plain to see, since many letters look alike. */
function aroundDifference([a, b]: Pair<string>, quote?: (part: string) => string): Pair<string> {
  const differsAt = firstDifference(a, b)
  const at = Math.min(boundary(a, differsAt), boundary(b, differsAt))
  const start = at > SHOWN - BEFORE ? boundary(a, at - BEFORE) : 0
  const isPlain = start === 0 && [a, b].every(text => /^[ -~]?$/.test(text.charAt(at)))
  let position = 1
  for (const _ of a.slice(0, at)) position++
  const show = (text: string): string => {
    const point = text.codePointAt(at)
    const place = point === undefined ? '' : `  (character ${position} is U+${hexOf(point).toUpperCase()})`
    return excerpt(text, start, SHOWN, quote) + (isPlain ? '' : place)
  }
  return [show(a), show(b)]
}

function bytesAroundDifference([a, b]: Pair<Uint8Array>): Pair<string> {
  const at = firstDifference(a, b)
  const start = at > (SHOWN - BEFORE) / 2 ? at - BEFORE / 2 : 0
  const show = (bytes: Uint8Array): string => {
    const hex = Buffer.from(bytes.subarray(start, start + SHOWN / 2)).toString('hex')
    const rest = start + SHOWN / 2 < bytes.length ? '…' : ''
    return start > 0 ? `…${hex}${rest}  (from byte ${at + 1} they differ)` : `0x${hex}${rest}`
  }
  return [show(a), show(b)]
}

function textsOf(a: Values, i: number, b: Values, j: number): Pair<string> {
  if (!isValid(a.validity, i) || !isValid(b.validity, j)) {
    // A variant can hold a null of its own.
    const show = (side: Values, at: number): string =>
      isValid(side.validity, at) && side.valueAt(at) === null ? 'null (in a variant)' : brief(side.valueAt(at))
    return [show(a, i), show(b, j)]
  }
  if (a.form === 'variant') return aroundDifference([a.spellingAt(i), b.spellingAt(j)])
  const [left, right] = [a.valueAt(i), b.valueAt(j)]
  if (a.form === 'bytes') {
    // Texts read alike if they differ only in bytes that are not UTF-8.
    if (typeof left === 'string' && typeof right === 'string' && left !== right)
      return aroundDifference([left, right], part => JSON.stringify(part))
    const [x, y] = [left, right].map(value => (value instanceof Uint8Array ? undefined : stringify(value)))
    const areShapes = a.match.fields.every(({ type }) => spatialOf(type)) && x && y && x !== y
    return areShapes ? aroundDifference([x, y]) : bytesAroundDifference([a.bytesAt(i), b.bytesAt(j)])
  }
  // A double's shortest spelling can be that of an integer that it does not equal.
  const show = (value: unknown): string =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && Math.abs(value as number) < 1e39
      ? String(BigInt(value as number))
      : visible(typeof value === 'object' ? stringify(value) : String(value))
  return [show(left), show(right)]
}

/** The first element or entry that differs. */
function* memberChanges(a: Values, i: number, b: Values, j: number, path: string): Generator<Change> {
  const [left, right] = [a.membersAt(i), b.membersAt(j)]
  const isMap = a.form === 'map'
  if (a.children.length < (isMap ? 2 : 1)) {
    yield { path, texts: [brief(a.valueAt(i)), brief(b.valueAt(j))] }
    return
  }
  let k = 0
  while (k < left.length && k < right.length && compareAll(a.children, left[k], b.children, right[k]) === 0) k++
  const [x, y] = [a, b].map(({ children }) => children[children.length - 1])
  const pathOn = (side: Values, at: number): string => `${path}[${isMap ? brief(side.children[0].valueAt(at)) : k + 1}]`
  const hasBoth = k < left.length && k < right.length
  const keyOrder = hasBoth && isMap ? compare(a.children[0], left[k], b.children[0], right[k]) : 0
  const order = hasBoth ? keyOrder : right.length - left.length
  if (order === 0) yield* changesOf(x, left[k], y, right[k], pathOn(a, left[k]))
  else if (order < 0) yield { path: pathOn(a, left[k]), texts: [brief(x.valueAt(left[k])), undefined] }
  else yield { path: pathOn(b, right[k]), texts: [undefined, brief(y.valueAt(right[k]))] }
}

function* changesOf(a: Values, i: number, b: Values, j: number, path: string): Generator<Change> {
  const hasBoth = isValid(a.validity, i) && isValid(b.validity, j)
  if (hasBoth && a.form === 'struct') yield* changesIn(a.children, i, b.children, j, `${path}.`)
  else if (hasBoth && (a.form === 'list' || a.form === 'map')) yield* memberChanges(a, i, b, j, path)
  else yield { path, texts: textsOf(a, i, b, j) }
}

/** One for each column or field of a struct that differs. */
export function* changesIn(
  a: readonly Values[],
  i: number,
  b: readonly Values[],
  j: number,
  prefix = '',
): Generator<Change> {
  for (const [k, column] of a.entries())
    if (compare(column, i, b[k], j) !== 0)
      yield* changesOf(column, i, b[k], j, prefix + visible(formatPath([column.view.field.name])))
}
