// A file's names and values are text, and must not drive the terminal that shows them.

import { eastAsianWidth } from 'get-east-asian-width'

const NAMED_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Control characters, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu

const escapeCharacter = (character: string): string =>
  NAMED_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** The escapes are JSON's, so JSON stays valid and means the same. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE, escapeCharacter)
}

/** Keeps line feeds and tabs, which lay text out and cannot overwrite any. */
export function escapeControlsInLines(text: string): string {
  return text.replace(UNSAFE, character => ('\n\t'.includes(character) ? character : escapeCharacter(character)))
}

const PRINTABLE_ASCII = /^[ -~]*$/
let segmenter: Intl.Segmenter | undefined

function* graphemes(text: string): Generator<{ text: string; width: number }> {
  segmenter ??= new Intl.Segmenter()
  for (const { segment } of segmenter.segment(text)) {
    const isEmoji = /\p{Emoji_Presentation}|\ufe0f/u.test(segment)
    const isInvisible = /^[\p{Mn}\p{Me}\p{Cf}]+$/u.test(segment)
    yield { text: segment, width: isInvisible ? 0 : isEmoji ? 2 : eastAsianWidth(segment.codePointAt(0) as number) }
  }
}

/** How many terminal columns the text takes. */
export function displayWidth(text: string): number {
  if (PRINTABLE_ASCII.test(text)) return text.length
  let width = 0
  for (const grapheme of graphemes(text)) width += grapheme.width
  return width
}

/** Cuts the text, with an ellipsis, if it takes more than `width` columns. */
export function truncate(text: string, width: number): string {
  if (displayWidth(text) <= width) return text
  let kept = ''
  let left = width - 1
  for (const grapheme of graphemes(text)) {
    left -= grapheme.width
    if (left < 0) break
    kept += grapheme.text
  }
  return `${kept}…`
}
