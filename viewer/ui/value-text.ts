// Values as one short line each.

import { escapeControls } from '../../src/cli/terminal-text.js'

const PREVIEW_CHARACTERS = 160

export type Member = readonly [name: string, value: unknown]

export const hex = (bytes: Uint8Array): string => Array.from(bytes, byte => byte.toString(16).padStart(2, '0')).join('')

export function isNested(value: unknown): value is object {
  return Array.isArray(value) || value instanceof Map || Object.getPrototypeOf(value ?? 0) === Object.prototype
}

export function* membersOf(value: object): Generator<Member, void, void> {
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield [String(index), item]
  else if (value instanceof Map) for (const [key, item] of value) yield [preview(key, true), item]
  else for (const [name, item] of Object.entries(value)) yield [preview(name), item]
}

/** It stops when there is no more room, so a list of millions costs no more than a short one. */
function nestedText(value: object, room: number): string {
  const isList = Array.isArray(value)
  let text = ''
  for (const [name, member] of membersOf(value)) {
    if (text.length > room) break
    text += `${text && ', '}${isList ? '' : `${name}: `}`
    text += textOf(member, true, room - text.length - 1)
  }
  return isList ? `[${text}]` : `{${text}}`
}

function textOf(value: unknown, isQuoted: boolean, room: number): string {
  if (isNested(value)) return nestedText(value, room)
  if (value instanceof Uint8Array) return `0x${hex(value.subarray(0, PREVIEW_CHARACTERS))}`
  if (typeof value !== 'string') return Object.is(value, -0) ? '-0' : String(value)
  const start = value.slice(0, PREVIEW_CHARACTERS + 1)
  return escapeControls(isQuoted ? JSON.stringify(start) : start)
}

/** Line breaks, and marks that would reorder the text around them, are shown as escapes. */
export function preview(value: unknown, isQuoted = false): string {
  const text = textOf(value, isQuoted, PREVIEW_CHARACTERS)
  return text.length > PREVIEW_CHARACTERS ? `${text.slice(0, PREVIEW_CHARACTERS)}…` : text
}
