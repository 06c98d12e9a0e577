// Runs inside an example, and compares a result with the comment that shows it.

import { inspect } from 'node:util'

/** A bare word. One with a capital stands for an instance of that class, and any other for any value. */
class Word {
  constructor(readonly text: string) {}
}

function parse(comment: string): unknown {
  const code = comment.replaceAll('…', 'more').replace(/\{ ('[^']*'),/g, '{ $1: value,')
  const words = new Proxy({}, { has: () => true, get: (_, name) => typeof name === 'string' && new Word(name) })
  return new Function('words', `with (words) return (${code})`)(words)
}

function fits(value: unknown, shown: unknown): boolean {
  if (shown instanceof Word) return /^[A-Z]/.test(shown.text) ? value?.constructor.name === shown.text : true
  if (typeof shown !== 'object' || shown === null || typeof value !== 'object' || value === null) return value === shown
  if (Array.isArray(shown) !== Array.isArray(value)) return false
  const actual = new Map(Object.entries(value))
  const all = Object.entries(shown)
  const listed = all.filter(([, item]) => item?.text !== 'more')
  const isAsLong = listed.length < all.length || actual.size === listed.length
  return isAsLong && listed.every(([key, item]) => actual.has(key) && fits(actual.get(key), item))
}

const checked = new Set<string>()

/** In a loop, the comment shows the first turn. */
export function expectShown(value: unknown, comment: string): void {
  const line = String(new Error().stack).split('\n')[2]
  if (checked.has(line)) return
  checked.add(line)
  if (!fits(value, parse(comment))) throw new Error(`the page shows ${comment} for ${inspect(value, { depth: null })}`)
}

export function expectChecked(claims: number): void {
  if (checked.size < claims) throw new Error('the example never gave a result that it shows')
}
