// A file's names and values are text, and must not drive the terminal that shows them.

import { eastAsianWidth } from 'get-east-asian-width'

const NAMED_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Control characters, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu

const escapeCharacter = (character: string): string =>
  NAMED_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Pieces of about `length` units, which leave surrogate pairs whole. */
function* piecesOf(text: string, length: number): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const end = start + length + ((text.codePointAt(start + length - 1) ?? 0) > 0xffff ? 1 : 0)
    yield text.slice(start, end)
    start = end
  }
}

/** V8 ends the process where one call has some tens of millions of matches. */
const MOST_AT_ONCE = 1 << 20

function replaceUnsafe(text: string, escaped: (character: string) => string): string {
  if (text.length <= MOST_AT_ONCE) return text.replace(UNSAFE, escaped)
  let safe = ''
  for (const piece of piecesOf(text, MOST_AT_ONCE)) safe += piece.replace(UNSAFE, escaped)
  return safe
}

/** The escapes are JSON's, so JSON stays valid and means the same. */
export function escapeControls(text: string): string {
  return replaceUnsafe(text, escapeCharacter)
}

/** Keeps line feeds and tabs, which lay text out and cannot overwrite any. */
export function escapeControlsInLines(text: string): string {
  return replaceUnsafe(text, character => ('\n\t'.includes(character) ? character : escapeCharacter(character)))
}

const PRINTABLE_ASCII = /^[ -~]*$/
let segmenter: Intl.Segmenter | undefined

/** V8 copies the whole text for each segment that it gives. */
const SEGMENTED_AT_ONCE = 256

function* segmentsOf(text: string): Generator<string> {
  segmenter ??= new Intl.Segmenter()
  // A piece's last segment may go on in the next.
  let last = ''
  for (const piece of piecesOf(text, SEGMENTED_AT_ONCE)) {
    const segments = Array.from(segmenter.segment(last + piece), ({ segment }) => segment)
    last = segments.length > 1 ? (segments.pop() as string) : ''
    yield* segments
  }
  if (last) yield last
}

function* graphemes(text: string): Generator<{ text: string; width: number }> {
  for (const segment of segmentsOf(text)) {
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
