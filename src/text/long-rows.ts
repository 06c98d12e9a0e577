// The text of a row that is too long to be held several times over, a piece at a time.

import type { FieldView } from '../vector/column.js'
import { stringify } from '../vector/stringify.js'
import {
  entriesOf,
  isValid,
  type ListVector,
  longestEntryOf,
  noNulls,
  pickedBytes,
  type Vector,
} from '../vector/vector.js'
import { csvCells, dialectFor, type Formatter, isText, jsonCells, objectGlue } from './cells.js'
import { type CsvDialect, NEEDS_QUOTES, plainText } from './csv.js'
import type { TextWorkspace } from './workspace.js'

/** A multiple of 3, so that pieces of base64 can be joined. */
const PIECE_BYTES = 3 << 17
/** A value that takes more than this is written in pieces. */
export const LONG_BYTES: number = 4 << 20
/** About what any entry adds to the text, and to the memory that it is made in. */
const ENTRY_BYTES = 12
/** With no longer entry, a dictionary's size is not worth a look at each row. */
const SHORT_ENTRY_BYTES = 64

/** Roughly the size of some entries' text. */
export function sizeOf({ field, children }: FieldView, vector: Vector, start: number, end: number): number {
  const count = end - start
  const own = count * (ENTRY_BYTES + field.name.length / 2)
  switch (vector.kind) {
    case 'fixed':
      return own + (count && (count * vector.values.byteLength) / vector.length)
    case 'bytes':
      return own + vector.offsets[end] - vector.offsets[start]
    case 'constant':
      return own + count * (vector.value?.values.byteLength ?? 0)
    case 'dictionary': {
      const longest = longestEntryOf(vector.dictionary)
      return own + (longest <= SHORT_ENTRY_BYTES ? count * longest : pickedBytes(vector, start, end))
    }
    default: {
      const [from, to] = vector.kind === 'list' ? [vector.offsets[start], vector.offsets[end]] : [start, end]
      return vector.children.reduce((sum, child, i) => sum + sizeOf(children[i], child, from, to), own)
    }
  }
}

/** Where to end a run of at most `end`, so that it takes about `budget` at most. One entry is always kept. */
export function endWithin(sizeTo: (end: number) => number, start: number, end: number, budget: number): number {
  for (let size = sizeTo(end); size > budget && end - start > 1; size = sizeTo(end))
    end = start + Math.max(1, Math.floor((0.9 * (end - start) * budget) / size))
  return end
}

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true })

function bytesAt(vector: Vector, index: number): Uint8Array {
  const { offsets, values, indices } = entriesOf(vector)
  const entry = indices ? indices[index] : index
  return values.subarray(offsets[entry], offsets[entry + 1])
}

/** The values of a byte array's pieces. A string is cut between characters. */
function* valuesOfPieces(view: FieldView, vector: Vector, index: number): Generator<unknown, void, void> {
  const bytes = bytesAt(vector, index)
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = Math.min(start + PIECE_BYTES, bytes.length)
    if (isText(view)) for (let left = 3; left > 0 && (bytes[end] & 0xc0) === 0x80; left--) end++
    const [offsets, values] = [Int32Array.of(0, end - start), bytes.subarray(start, end)]
    yield view.convert({ kind: 'bytes', ...noNulls(1), offsets, values }, 0, 1)[0]
  }
}

/** How a value can be cut, if it is long enough to be. A map, a variant and whatever is parsed cannot. */
function cutOf(view: FieldView, vector: Vector, index: number): 'bytes' | 'list' | 'struct' | undefined {
  const { type } = view.field
  if (!isValid(vector.validity, index) || sizeOf(view, vector, index, index + 1) <= LONG_BYTES) return undefined
  if (type.kind === 'list' || type.kind === 'struct') return type.kind
  const isBytes = isText(view) || (type.kind === 'binary' && !(type.spatial && view.options.geometries))
  return isBytes && (vector.kind === 'bytes' || vector.kind === 'dictionary') ? 'bytes' : undefined
}

type Pieces = Generator<string, void, void>

export class LongRows {
  readonly #space: TextWorkspace
  readonly #views: readonly FieldView[]
  readonly #glue: readonly string[]
  readonly #dialect: CsvDialect | undefined
  readonly #formatters = { json: new Map<FieldView, Formatter>(), csv: new Map<FieldView, Formatter>() }

  constructor(space: TextWorkspace, views: readonly FieldView[], glue: readonly string[], dialect?: CsvDialect) {
    this.#space = space
    this.#views = views
    this.#glue = glue
    this.#dialect = dialect
  }

  piecesOf(vectors: readonly Vector[], row: number): Pieces {
    return this.#joined(this.#views, vectors, row, this.#glue, this.#dialect)
  }

  *#joined(
    views: readonly FieldView[],
    vectors: readonly Vector[],
    index: number,
    glue: readonly string[],
    dialect?: CsvDialect,
  ): Pieces {
    for (const [i, view] of views.entries()) {
      yield glue[i]
      yield* dialect ? this.#csv(view, vectors[i], index, dialect) : this.#json(view, vectors[i], index)
    }
    yield glue[views.length]
  }

  #whole(view: FieldView, vector: Vector, index: number, dialect?: CsvDialect): string {
    const space = this.#space
    const known = this.#formatters[dialect ? 'csv' : 'json']
    const format = known.get(view) ?? (dialect ? csvCells(space, view, dialect) : jsonCells(space, view))
    known.set(view, format)
    space.scratch.clear()
    const { address, length } = space.textAt(format(vector, index, index + 1).address, 0)
    return utf8.decode(space.slice(address, space.checkLength(length)))
  }

  *#json(view: FieldView, vector: Vector, index: number): Pieces {
    const cut = cutOf(view, vector, index)
    if (!cut) yield this.#whole(view, vector, index)
    else if (vector.kind === 'struct')
      yield* this.#joined(view.children, vector.children, index, objectGlue(view.children))
    else if (vector.kind === 'list') yield* this.#jsonList(view, vector, index)
    else {
      yield '"'
      for (const value of valuesOfPieces(view, vector, index)) yield stringify(value).slice(1, -1)
      yield '"'
    }
  }

  *#jsonList(view: FieldView, { offsets, children }: ListVector, index: number): Pieces {
    const [element, elements, last] = [view.children[0], children[0], offsets[index + 1]]
    for (let start = offsets[index], end = 0; start < last; start = end) {
      const most = Math.min(last, start + PIECE_BYTES / ENTRY_BYTES)
      end = endWithin(to => sizeOf(element, elements, start, to), start, most, PIECE_BYTES)
      yield start === offsets[index] ? '[' : ','
      const run: ListVector = { kind: 'list', ...noNulls(1), offsets: Int32Array.of(start, end), children }
      if (end - start > 1) yield this.#whole(view, run, 0).slice(1, -1)
      else yield* this.#json(element, elements, start)
    }
    yield ']'
  }

  /** Goes through a value twice, since the first character tells whether any of it needs quotes. */
  *#csv(view: FieldView, vector: Vector, index: number, dialect: CsvDialect): Pieces {
    const cut = cutOf(view, vector, index)
    if (!cut) {
      yield this.#whole(view, vector, index, dialect)
      return
    }
    const unquoted = (): Pieces =>
      cut === 'bytes' ? plainPieces(view, vector, index) : this.#json(view, vector, index)
    let quote = ''
    for (const piece of unquoted()) {
      if (NEEDS_QUOTES[dialect.delimiter].test(piece)) {
        quote = '"'
        break
      }
      yield ''
    }
    yield quote + (dialectFor(view, dialect).formulas?.prefixFor(unquoted()) ?? '')
    for (const piece of unquoted()) yield quote ? piece.replaceAll('"', '""') : piece
    yield quote
  }
}

function* plainPieces(view: FieldView, vector: Vector, index: number): Pieces {
  for (const value of valuesOfPieces(view, vector, index)) yield plainText(value)
}
