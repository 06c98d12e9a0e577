// Splits JSON objects into a column of cells for each path.

import { CorruptFileError } from '../../base/errors.js'
import type { Address } from '../../wasm/kernels.js'
import { type Cell, type Split, type Splitter, STATUS, type TextRange } from '../splitter.js'
import { showText } from '../values/located-value.js'

const COLUMN_BYTES = 52
/** The offsets of the fields of the kernel's `Column`. */
const [KEY_START, KEY_END, ELEMENT, FIRST_FIELD, NEXT_FIELD, REPEATED] = [8, 12, 16, 20, 24, 28]

/** What a split has found at one path. Its cells include nulls, and those of a last row that is not whole. */
export class JsonColumn {
  readonly first: Cell
  readonly #splitter: Splitter
  readonly #address: Address

  /** The rows' own, unless another is named. */
  constructor(splitter: Splitter, address: Address = splitter.columns.address) {
    this.first = splitter.wordAt(address)
    this.#splitter = splitter
    this.#address = address
  }

  /** The first cell whose key is the second such in its object. */
  get repeated(): Cell {
    return this.#word(REPEATED)
  }

  /** Present if it has a list. */
  get element(): JsonColumn | undefined {
    const address = this.#word(ELEMENT)
    return address ? new JsonColumn(this.#splitter, address) : undefined
  }

  /** The keys of its objects that come before `limit`, in order. */
  *fields(limit: Cell): Generator<[key: string, column: JsonColumn]> {
    for (let address = this.#word(FIRST_FIELD); address; ) {
      const field = new JsonColumn(this.#splitter, address)
      if (field.first >= limit) return
      yield [this.#splitter.textIn(field.#word(KEY_START), field.#word(KEY_END)), field]
      address = field.#word(NEXT_FIELD)
    }
  }

  #word(offset: number): number {
    return this.#splitter.wordAt(this.#address + offset)
  }
}

/** The kernel's first faults, by what should have been there. */
const EXPECTED = [
  'an object for each row',
  'the ] that closes the array',
  'a JSON value',
  'a key in double quotes',
  'a colon',
  'a comma or }',
  'a comma or ]',
  'JSON',
]
const OTHER_FAULTS = ['a comment is not closed', 'a string is not closed on its line', 'the text ends within a string']
const BAD_STRING = STATUS.fault + EXPECTED.length + OTHER_FAULTS.length
const TOO_DEEP = BAD_STRING + 1
const NO_COLUMN = BAD_STRING + 2
const SHOWN_LENGTH = 20
/** Enough to show that much. */
const SHOWN_BYTES = 4 * SHOWN_LENGTH

/** Rows and the elements of their lists take slots. A row is never cut short for those. */
export function splitObjects(splitter: Splitter, range: TextRange, maxSlots = 2 ** 32 - 1): Split {
  for (; ; splitter.columnCapacity *= 4) {
    const capacity = splitter.columnCapacity
    const room = splitter.columns.reserve(capacity * (COLUMN_BYTES + 8))
    const split = splitter.split(range, () => splitter.kernels.splitObjects(room, capacity, maxSlots))
    if (split.status !== NO_COLUMN) return split
  }
}

function whyBad(inner: string): string {
  // A tab may stand for itself.
  const escaped = inner.replace(/\\.|\t/gs, match => (match === '\t' ? '\\t' : match))
  try {
    return `${showText(JSON.parse(`"${escaped}"`))} has half of a surrogate pair`
  } catch {
    return `${showText(inner)} has an escape or a control character that JSON does not allow`
  }
}

function reasonOf(splitter: Splitter, { status, faultStart, faultEnd, end }: Split): string {
  if (status === TOO_DEEP) return 'the JSON is nested more than 1000 deep'
  if (status === BAD_STRING) return whyBad(splitter.textIn(faultStart, faultEnd))
  const expected = EXPECTED[status - STATUS.fault]
  if (!expected) return OTHER_FAULTS[status - STATUS.fault - EXPECTED.length]
  const text = splitter.textIn(faultStart, Math.min(faultStart + SHOWN_BYTES, end))
  const [found] = text.slice(0, SHOWN_LENGTH).split(/[\r\n]/)
  return `expected ${expected}, but ${found ? `found ${showText(found)}` : 'the text ends'}`
}

/** A fault near the end is none yet, if more text will come. `line` is the one on which the split starts. */
export function checkSplit(splitter: Splitter, split: Split, file: string, line: number): void {
  if (split.status < STATUS.fault || (!split.isLast && split.faultEnd + SHOWN_BYTES > split.end)) return
  throw new CorruptFileError(reasonOf(splitter, split), { file, line: line + split.faultLine - 1 })
}
