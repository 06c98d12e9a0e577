// A vector's entries as JSON or CSV, a column at a time. Whatever the kernels defer goes through its JavaScript value.

import { bytesOf } from '../base/bytes.js'
import { FRACTION_DIGITS } from '../schema/field.js'
import { FieldView } from '../vector/column.js'
import { stringify } from '../vector/stringify.js'
import { positionsIn, take, takeByteArrays } from '../vector/take.js'
import {
  type BytesVector,
  bitmapBytes,
  type DictionaryVector,
  type FixedVector,
  isValid,
  type ListVector,
  type StructVector,
  type Vector,
} from '../vector/vector.js'
import type { Address } from '../wasm/kernels.js'
import { type CsvDialect, csvField } from './csv.js'
import { TextBuffer } from './text-buffer.js'
import { jsonVariants } from './variants.js'
import { CELL_BYTES, Scratch, type TextWorkspace } from './workspace.js'

/** The texts of some entries, as `kernels/text/index.ts` describes them. They last until the scratch memory is cleared. */
export interface Cells {
  readonly address: Address
  /** Of all the texts. */
  readonly bytes: number
}

/** Made once for each field. Gives the cells of a vector's entries from `start` to `end`. */
export type Formatter<Source = Vector> = (vector: Source, start: number, end: number) => Cells

/** Gives cells that may be deferred, and are anything under a null. It gives none for a vector that it does not know. */
type Draft = (vector: Vector, start: number, end: number) => Address | undefined

/** The most that a kernel writes for a value of fixed width. */
const FIXED_TEXT_BYTES = 40
const MAX_SCALE = 18
/** Of a larger dictionary, only the entries that rows use are looked at. */
const MAX_DICTIONARY_BYTES = 16 << 20

/** Whether a field's values are strings of its bytes. */
export function isText({ field: { type }, options }: FieldView): boolean {
  if (type.kind === 'binary') return options.binary === 'string' && !type.spatial
  return type.kind === 'string' || (type.kind === 'json' && options.json !== 'parse')
}

type FixedKernel = (values: Address, width: number, count: number, target: Address, cells: Address) => void

/** Undefined for a type that has none, or none for the values that the options ask for. `isJson` puts strings in quotes. */
function fixedKernel(space: TextWorkspace, { field, options }: FieldView, isJson: boolean): FixedKernel | undefined {
  const { kernels } = space
  const { type } = field
  const integers =
    ({ signed = true, scale = 0, isString = false, isDouble = false } = {}): FixedKernel =>
    (values, width, count, target, cells) =>
      kernels.formatIntegers(values, width, signed, scale, isJson && isString, isDouble, count, target, cells)
  switch (type.kind) {
    case 'boolean':
      return (values, _, count, target, cells) => kernels.formatBooleans(values, count, target, cells)
    case 'integer': {
      const form = type.bits === 64 ? options.int64 : undefined
      return integers({ signed: type.signed, isString: form === 'string', isDouble: form === 'number' })
    }
    case 'decimal':
      if (options.decimal === 'bigint') return integers()
      if (options.decimal === 'number' || type.scale < 0 || type.scale > MAX_SCALE) return undefined
      return integers({ scale: type.scale, isString: true })
    case 'float':
      space.prepareFloats()
      return kernels.formatFloats
    case 'date':
      if (options.date === 'number') return integers()
      if (options.date === 'date') return undefined
      return (values, _, count, target, cells) => kernels.formatDates(values, isJson, count, target, cells)
    case 'timestamp':
      if (options.timestamp === 'bigint') return integers()
      if (options.timestamp === 'date') return undefined
      return (values, _, count, target, cells) =>
        kernels.formatTimestamps(values, FRACTION_DIGITS[type.unit], type.utc, isJson, count, target, cells)
    case 'int96':
      if (options.int96Zone !== undefined || options.timestamp === 'date' || options.timestamp === 'bigint')
        return undefined
      return (values, _, count, target, cells) => kernels.formatInstants(values, isJson, count, target, cells)
    default:
      return undefined
  }
}

function fixedDraft({ scratch }: TextWorkspace, kernel: FixedKernel): Draft {
  return (vector, start, end) => {
    const bytes = bytesOf((vector as FixedVector).values)
    const [width, count] = [bytes.length / vector.length, end - start]
    const values = scratch.load(bytes.subarray(start * width, end * width))
    const cells = scratch.take(CELL_BYTES * count)
    kernel(values, width, count, scratch.take(FIXED_TEXT_BYTES * count), cells)
    return cells
  }
}

/** Quotes and escapes some cells in place. */
type Quote = (cells: Address, count: number, target: Address) => void

const roomToQuote = (bytes: number, count: number): number => 2 * (bytes + count)

function textDraft(space: TextWorkspace, quote: Quote): Draft {
  const { kernels, scratch } = space
  const latest = { dictionary: undefined as BytesVector | undefined, cells: 0, memory: new Scratch(space) }

  function ofBytes({ offsets, values }: BytesVector, start: number, end: number, memory: Scratch): Address {
    const [bytes, count] = [values.subarray(offsets[start], offsets[end]), end - start]
    const cells = memory.take(CELL_BYTES * count)
    kernels.cellsOfOffsets(memory.load(bytes), scratch.load(offsets.subarray(start, end + 1)), count, cells)
    quote(cells, count, memory.take(roomToQuote(bytes.length, count)))
    return cells
  }

  /** The batches of a chunk share their dictionary, so each entry is quoted once. */
  function ofIndices(vector: DictionaryVector, start: number, end: number): Address {
    const { dictionary, indices } = vector
    const count = end - start
    if (dictionary.values.length > MAX_DICTIONARY_BYTES) {
      const taken = take(vector, positionsIn(start, end)) as DictionaryVector
      return ofBytes(takeByteArrays(dictionary, taken.indices, taken), 0, count, scratch)
    }
    if (latest.dictionary !== dictionary) {
      latest.dictionary = undefined
      latest.memory.clear()
      latest.cells = ofBytes(dictionary, 0, dictionary.length, latest.memory)
      latest.dictionary = dictionary
    }
    const cells = scratch.take(CELL_BYTES * count)
    kernels.gatherCells(latest.cells, dictionary.length, scratch.load(indices.subarray(start, end)), count, cells)
    return cells
  }

  return (vector, start, end) => {
    if (vector.kind === 'bytes') return ofBytes(vector, start, end, scratch)
    return vector.kind === 'dictionary' ? ofIndices(vector, start, end) : undefined
  }
}

function scalarDraft(space: TextWorkspace, view: FieldView, isJson: boolean, quote: Quote): Draft | undefined {
  if (isText(view)) return textDraft(space, quote)
  const kernel = fixedKernel(space, view, isJson)
  return kernel && fixedDraft(space, kernel)
}

/** Finishes a draft: `format` gives the text of each value that it lacks. */
function formatterOf(
  space: TextWorkspace,
  view: FieldView,
  draft: Draft | undefined,
  format: (value: unknown) => string,
  nullText: string,
): Formatter {
  const { kernels, scratch } = space
  const forNull = space.constants.text(nullText)

  function draftOf(vector: Vector, start: number, end: number): Address | undefined {
    if (vector.kind !== 'constant') return draft?.(vector, start, end)
    const one = vector.value && draft?.(vector.value, 0, 1)
    if (one === undefined) return undefined
    const cells = scratch.take(CELL_BYTES * (end - start))
    kernels.gatherCells(one, 1, cells, end - start, cells)
    return cells
  }

  function fromValues(vector: Vector, start: number, end: number): Address {
    const cells = scratch.take(CELL_BYTES * (end - start))
    for (const [i, value] of view.convert(vector, start, end).entries())
      if (isValid(vector.validity, start + i)) space.setCell(cells, i, scratch.text(format(value)))
    return cells
  }

  return (vector, start, end) => {
    const count = end - start
    if (count === 0) return { address: 0, bytes: 0 }
    const isAllNull = vector.nullCount === vector.length
    const address = isAllNull
      ? scratch.take(CELL_BYTES * count)
      : (draftOf(vector, start, end) ?? fromValues(vector, start, end))
    if (vector.validity) {
      const validity = scratch.load(vector.validity.subarray(start >> 3, bitmapBytes(end)))
      kernels.markNulls(validity, start & 7, forNull.address, forNull.length, count, address)
    }
    const bytes = kernels.measureCells(address, count)
    if (bytes >= 0) return { address, bytes }
    for (let i = kernels.findDeferred(address, 0, count); i < count; i = kernels.findDeferred(address, i + 1, count))
      space.setCell(address, i, scratch.text(format(view.convert(vector, start + i, start + i + 1)[0])))
    return { address, bytes: kernels.measureCells(address, count) }
  }
}

/** Joins a cell of each column. The `glue` goes before the first, between them, and after the last. The texts adjoin. */
export function joined(
  space: TextWorkspace,
  columns: readonly Formatter[],
  glue: readonly string[],
): Formatter<readonly Vector[]> {
  const { kernels, scratch, constants } = space
  const texts = glue.map(text => constants.text(text))
  const glueBytes = texts.reduce((sum, { length }) => sum + length, 0)
  const parts = constants.take(12 * texts.length)
  for (const [i, text] of texts.entries()) space.setCell(parts + 12 * i, 0, text)
  return (vectors, start, end) => {
    const count = end - start
    let bytes = count * glueBytes
    for (let i = 0; i < columns.length; i++) {
      const cells = columns[i](vectors[i], start, end)
      space.view.setUint32(parts + 12 * i + CELL_BYTES, cells.address, true)
      bytes += cells.bytes
    }
    const address = scratch.take(CELL_BYTES * count)
    kernels.joinColumns(parts, columns.length, count, scratch.take(space.checkLength(bytes)), address)
    return { address, bytes }
  }
}

/** What goes around the members of a JSON object. */
export function objectGlue(views: readonly FieldView[]): string[] {
  const keys = views.map(({ field }, i) => `${i > 0 ? ',' : '{'}${JSON.stringify(field.name)}:`)
  return [...keys, views.length > 0 ? '}' : '{}']
}

function structDraft(space: TextWorkspace, { children }: FieldView): Draft {
  const members = children.map(child => jsonCells(space, child))
  const objects = joined(space, members, objectGlue(children))
  return (vector, start, end) => objects((vector as StructVector).children, start, end).address
}

function listDraft(space: TextWorkspace, view: FieldView): Draft {
  const { kernels, scratch } = space
  const elementsOf = jsonCells(space, view.children[0])
  return (vector, start, end) => {
    const { offsets, children } = vector as ListVector
    const count = end - start
    const elements = elementsOf(children[0], offsets[start], offsets[end])
    const target = scratch.take(space.checkLength(elements.bytes + offsets[end] - offsets[start] + 2 * count))
    const cells = scratch.take(CELL_BYTES * count)
    kernels.joinLists(scratch.load(offsets.subarray(start, end + 1)), elements.address, count, target, cells)
    return cells
  }
}

function variantDraft(space: TextWorkspace, view: FieldView): Draft {
  const writerFor = jsonVariants(view)
  const out = new TextBuffer(space)
  return (vector, start, end) => {
    const write = writerFor(vector)
    const offsets = new Int32Array(end - start + 1)
    out.length = 0
    for (let i = start; i < end; i++) {
      if (isValid(vector.validity, i)) write(i, out)
      offsets[i - start + 1] = out.length
    }
    const { kernels, scratch } = space
    const cells = scratch.take(CELL_BYTES * (end - start))
    kernels.cellsOfOffsets(scratch.load(out.bytes.subarray(0, out.length)), scratch.load(offsets), end - start, cells)
    return cells
  }
}

const NESTED_DRAFTS: Partial<Record<string, typeof listDraft>> = {
  struct: structDraft,
  list: listDraft,
  variant: variantDraft,
}

/** A map's text is made from its values. A list in it must print as any other does, nulls and all. */
const withPlainLists = (view: FieldView): FieldView =>
  view.field.type.kind === 'map'
    ? new FieldView(view.field, { ...view.options, list: 'array' }, view.path.slice(0, -1))
    : view

export function jsonCells(space: TextWorkspace, view: FieldView): Formatter {
  const draft =
    NESTED_DRAFTS[view.field.type.kind]?.(space, view) ?? scalarDraft(space, view, true, space.kernels.quoteJson)
  return formatterOf(space, withPlainLists(view), draft, stringify, 'null')
}

/** A negative number is no formula, and must stay a number. */
export const dialectFor = ({ field }: FieldView, { delimiter, formulas }: CsvDialect): CsvDialect => ({
  delimiter,
  formulas: ['string', 'json', 'binary'].includes(field.type.kind) ? formulas : undefined,
})

/** A nested value is JSON. So is any variant, which tells the string "1" from the number, and its own null from the column's. */
export function csvCells(space: TextWorkspace, view: FieldView, fileDialect: CsvDialect): Formatter {
  const { kernels, scratch } = space
  const dialect = dialectFor(view, fileDialect)
  const delimiter = dialect.delimiter.charCodeAt(0)
  const formulas = dialect.formulas ? (dialect.formulas.isStrict ? 2 : 1) : 0
  const quote: Quote = (cells, count, target) => kernels.quoteCsv(cells, count, delimiter, formulas, target)
  const json = view.field.type.kind in NESTED_DRAFTS ? jsonCells(space, view) : undefined
  const quotedJson: Draft | undefined =
    json &&
    ((vector, start, end) => {
      const { address, bytes } = json(vector, start, end)
      quote(address, end - start, scratch.take(roomToQuote(bytes, end - start)))
      return address
    })
  const draft = quotedJson ?? scalarDraft(space, view, false, quote)
  return formatterOf(space, withPlainLists(view), draft, value => csvField(value, dialect), '')
}
