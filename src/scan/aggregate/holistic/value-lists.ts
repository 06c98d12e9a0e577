// The state of a holistic function: lists of values, each of one group. A group may have any number of them.

import type { KeyVector } from '../../../expr/keys.js'
import { take } from '../../../vector/take.js'
import { type ListVector, noNulls, type Vector } from '../../../vector/vector.js'
import type { Region } from '../../../wasm/arena.js'
import type { ValueLists } from '../accumulators.js'
import type { AggregateWorkspace, Groups } from '../kernels.js'

/** A batch of state has this many values at most. */
export const BATCH_VALUES = 32_768

const listOf = (offsets: Int32Array, values: Vector): ListVector => ({
  kind: 'list',
  ...noNulls(offsets.length - 1),
  offsets,
  children: [values],
})

/** Makes a list for each group that some values are in. */
export function listsByGroup(groups: Int32Array, values: KeyVector): ValueLists {
  const lists = new Map<number, number[]>()
  for (let i = 0; i < groups.length; i++) lists.get(groups[i])?.push(i) ?? lists.set(groups[i], [i])
  const [offsets, order] = [new Int32Array(lists.size + 1), new Int32Array(groups.length)]
  for (const [i, positions] of [...lists.values()].entries()) {
    order.set(positions, offsets[i])
    offsets[i + 1] = offsets[i] + positions.length
  }
  return { groups: Int32Array.from(lists.keys()), lists: listOf(offsets, take(values, order)) }
}

/** The group of each of the lists' values, in `region`. */
export function groupsOfValues(
  { length, offsets }: ListVector,
  groups: Groups,
  workspace: AggregateWorkspace,
  region: Region,
): Groups {
  if (groups.address === 0) return groups
  const address = region.reserve(4 * offsets[length])
  const ofLists = new Int32Array(workspace.bytes.buffer, groups.address, length)
  const ofValues = new Int32Array(workspace.bytes.buffer, address, offsets[length])
  for (let i = 0; i < length; i++) ofValues.fill(ofLists[i], offsets[i], offsets[i + 1])
  return { address, limit: groups.limit }
}

const SPECIAL = /[% ]/g
const escaped = (text: string): string => text.replace(SPECIAL, encodeURIComponent)
const unescaped = (text: string): string => text.replace(/%2[05]/g, decodeURIComponent)

/** A stored list has a space between its values. Within one, a space is `%20` and a percent sign `%25`. */
export function printList(lists: Vector, index: number, print: (values: KeyVector, index: number) => string): string {
  const { offsets, children } = lists as ListVector
  const texts: string[] = []
  for (let i = offsets[index]; i < offsets[index + 1]; i++) texts.push(escaped(print(children[0] as KeyVector, i)))
  return texts.join(' ')
}

/** Throws a `SyntaxError` if a list is not as long as its count says. */
export function parseLists(
  texts: readonly (string | null)[],
  counts: readonly number[],
  parse: (texts: string[]) => KeyVector,
): ListVector {
  const offsets = new Int32Array(texts.length + 1)
  const values: string[] = []
  for (const [i, text] of texts.entries()) {
    const list = text?.split(' ') ?? []
    if (list.length !== counts[i]) throw new SyntaxError(`a list of ${counts[i]} values has ${list.length}`)
    for (const value of list) values.push(unescaped(value))
    offsets[i + 1] = values.length
  }
  return listOf(offsets, parse(values))
}
