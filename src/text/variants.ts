// Variants as JSON, straight from their bytes. It is what `stringify` gives for their values.

import { locate } from '../base/errors.js'
import { formatPath } from '../schema/path.js'
import { BASIC, endOf } from '../variant/encoding.js'
import { type Metadata, MetadataCache } from '../variant/metadata.js'
import { Scalars } from '../variant/scalars.js'
import { Walk } from '../variant/walk.js'
import type { FieldView } from '../vector/column.js'
import { stringify } from '../vector/stringify.js'
import type { Reading } from '../vector/value-options.js'
import { entriesOf, type StructVector, type Vector } from '../vector/vector.js'
import type { TextBuffer } from './text-buffer.js'

const [QUOTE, COMMA, COLON, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = new TextEncoder().encode(
  '",:\\[]{}',
)

/** False, with nothing written, unless the bytes are ASCII that needs no escape. */
function tryQuoted(bytes: Uint8Array, start: number, end: number, out: TextBuffer): boolean {
  out.reserve(end - start)
  const before = out.length
  out.byte(QUOTE)
  if (out.plain(bytes, start, end, BACKSLASH)) out.byte(QUOTE)
  else out.length = before
  return out.length > before
}

class JsonWriter {
  readonly scalars: Scalars
  readonly #walk: Walk

  constructor({ limits, timestamp = 'timestamp', ...options }: Reading) {
    // A `Timestamp` would only become this string.
    this.scalars = new Scalars({ ...options, timestamp: timestamp === 'timestamp' ? 'string' : timestamp })
    this.#walk = new Walk({ limits })
  }

  write(metadata: Metadata, bytes: Uint8Array, at: number, depth: number, out: TextBuffer): void {
    const basic = bytes[at] & 3
    if (basic < BASIC.object) {
      if (basic === BASIC.primitive || !tryQuoted(bytes, at + 1, at + 1 + (bytes[at] >> 2), out))
        this.#writeScalar(this.scalars.read(bytes, at), out)
      return
    }
    const container = this.#walk.enter(metadata, bytes, at, depth)
    const isObject = basic === BASIC.object
    out.reserve(1)
    out.byte(isObject ? OPEN_OBJECT : OPEN_LIST)
    for (let i = 0; i < container.count; i++) {
      if (i > 0) out.byte(COMMA)
      if (isObject) this.#writeName(metadata, container.idOf(i), out)
      this.write(metadata, bytes, container.claim(i), depth + 1, out)
      out.reserve(1)
    }
    out.byte(isObject ? CLOSE_OBJECT : CLOSE_LIST)
  }

  #writeName(metadata: Metadata, id: number, out: TextBuffer): void {
    if (!tryQuoted(metadata.bytes, metadata.startOf(id), metadata.startOf(id + 1), out))
      out.text(JSON.stringify(metadata.nameOf(id)))
    out.byte(COLON)
  }

  #writeScalar(value: unknown, out: TextBuffer): void {
    out.reserve(0)
    if (typeof value === 'string' || value instanceof Uint8Array) out.text(stringify(value))
    else out.ascii(stringify(value))
  }
}

export function jsonVariants({
  options,
  path,
}: FieldView): (vector: Vector) => (index: number, out: TextBuffer) => void {
  const writer = new JsonWriter(options)
  const cache = new MetadataCache(writer.scalars.invalid)
  return vector => {
    const [metadata, value] = (vector as StructVector).children
    const metadataAt = cache.readerOf(metadata)
    const { offsets, values, indices } = entriesOf(value)
    return (index, out) => {
      const entry = indices ? indices[index] : index
      try {
        endOf(values, offsets[entry], offsets[entry + 1])
        writer.write(metadataAt(index), values, offsets[entry], 0, out)
      } catch (error) {
        throw locate(error, { column: formatPath(path) })
      }
    }
  }
}
