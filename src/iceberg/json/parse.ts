// JSON whose 64-bit integers keep their digits. The runtime's parser does the work, which no parser in JavaScript matches.

const LONG_DIGITS = /\d{16}/
/** Strings are matched only to be passed over. */
const STRING_OR_LONG_INTEGER = /"[^"\\]*(?:\\.[^"\\]*)*"?|(?<![\d.eE+-])-?[1-9]\d{15,}(?![\d.eE])/gs
const QUOTE = 34

/** Turns each integer that a number cannot hold into a string that starts with `marker`. */
function markIntegers(text: string, marker: string): string {
  let marked = ''
  let copied = 0
  for (const { 0: token, index } of text.matchAll(STRING_OR_LONG_INTEGER)) {
    if (token.charCodeAt(0) === QUOTE || Number.isSafeInteger(Number(token))) continue
    marked += `${text.slice(copied, index)}"${marker}${token}"`
    copied = index + token.length
  }
  return marked + text.slice(copied)
}

/** Without recursion, since the nesting has no bound yet. A reviver would be several times slower. */
function restoreIntegers(root: unknown, marker: string): unknown {
  const holder = [root]
  const pending: object[] = [holder]
  for (let node = pending.pop(); node; node = pending.pop()) {
    const members = node as Record<string, unknown>
    for (const key in members) {
      const value = members[key]
      if (typeof value === 'object' && value !== null) pending.push(value)
      else if (typeof value === 'string' && value.startsWith(marker)) members[key] = BigInt(value.slice(marker.length))
    }
  }
  return holder[0]
}

/** An integer past 2^53 is a bigint. Undefined if the text is no JSON: the parser's message would quote it, secrets and all. */
export function parseJson(text: string): unknown {
  const json = text.replace(/^\uFEFF/, '')
  const marker = `#${Math.random()}#`
  try {
    return LONG_DIGITS.test(json) ? restoreIntegers(JSON.parse(markIntegers(json, marker)), marker) : JSON.parse(json)
  } catch (error) {
    if (error instanceof SyntaxError) return undefined
    throw error
  }
}
