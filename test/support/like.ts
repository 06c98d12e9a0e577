/** SQL's LIKE without an escape character, by way of a regular expression. */
export function isLike(text: string, pattern: string): boolean {
  const source = [...pattern].map(unit => ({ '%': '.*', _: '.' })[unit] ?? `\\u{${unit.codePointAt(0)?.toString(16)}}`)
  return new RegExp(`^${source.join('')}$`, 'su').test(text)
}
