// Values as text: whole, as the command prints them, or as one short line that spells each part the same way.

import { escapeControls } from '../../src/cli/terminal-text.js'
import type { Field } from '../../src/schema/field.js'
import { plainText } from '../../src/text/csv.js'
import { type Typed, withShortFloats } from '../../src/text/short-floats.js'

const PREVIEW_CHARACTERS = 160

export type Member = readonly [name: string, value: unknown, field: Typed | undefined]

export function isNested(value: unknown): value is object {
  return Array.isArray(value) || value instanceof Map || Object.getPrototypeOf(value ?? 0) === Object.prototype
}

/** A variant's children say how it is stored, and nothing of its members. */
const childrenOf = (field: Typed | undefined): readonly Field[] =>
  (field?.type.kind !== 'variant' && field?.children) || []

export function* membersOf(value: object, field?: Typed): Generator<Member, void, void> {
  const children = childrenOf(field)
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield [String(index), item, children[0]]
  else if (value instanceof Map)
    for (const [key, item] of value) yield [cut(textOf(key, children[0], true)), item, children[1]]
  else
    for (const [name, item] of Object.entries(value))
      yield [preview(name), item, children.find(child => child.name === name)]
}

/** It stops when there is no more room, so a list of millions costs no more than a short one. */
function nestedText(value: object, field: Typed | undefined, room: number): string {
  const isList = Array.isArray(value)
  let text = ''
  for (const [name, member, child] of membersOf(value, field)) {
    if (text.length > room) break
    text += `${text && ', '}${isList ? '' : `${name}: `}`
    text += textOf(member, child, true, room - text.length - 1)
  }
  return isList ? `[${text}]` : `{${text}}`
}

function textOf(value: unknown, field: Typed | undefined, isQuoted: boolean, room = PREVIEW_CHARACTERS): string {
  if (isNested(value)) return nestedText(value, field, room)
  if (value instanceof Uint8Array) return plainText(value.subarray(0, PREVIEW_CHARACTERS))
  if (typeof value !== 'string') return wholeText(value, field)
  const start = value.slice(0, PREVIEW_CHARACTERS + 1)
  return escapeControls(isQuoted ? JSON.stringify(start) : start)
}

const cut = (text: string): string =>
  text.length > PREVIEW_CHARACTERS ? `${text.slice(0, PREVIEW_CHARACTERS)}…` : text

/**
 * Line breaks, and marks that would reorder the text around them, are shown as escapes. Without its field, a FLOAT has
 * the digits of a double.
 */
export const preview = (value: unknown, field?: Typed): string => cut(textOf(value, field, false))

/** The viewer reads every map as a `Map`, but the command prints one whose keys are strings as an object. */
function withObjectMaps(value: unknown, field: Typed | undefined): unknown {
  const children = childrenOf(field)
  if (children.length === 0 || !isNested(value)) return value
  const [first, second] = children
  if (Array.isArray(value)) return value.map(element => withObjectMaps(element, first))
  if (!(value instanceof Map))
    return Object.fromEntries(
      children.map(child => [child.name, withObjectMaps(Reflect.get(value, child.name), child)]),
    )
  const entries = Array.from(value, ([key, item]) => [withObjectMaps(key, first), withObjectMaps(item, second)])
  const { kind } = first.type
  const areKeysText = kind === 'string' || kind === 'json' || (kind === 'binary' && typeof entries[0]?.[0] === 'string')
  return areKeysText ? Object.fromEntries(entries) : entries
}

/** All of a value, as the command's table has it. */
export const wholeText = (value: unknown, field?: Typed): string =>
  plainText(field ? withObjectMaps(withShortFloats(value, field), field) : value)
