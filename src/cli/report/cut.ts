// Shortens a cell so that what is left says the most, and nothing false.

import { displayWidth, truncate } from '../terminal-text.js'

export type CutKind = 'text' | 'path' | 'list'

export const LIST_SEPARATOR = ' · '

/** The groups that the format puts inside each list and map. */
const WRAPPERS = /\.(?:list\.(?:element|item)|key_value|element)(?:\.|$)/g
/** What a number's digits, or a value's characters, mean nothing without: an exponent, or a share. */
const VITAL_END = /(?<=^-?\d(?:\.\d+)?)e[+-]\d+$| \(<?[\d.]+%\)$/

function cutText(text: string, width: number): string {
  const end = VITAL_END.exec(text)?.[0] ?? ''
  if (end.length >= width) return truncate(text, width)
  return truncate(text.slice(0, text.length - end.length), width - end.length) + end
}

/** Its start and its end both tell it from others. */
function cutPath(path: string, width: number): string {
  const short = path.replace(WRAPPERS, '…')
  if (displayWidth(short) <= width) return short
  const start = truncate(short, Math.ceil(width / 2)).replace(/…+$/, '…')
  const end = [...short].slice(-2 * width)
  while (displayWidth(start + end.join('')) > width || end[0] === '…') end.shift()
  return start + end.join('')
}

function cutList(list: string, width: number): string {
  const items = list.split(LIST_SEPARATOR)
  while (items.length > 1 && displayWidth(items.join(LIST_SEPARATOR)) > width) items.pop()
  return cutText(items.join(LIST_SEPARATOR), width)
}

const CUTS = { text: cutText, path: cutPath, list: cutList }

export const cut = (text: string, width: number, kind: CutKind = 'text'): string =>
  displayWidth(text) <= width ? text : CUTS[kind](text, width)
