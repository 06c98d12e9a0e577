// Lists, maps and structs.

import { bytesOf } from '../../base/bytes.js'
import { type Call, type ColumnRef, columnRef, type Value } from '../../expr/expression.js'
import { type Field, isNested, vectorChildren } from '../../schema/field.js'
import { lookUp } from '../../schema/lookup.js'
import { movedOut } from '../../vector/resident.js'
import { flatten, positionsIn, take } from '../../vector/take.js'
import {
  bitmapBytes,
  isValid,
  type ListVector,
  type Nulls,
  noNulls,
  nullVector,
  type StructVector,
  type Vector,
} from '../../vector/vector.js'
import type { Address } from '../../wasm/kernels.js'
import { both, nullsOfAny, nullsOutside, validRows } from '../bitmaps.js'
import type { Frame } from '../frame.js'
import type { Context, Functions, ScalarFunction } from '../scalar-function.js'
import { BIGINT, BOOLEAN, isInteger } from '../types.js'
import { call, checked, literalOf, misfit } from '../values.js'
import { cast } from './casts.js'
import { compared, withoutValues } from './conditions.js'

const childrenOf = (value: Value): readonly Field[] => (value as ColumnRef | Call).children ?? []
const shapeOf = ({ type, children }: Field): { children?: readonly Field[] } => (isNested(type) ? { children } : {})

export const listLength = (value: Value): Value =>
  call(
    'listLength',
    [withoutValues(checked('length', 'text, a list or a map', ({ kind }) => kind === 'list' || kind === 'map', value))],
    BIGINT,
  )

function lengthsOf(frame: Frame, _: Call, [list]: readonly Vector[]): Vector {
  const { offsets } = list as ListVector
  const target = frame.room(8)
  const halves = new Int32Array(frame.machine.workspace.bytes.buffer, target, 2 * frame.length)
  for (let row = 0; row < frame.length; row++) {
    halves[2 * row] = offsets[row + 1] - offsets[row]
    halves[2 * row + 1] = 0
  }
  return frame.fixed(target, BIGINT)
}

/** A vector that `take` has made, with more nulls and with nothing under them. */
function nulled(given: Vector, field: Field, more: Nulls): Vector {
  if (!more.validity || given.nullCount === given.length) return given
  const nulls = nullsOfAny([given, more])
  const vector = { ...(given.kind === 'constant' ? flatten(given, field) : given), ...nulls }
  // Taking a null takes none of its bytes or elements.
  if ('offsets' in vector) return take(vector, positionsIn(0, nulls.length))
  if (vector.kind === 'struct')
    return { ...vector, children: vector.children.map((child, i) => nulled(child, vectorChildren(field)[i], nulls)) }
  if (vector.kind !== 'fixed') return vector
  const bytes = bytesOf(vector.values)
  const width = bytes.length / nulls.length
  for (let row = 0; row < nulls.length; row++)
    if (!isValid(nulls.validity, row)) for (let at = row * width; at < (row + 1) * width; at++) bytes[at] = 0
  return vector
}

/** Binary has two layouts, and a computed column has only one. */
const asResult = (frame: Frame, vector: Vector, { type }: Field): Vector => {
  const own = frame.withNulls(nullsOfAny([vector]))
  return type.kind === 'binary' && vector.kind === 'fixed' ? own.joined(own.spans(vector)) : vector
}

/** The entries at some positions, and null for -1. */
function entriesAt(frame: Frame, entries: Vector, field: Field, positions: Int32Array): Vector {
  const found = new Uint8Array(bitmapBytes(frame.length))
  for (let row = 0; row < frame.length; row++) {
    if (positions[row] < 0) positions[row] = 0
    else found[row >> 3] |= 1 << (row & 7)
  }
  const nulls = nullsOutside(both(found, validRows(frame.nulls)), frame.length)
  if (nulls.nullCount === frame.length) return nullVector(frame.length)
  return asResult(frame, nulled(take(entries, positions), field, nulls), field)
}

/** Compares each entry of a list or map with the value that is sought in its row. */
interface Search {
  /** Its columns are those two. */
  readonly equals: Value
}

const [ENTRY, SOUGHT] = ['an entry', 'what is sought']

const searchFor = ({ type }: Field, sought: Value, context: Context): Search => ({
  equals: compared(
    '=',
    columnRef([ENTRY], type),
    sought.op === 'constant' ? sought : columnRef([SOUGHT], sought.type),
    context,
  ),
})

/** A flag for each entry, or undefined if none is set. */
function matchesIn(
  frame: Frame,
  { offsets, children: [entries] }: ListVector,
  sought: Vector,
  { equals }: Search,
): Address | undefined {
  const count = offsets[frame.length]
  if (count === 0) return undefined
  function repeated(): Vector {
    const owners = new Int32Array(count)
    for (let row = 0; row < frame.length; row++)
      for (let at = offsets[row]; at < offsets[row + 1]; at++) owners[at] = row
    return take(movedOut(sought), owners)
  }
  const flags = frame.machine.vectorOf(
    equals,
    ({ names }) => (names[0] === ENTRY ? entries : repeated()),
    noNulls(count),
  )
  return flags.nullCount === count ? undefined : frame.withNulls(noNulls(count)).values(flags)
}

const listContains: ScalarFunction<Search> = {
  arity: [2, 2],
  bind([list, sought], context) {
    if (list.type.kind !== 'list') throw misfit('list_contains', 'a list', list)
    return call('list_contains', [list, sought], BOOLEAN, searchFor(childrenOf(list)[0], sought, context))
  },
  evaluate(frame, search, [list, sought]) {
    const { offsets } = list as ListVector
    const flags = matchesIn(frame, list as ListVector, sought, search)
    const target = frame.zeros(1)
    if (flags)
      frame.kernels.anyFlags(
        frame.load(offsets),
        flags,
        frame.machine.take(4 * offsets[frame.length] + 4),
        target,
        frame.length,
      )
    return frame.fixed(target, BOOLEAN)
  },
}

const mapValue: ScalarFunction<Search> = {
  evaluate(frame, node, [map, sought]) {
    const { offsets, children } = map as ListVector
    const flags = matchesIn(frame, map as ListVector, sought, node)
    if (!flags) return nullVector(frame.length)
    const { bytes } = frame.machine.workspace
    const positions = new Int32Array(frame.length).fill(-1)
    // Of keys that repeat, the last counts, as it does in a row.
    for (let row = 0; row < frame.length; row++)
      for (let entry = offsets[row]; entry < offsets[row + 1]; entry++) if (bytes[flags + entry]) positions[row] = entry
    return entriesAt(frame, children[1], childrenOf(node.args[0])[1], positions)
  },
}

/** From 1, or back from -1. */
function elementsAt(frame: Frame, { args }: Call, [list, indices]: readonly Vector[]): Vector {
  const { offsets, children } = list as ListVector
  const address = frame.values(indices)
  const halves = new Int32Array(frame.machine.workspace.bytes.buffer, address, 2 * frame.length)
  const positions = new Int32Array(frame.length)
  for (let row = 0; row < frame.length; row++) {
    const index = halves[2 * row]
    const position = index < 0 ? offsets[row + 1] + index : offsets[row] + index - 1
    const isInside = halves[2 * row + 1] === index >> 31 && position >= offsets[row] && position < offsets[row + 1]
    positions[row] = isInside ? position : -1
  }
  return entriesAt(frame, children[0], childrenOf(args[0])[0], positions)
}

function fieldOf(struct: Value, given: Value): Value {
  const name = literalOf(given)
  if (struct.type.kind !== 'struct') throw misfit('a dot', 'a struct before it', struct)
  if (typeof name !== 'string') throw misfit('a struct', "a field's name", given)
  const [field] = lookUp(childrenOf(struct), [name], false)
  if (struct.op === 'column') return { ...columnRef([...struct.names, field.name], field.type), ...shapeOf(field) }
  return call('.', [struct], field.type, { ...shapeOf(field), position: childrenOf(struct).indexOf(field) })
}

function subscript([container, key]: readonly Value[], context: Context): Value {
  const [first, second] = childrenOf(container)
  if (container.type.kind === 'struct') return fieldOf(container, key)
  if (container.type.kind === 'map')
    return call('mapValue', [container, key], second.type, { ...shapeOf(second), ...searchFor(first, key, context) })
  if (container.type.kind !== 'list') throw misfit('[…]', 'a list or a map', container)
  return call(
    '[]',
    [container, cast(checked("a list's […]", 'a whole number', isInteger, key), BIGINT)],
    first.type,
    shapeOf(first),
  )
}

const field: ScalarFunction<{ position: number }> = {
  arity: [2, 2],
  bind: ([struct, name]) => fieldOf(struct, name),
  evaluate: (frame, { args, position }, [struct]) =>
    asResult(frame, (struct as StructVector).children[position], childrenOf(args[0])[position]),
}

export const NESTED: Functions = {
  '.': field,
  '[]': { arity: [2, 2], bind: subscript, evaluate: elementsAt },
  mapValue,
  listLength: { evaluate: lengthsOf },
  list_contains: listContains,
}
