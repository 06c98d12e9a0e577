// Matching text against patterns. For a given pattern, each takes time linear in the text.

import type { RE2JS } from 're2js'
import { EvaluationError, InvalidArgumentError, messageOf } from '../../base/errors.js'
import { lazy } from '../../base/lazy.js'
import { ANY_CHARACTER, ANY_TEXT, likeTest } from '../../expr/bind.js'
import type { ConstantValue, Value } from '../../expr/expression.js'
import { bytesOfKey, keyAt, keyOfBytes } from '../../expr/keys.js'
import { printOperand } from '../../expr/print.js'
import { type BytesVector, bitmapBytes, isValid } from '../../vector/vector.js'
import type { Functions, ScalarFunction } from '../scalar-function.js'
import { BOOLEAN, isText, STRING } from '../types.js'
import { call, checked, literalOf, misfit } from '../values.js'
import { tested } from './conditions.js'
import { text } from './text.js'

/** How a function's second argument becomes a pattern for `matchLike`. */
interface Matching {
  readonly form: 'like' | 'starts_with' | 'contains'
  /** The key of a character, or empty. */
  readonly escapeKey: string
}

function patternOf(key: string, { form, escapeKey }: Matching): string {
  // Bytes that are not UTF-8 would pass for wildcards.
  if (key.includes(ANY_TEXT) || key.includes(ANY_CHARACTER)) throw new EvaluationError('a pattern must be UTF-8')
  if (form !== 'like') return (form === 'contains' ? ANY_TEXT : '') + key + ANY_TEXT
  let pattern = ''
  for (let at = 0; at < key.length; at++) {
    if (escapeKey && key.startsWith(escapeKey, at)) {
      at += escapeKey.length
      if (at === key.length) throw new EvaluationError('a LIKE pattern cannot end in its escape character')
      pattern += key[at]
    } else pattern += key[at] === '%' ? ANY_TEXT : key[at] === '_' ? ANY_CHARACTER : key[at]
  }
  return pattern
}

function matched(name: string, value: Value, given: Value, matching: Matching): Value {
  const [subject, pattern] = [
    checked(name, 'text or binary', type => isText(type) || type.kind === 'binary', value),
    text(name, given),
  ]
  if (pattern.op !== 'constant' || pattern.key === null) return call('matches', [subject, pattern], BOOLEAN, matching)
  return tested(subject, column => likeTest(column, patternOf(pattern.key as string, matching), false))
}

function escapeKeyOf(given: Value | undefined): string {
  if (!given) return ''
  const literal = literalOf(given)
  if (typeof literal !== 'string' || [...literal].length > 1)
    throw misfit('ESCAPE', "one character in 'single quotes'", given)
  return (given as ConstantValue).key as string
}

const matches: ScalarFunction<Matching> = {
  evaluate(frame, matching, [vector, patterns]) {
    const { kernels, length } = frame
    const { bytes, offsets } = frame.flat(vector.kind === 'bytes' ? vector : frame.joined(frame.spans(vector)))
    if (patterns.kind === 'constant') {
      const pattern = bytesOfKey(patternOf(keyAt(patterns.value as BytesVector, 0) as string, matching))
      const bits = frame.machine.take(bitmapBytes(length))
      kernels.matchLike(bytes, offsets, length, frame.load(pattern), pattern.length, bits)
      return frame.booleans(bits)
    }
    const [spans, flags] = [frame.spans(patterns), frame.room(1)]
    const { workspace } = frame.machine
    let longest = 0
    for (let row = 0; row < length; row++)
      longest = Math.max(longest, workspace.view.getUint32(spans + 8 * row + 4, true))
    const room = frame.machine.take(longest + 2)
    for (let row = 0; row < length; row++) {
      const pattern = patternOf(keyOfBytes(frame.spanAt(spans, row)), matching)
      for (let at = 0; at < pattern.length; at++) workspace.bytes[room + at] = pattern.charCodeAt(at)
      kernels.matchLike(bytes, offsets + 4 * row, 1, room, pattern.length, flags + row)
    }
    return frame.fixed(flags, BOOLEAN)
  },
}

const lowered = (value: Value): Value => call('lower', [text('ILIKE', value)], STRING)

function matchedInAnyCase([value, pattern, given]: readonly Value[]): Value {
  const escapeKey = escapeKeyOf(given).replace(/^[A-Z]$/, letter => letter.toLowerCase())
  return matched('ILIKE', lowered(value), lowered(pattern), { form: 'like', escapeKey })
}

const regexps = lazy(() => import('re2js'))
const MOST_KEPT_REGEXPS = 64
const MOST_STRING_BYTES = 64 << 20
const compiled = new Map<string, RE2JS>()

function regexpOf(key: string): RE2JS {
  let regexp = compiled.get(key)
  if (regexp) return regexp
  const source = new TextDecoder().decode(bytesOfKey(key))
  try {
    regexp = regexps.loaded.RE2JS.compile(source)
  } catch (cause) {
    throw new InvalidArgumentError(
      `${printOperand(source)} is no regular expression: ${messageOf(cause).slice(0, 200)}`,
      { cause },
    )
  }
  if (compiled.size === MOST_KEPT_REGEXPS) compiled.clear()
  compiled.set(key, regexp)
  return regexp
}

const regexpMatches: ScalarFunction = {
  arity: [2, 2],
  bind: args =>
    call(
      'regexp_matches',
      args.map(arg => text('regexp_matches', arg)),
      BOOLEAN,
    ),
  async load({ args: [, pattern] }) {
    await regexps.load()
    if (pattern.op === 'constant' && pattern.key !== null) regexpOf(pattern.key)
  },
  evaluate(frame, _, [vector, patterns]) {
    const texts = frame.joined(frame.spans(vector))
    const flags = frame.room(1)
    const only = patterns.kind === 'constant' && regexpOf(keyAt(patterns.value as BytesVector, 0) as string)
    const sources = only ? 0 : frame.spans(patterns)
    const { bytes } = frame.machine.workspace
    const { values, offsets, address } = texts
    // The library reads a string two to four times as fast as bytes. In ASCII, both have the same offsets.
    const isShortAscii = values.length <= MOST_STRING_BYTES && frame.kernels.isAscii(address, values.length)
    const ascii = isShortAscii ? new TextDecoder().decode(values) : undefined
    for (let row = 0; row < frame.length; row++) {
      if (!isValid(frame.nulls.validity, row)) continue
      const regexp = only || regexpOf(keyOfBytes(frame.spanAt(sources, row)))
      bytes[flags + row] = Number(
        regexp.test(ascii?.slice(offsets[row], offsets[row + 1]) ?? values.subarray(offsets[row], offsets[row + 1])),
      )
    }
    return frame.fixed(flags, BOOLEAN)
  },
}

const literally = (form: 'starts_with' | 'contains'): ScalarFunction => ({
  arity: [2, 2],
  bind: ([value, part]) => matched(form, value, part, { form, escapeKey: '' }),
})

export const PATTERNS: Functions = {
  matches,
  like: {
    arity: [2, 3],
    bind: ([value, pattern, given]) => matched('LIKE', value, pattern, { form: 'like', escapeKey: escapeKeyOf(given) }),
  },
  ilike: { arity: [2, 3], bind: matchedInAnyCase },
  starts_with: literally('starts_with'),
  contains: literally('contains'),
  regexp_matches: regexpMatches,
}
