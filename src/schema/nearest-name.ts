// Finds the name that a user most likely meant. Every message that suggests a name gets it here.

/** Two neighbours that have changed places count as one edit. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)]
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1]
    for (let j = 0; j < b.length; j++) {
      const replaced = rows[i][j] + Number(a[i] !== b[j])
      const swapped = a[i] === b[j - 1] && a[i - 1] === b[j] ? rows[i - 1][j - 1] + 1 : replaced
      row.push(Math.min(row[j] + 1, rows[i][j + 1] + 1, replaced, swapped))
    }
    rows.push(row)
  }
  return rows[a.length][b.length]
}

const FAR = Number.POSITIVE_INFINITY
const MAX_COMPARED_LENGTH = 200

const wordsOf = (name: string): string[] =>
  name
    .slice(-MAX_COMPARED_LENGTH)
    .replace(/\p{Ll}(?=\p{Lu})/gu, '$& ')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [name]

/** The edits between two spellings, if they are few enough for a slip: one, or two in a long name. */
function slips(a: string, b: string): number {
  const [edits, length] = [editDistance(a, b), Math.max(a.length, b.length)]
  return edits < Math.min(length, length < 7 ? 2 : 3) ? edits : FAR
}

/** How nearly each of `some` is among `words`: as it is, cut short, or if it is not alone and short, misspelt or abbreviated. */
function coverage(some: readonly string[], words: readonly string[]): number {
  const gap = (part: string, word: string): number => {
    if (part === word) return 0
    if (part.length > 2 && word.startsWith(part)) return 0.5
    if (part.length < (some.length > 1 ? 3 : 4)) return FAR
    return part[0] === word[0] && editDistance(part, word) === word.length - part.length ? 1 : slips(part, word)
  }
  return some.reduce((sum, part) => sum + Math.min(...words.map(word => gap(part, word))), words.length / 100)
}

/**
 * The known name that is a slip away from `name`, or has all its words, as `fare_amount` has `fare`, or else has no other words.
 * Case and punctuation do not count. Undefined if none is near.
 */
export function nearestName(known: readonly string[], name: string): string | undefined {
  const wanted = wordsOf(name)
  const gaps = known
    .map(wordsOf)
    .map(words =>
      Math.min(
        slips(wanted.join(''), words.join('')) + 0.25,
        coverage(wanted, words) + 0.5,
        words.every(word => wanted.includes(word)) ? 3 : FAR,
      ),
    )
  const least = gaps.reduce((a, b) => Math.min(a, b), FAR)
  return least < FAR ? known[gaps.indexOf(least)] : undefined
}

/** The end of a message that says a name is unknown. Empty if no name is near. */
export function suggestion(known: readonly string[], name: string): string {
  const nearest = nearestName(known, name)
  return nearest === undefined ? '' : `; the nearest is ${nearest}`
}
