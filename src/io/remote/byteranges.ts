// The parts of a reply to several ranges, which RFC 9110 lets a server join, reorder or leave out.

import { parseContentRange } from './first-contact.js'

/** More than any server puts between two parts. */
export const MAX_PART_HEAD_BYTES = 1024

export interface Part {
  readonly start: number
  readonly bytes: Uint8Array
}

/** Where the part lies, if its `Content-Range` fits a file of this size. */
function rangeIn(contentRange: string | null | undefined, size: number): { start: number; end: number } | undefined {
  const range = parseContentRange(contentRange)
  return range && range.start < range.end && range.end <= size && (range.size || size) === size ? range : undefined
}

/** Each part's length comes from its header, so that bytes which look like the boundary do no harm. */
function splitParts(body: Uint8Array, boundary: string, size: number): Part[] {
  const textAt = (at: number, length: number): string => String.fromCharCode(...body.subarray(at, at + length))
  const delimiter = `\r\n--${boundary}`
  const parts: Part[] = []
  for (let at = 0; ; ) {
    const text = textAt(at, MAX_PART_HEAD_BYTES)
    const opening = text.indexOf(`--${boundary}`)
    const blankLine = opening < 0 ? -1 : text.indexOf('\r\n\r\n', opening)
    if (blankLine < 0) return parts
    const range = rangeIn(/^content-range:(.*)/im.exec(text.slice(opening, blankLine))?.[1], size)
    if (!range) return parts
    const from = at + blankLine + 4
    at = from + range.end - range.start
    if (textAt(at, delimiter.length) !== delimiter) return parts
    parts.push({ start: range.start, bytes: body.subarray(from, at) })
  }
}

/** Those of a 206 reply, up to the first that is not what it claims to be. */
export function partsOf(headers: Headers, body: Uint8Array, size: number): Part[] {
  const type = /^multipart\/byteranges\s*;.*?\bboundary=(?:"([^"]{1,70})"|([^\s;"]{1,70}))/i.exec(
    headers.get('content-type') ?? '',
  )
  if (type) return splitParts(body, type[1] ?? type[2], size)
  const range = rangeIn(headers.get('content-range'), size)
  return range && range.end - range.start === body.length ? [{ start: range.start, bytes: body }] : []
}
