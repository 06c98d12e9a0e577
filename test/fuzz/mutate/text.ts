import type { Random } from '../../kernels/random.js'
import { mutateList } from './bytes.js'
import { drawRounds, mutateInteger } from './numbers.js'

/** Names that objects already have, and text that is awkward to encode or to show. */
export const AWKWARD_TEXTS = [
  '',
  ' ',
  '__proto__',
  'constructor',
  'toString',
  'length',
  '0',
  '.',
  '"',
  "'",
  '\\',
  '\0',
  '\u001b[2J',
  '\ud800',
  '\u2028',
  '😀',
  'İ',
  '%',
  '..',
]

/** Changes words, numbers and signs. `vocabulary` has more that mean something in the language. */
export function mutateText(random: Random, text: string, vocabulary: readonly string[] = AWKWARD_TEXTS): string {
  const tokens: string[] = text.match(/\d+|[a-z_]+|./gis) ?? []
  for (let rounds = drawRounds(random); rounds > 0; rounds--) {
    const at = random.between(0, Math.max(tokens.length - 1, 0))
    const token = tokens[at] ?? ''
    const word = random.pick(random.chance(0.75) ? vocabulary : AWKWARD_TEXTS)
    if (/^\d{1,18}$/.test(token) && random.chance(0.7)) tokens[at] = String(mutateInteger(random, BigInt(token)))
    else if (random.chance(0.03))
      tokens[at] = (random.pick([token, word]).slice(0, 8) + random.pick(['', ' '])).repeat(random.pick([300, 20_000]))
    else if (random.chance(0.3)) mutateList(random, tokens)
    else tokens.splice(at, random.between(0, 1), word)
  }
  return tokens.join('')
}
