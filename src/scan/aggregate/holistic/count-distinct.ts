// `countDistinct`: keeps the set of each group's values.

import { type KeyVector, keyAt, keyKindOf, packKeys, parseKey } from '../../../expr/keys.js'
import type { DataType } from '../../../schema/field.js'
import { flatten, positionsIn } from '../../../vector/take.js'
import type { ListVector, Vector } from '../../../vector/vector.js'
import type { Region } from '../../../wasm/arena.js'
import { type Accumulator, DOUBLE, type FlatVector, fixed, type Total, type ValueLists } from '../accumulators.js'
import { ColumnIds, Context, PairIds, withIds } from '../grouper.js'
import type { AggregateWorkspace, GroupRange, Groups } from '../kernels.js'
import { BATCH_VALUES, groupsOfValues, listsByGroup, parseLists, printList } from './value-lists.js'

class DistinctValues implements Accumulator {
  readonly #type: DataType
  readonly #context: Context
  readonly #values: ColumnIds
  readonly #pairs: PairIds
  readonly #groups: Region
  #counts = new Float64Array(0)

  constructor(type: DataType, workspace: AggregateWorkspace) {
    this.#type = type
    this.#context = new Context(workspace)
    this.#values = new ColumnIds(this.#context, type)
    this.#pairs = new PairIds(this.#context)
    this.#groups = workspace.region()
  }

  update(values: Vector, groups: Groups, areKeys = false): void {
    this.#context.countRows(values.length)
    const own = this.#values.rowsOf(values, values.length, areKeys)
    if (groups.address === 0) own.ids()
    else this.#pairs.rowsOf(withIds({ ...groups, meaning: this }), own, values.length).ids()
  }

  merge(lists: Vector, groups: Groups): void {
    const ofValues = groupsOfValues(lists as ListVector, groups, this.#context.workspace, this.#groups)
    const [values] = (lists as ListVector).children
    if (values.length > 0) this.update(values, ofValues, true)
  }

  *lists(): Generator<ValueLists, void, void> {
    for (const [groups, ids] of this.#entries())
      yield listsByGroup(groups, flatten(this.#values.keysOf(ids, 0), { type: this.#type }) as KeyVector)
  }

  async settle(groupCount: number): Promise<void> {
    this.#counts = new Float64Array(groupCount)
    for (const [groups] of this.#entries()) for (let i = 0; i < groups.length; i++) this.#counts[groups[i]]++
  }

  totals({ start, end }: GroupRange): FlatVector {
    return fixed(end - start, this.#counts.slice(start, end))
  }

  *#entries(): Generator<[groups: Int32Array, ids: Int32Array]> {
    const isGrouped = this.#pairs.interner.limit > 1
    const { limit } = (isGrouped ? this.#pairs : this.#values).interner
    for (let start = 1; start < limit; start += BATCH_VALUES) {
      const all = positionsIn(start, Math.min(start + BATCH_VALUES, limit))
      const [groups, ids] = isGrouped ? this.#pairs.pairsOf(all) : [new Int32Array(all.length), all]
      yield ids.includes(0) ? [groups.filter((_, i) => ids[i] > 0), ids.filter(id => id > 0)] : [groups, ids]
    }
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
    accumulator: workspace => new DistinctValues(type, workspace),
    results: counts => counts,
    print: (lists, group) => printList(lists, group, (keys, i) => String(keyAt(keys, i))),
    parse: (texts, counts) => parseLists(texts, counts, parseKeys),
  }
}
