// `countDistinct`: keeps the set of each group's values.

import type { KeySpace } from '../../../expr/key-space.js'
import { KEY_TYPES, type KeyVector, keyAt, keyKindOf, packKeys, parseKey } from '../../../expr/keys.js'
import type { DataType } from '../../../schema/field.js'
import { flatten, positionsIn } from '../../../vector/take.js'
import { type FixedVector, halvesOf, type ListVector, type Vector } from '../../../vector/vector.js'
import type { Region } from '../../../wasm/arena.js'
import { type Accumulator, DOUBLE, type FlatVector, fixed, type Total, type ValueLists } from '../accumulators.js'
import { Grouper } from '../grouper.js'
import { type GroupRange, type Groups, ONE_GROUP } from '../kernels.js'
import { DistinctSet } from './distinct-set.js'
import type { HolisticWorkspace } from './kernels.js'
import { BATCH_VALUES, groupsOfValues, listsByGroup, parseLists, printList } from './value-lists.js'

/** The set holds a word key itself, and the id of any other. */
class DistinctValues implements Accumulator {
  readonly #type: DataType
  readonly #workspace: HolisticWorkspace
  readonly #space: KeySpace
  /** Present for byte keys. */
  readonly #ids: Grouper | undefined
  /** Absent for byte keys without groups, whose ids are a set already. */
  #set: DistinctSet | undefined
  readonly #words: Region
  readonly #groups: Region

  constructor(type: DataType, workspace: HolisticWorkspace, space: KeySpace) {
    this.#type = type
    this.#workspace = workspace
    this.#space = space
    this.#ids = keyKindOf(type) === 'word' ? undefined : new Grouper(workspace, [{ type }])
    this.#words = workspace.region()
    this.#groups = workspace.region()
  }

  update(values: Vector, groups: Groups, areKeys = false): void {
    const { length } = values
    const ids = this.#ids?.groupsOf([values], length, areKeys)
    if (ids && groups.address === 0) return
    const type = areKeys ? KEY_TYPES.word : this.#type
    const words = ids
      ? this.#words.reserve(8 * length)
      : this.#space.keys(flatten(values, { type }) as FixedVector, type).address
    if (ids) this.#workspace.kernels.integerKeys(ids.address, 4, true, words, length)
    this.#set ??= new DistinctSet(this.#workspace)
    this.#set.add(words, this.#space.validity(values), groups, length)
  }

  updateWeighted(values: FlatVector): void {
    this.update(values, ONE_GROUP)
  }

  merge(lists: Vector, groups: Groups): void {
    const [values] = (lists as ListVector).children
    if (values.length > 0)
      this.update(values, groupsOfValues(lists as ListVector, groups, this.#workspace, this.#groups), true)
  }

  *lists(): Generator<ValueLists, void, void> {
    const keysOf = (ids: Int32Array): KeyVector =>
      flatten((this.#ids as Grouper).keysOf(ids)[0], { type: this.#type }) as KeyVector
    for (const { groups, words } of this.#set?.entries() ?? []) {
      const keys = this.#ids ? keysOf(halvesOf(words).filter((_, i) => i % 2 === 0)) : fixed(words.length, words)
      yield listsByGroup(groups, keys)
    }
    for (let start = 1; !this.#set && start <= this.#idCount; start += BATCH_VALUES) {
      const ids = positionsIn(start, Math.min(start + BATCH_VALUES, this.#idCount + 1))
      yield listsByGroup(new Int32Array(ids.length), keysOf(ids))
    }
  }

  totals(range: GroupRange): FlatVector {
    const length = range.end - range.start
    return fixed(length, this.#set?.counts.copyOut(Float64Array, range) ?? new Float64Array(length).fill(this.#idCount))
  }

  get #idCount(): number {
    return (this.#ids?.limit ?? 1) - 1
  }
}

export function countDistinct(type: DataType): Total {
  const kind = keyKindOf(type)
  const parseKeys = (texts: string[]): KeyVector =>
    packKeys(
      texts.map(text => parseKey(text, kind)),
      kind,
    )
  return {
    type: DOUBLE,
    keeps: 'distinct',
    accumulator: (workspace, space) => new DistinctValues(type, workspace as HolisticWorkspace, space),
    results: counts => counts,
    print: (lists, group) => printList(lists, group, (keys, i) => String(keyAt(keys, i))),
    parse: (texts, counts) => parseLists(texts, counts, parseKeys),
  }
}
