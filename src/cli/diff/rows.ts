// Pairs the rows of two scans, by position or by a merge of their sorted rows, and finds those that differ.

import { InvalidArgumentError } from '../../base/errors.js'
import { limitExceeded } from '../../base/limits.js'
import { keyKindOf } from '../../expr/keys.js'
import type { Batch, Scan } from '../../index.js'
import { describeType } from '../../schema/field.js'
import { formatPath } from '../../schema/path.js'
import { byteSize } from '../../vector/vector.js'
import { compare, compareAll, equalRows, Values } from './compare.js'
import type { Match, Pair, Side } from './schemas.js'

/** The matches from a column down to a field of its structs. */
type MatchChain = readonly Match[]

/** A batch of one side, ready to be compared. */
interface Rows {
  readonly side: Side
  readonly batch: Batch
  /** The position of its first row among those of its side. */
  readonly start: number
  readonly columns: readonly Values[]
  readonly keys: readonly Values[]
  /** The keys, and any further columns that the side is sorted by. */
  readonly order: readonly Values[]
  /** Whether a row of it has been held, so that its memory cannot be used again. */
  isHeld: boolean
}

export interface Row {
  readonly rows: Rows
  readonly index: number
}

/** A row that has changed, or one that only one side has. It lasts only for the call that it is passed to. */
export type OnDifference = (a: Row | undefined, b: Row | undefined) => void

const compareRows = (a: Row, b: Row, by: 'columns' | 'keys' | 'order'): number =>
  compareAll(a.rows[by], a.index, b.rows[by], b.index)

/** Whether two rows differ in the column at this position. */
export const differIn = (a: Row, b: Row, column: number): boolean =>
  compare(a.rows.columns[column], a.index, b.rows.columns[column], b.index) !== 0

const namesOn = (side: Side, chain: MatchChain): string[] => chain.map(({ fields }) => fields[side].name)

/** The match of the first side's field at these exact names. */
export function keyNamed(row: Match, names: readonly string[]): MatchChain {
  const chain: Match[] = []
  for (const name of names) {
    const match = (chain.at(-1) ?? row).children.find(({ fields }) => fields[0].name === name)
    if (!match) throw new InvalidArgumentError(`the key ${formatPath(names)} has types that cannot be compared`)
    chain.push(match)
  }
  const { type } = chain[chain.length - 1].fields[0]
  if (keyKindOf(type)) return chain
  throw new InvalidArgumentError(`${formatPath(names)} (${describeType(type)}) cannot be a key, since it has no order`)
}

/** The fields that are no struct and lie only in structs. */
const leavesOf = ({ children }: Match): MatchChain[] =>
  children.flatMap(child => (child.form === 'struct' ? leavesOf(child).map(chain => [child, ...chain]) : [[child]]))

/** Reads one side. */
class Cursor {
  rows: Rows | undefined
  index = 0
  /** How many rows have been read. */
  count = 0
  readonly #side: Side
  readonly #row: Match
  readonly #keyCount: number
  /** For each column of the order, the positions that lead to it among the matches. */
  readonly #order: readonly number[][]
  readonly #batches: AsyncGenerator<Batch, void, void>
  #isDone = false

  constructor(scan: Scan, side: Side, row: Match, order: readonly MatchChain[], keyCount: number) {
    this.#side = side
    this.#row = row
    this.#keyCount = keyCount
    this.#order = order.map(chain => chain.map((match, depth) => (chain[depth - 1] ?? row).children.indexOf(match)))
    this.#batches = (order.length > 0 ? scan.orderBy(...order.map(chain => namesOn(side, chain))) : scan).lentBatches()
  }

  /** How many rows are at hand. A side that has ended never runs short. */
  get left(): number {
    return this.#isDone ? Number.POSITIVE_INFINITY : (this.rows?.batch.length ?? 0) - this.index
  }

  async fill(): Promise<void> {
    while (this.left === 0) {
      if (!this.rows?.isHeld) this.rows?.batch.release()
      const { value: batch } = await this.#batches.next()
      this.#isDone = !batch
      this.rows = batch ? this.#rowsOf(batch) : undefined
      this.index = 0
      this.count += batch?.length ?? 0
    }
  }

  take(): Row | undefined {
    return this.rows && { rows: this.rows, index: this.index++ }
  }

  async close(): Promise<void> {
    await this.#batches.return()
  }

  #rowsOf(batch: Batch): Rows {
    const side = this.#side
    const { views, vectors } = batch.contents
    const columns = this.#row.children.map(
      match => new Values(match, side, views[match.positions[side]], vectors[match.positions[side]]),
    )
    const order = this.#order.map(([column, ...inner]) => inner.reduce((at, i) => at.children[i], columns[column]))
    return { side, batch, start: this.count, columns, keys: order.slice(0, this.#keyCount), order, isHeld: false }
  }
}

/** Takes, in the order of their keys, the rows that have no equal on the other side. If a key has one from each side, that row has changed. */
class Unmatched {
  readonly #report: OnDifference
  readonly #waiting: [Row | undefined, Row | undefined] = [undefined, undefined]
  #last: Row | undefined
  #isAmbiguous = false

  constructor(report: OnDifference) {
    this.#report = report
  }

  add(row: Row): void {
    const { side, keys } = row.rows
    if (this.#last && compareRows(this.#last, row, 'keys') !== 0) this.finish()
    this.#last = row
    if (this.#waiting[side] || keys.length === 0) {
      this.#isAmbiguous = true
      for (const waiting of this.#waiting) if (waiting) this.#alone(waiting)
      this.#waiting.fill(undefined)
    }
    if (this.#isAmbiguous) this.#alone(row)
    else this.#waiting[side] = row
  }

  finish(): void {
    const [a, b] = this.#waiting
    if (a || b) this.#report(a, b)
    this.#waiting[0] = this.#waiting[1] = undefined
    this.#isAmbiguous = false
  }

  #alone(row: Row): void {
    if (row.rows.side === 0) this.#report(row, undefined)
    else this.#report(undefined, row)
  }
}

/** About what it takes to hold a row, beside its batch. */
const ROW_BYTES = 64

/** Holds rows that the sort left in no order among themselves, to pair the equal ones once it has them all. */
class Ties {
  rows: Row[] = []
  /** What they keep in memory, beyond the batch that each side is at. */
  bytes = 0
  readonly #latest: [Rows | undefined, Rows | undefined] = [undefined, undefined]
  readonly #unmatched: Unmatched

  constructor(unmatched: Unmatched) {
    this.#unmatched = unmatched
  }

  add(row: Row): void {
    if (this.rows.length > 0 && compareRows(this.rows[0], row, 'order') !== 0) this.finish()
    const { side } = row.rows
    const before = this.#latest[side]
    if (before && before !== row.rows)
      for (const vector of before.batch.contents.vectors) this.bytes += byteSize(vector)
    this.#latest[side] = row.rows
    this.bytes += ROW_BYTES
    this.rows.push(row)
  }

  finish(): void {
    // Equal rows become neighbours, and each cancels the one before it if that is of the other side.
    const left: Row[] = []
    if (this.rows.length > 2) this.rows.sort((a, b) => compareRows(a, b, 'columns'))
    for (const row of this.rows) {
      const last = left.at(-1)
      if (last && last.rows.side !== row.rows.side && compareRows(last, row, 'columns') === 0) left.pop()
      else left.push(row)
    }
    for (const row of left) this.#unmatched.add(row)
    this.rows = []
    this.bytes = 0
    this.#latest[0] = this.#latest[1] = undefined
  }
}

/** Past this, ties are left to the engine's sort, which spills. */
const MOST_TIED_BYTES = 32 << 20

/** Each of its ways to compare is a generator that yields after each batch, so that its caller can print or stop. */
export class RowComparison {
  /** How many rows of each side have been read. */
  counts: Pair<number> = [0, 0]
  readonly #scans: Pair<Scan>
  readonly #row: Match
  readonly #report: OnDifference

  constructor(scans: Pair<Scan>, row: Match, report: OnDifference) {
    this.#scans = scans
    this.#row = row
    this.#report = report
  }

  byPosition(): AsyncGenerator<void, void, void> {
    return this.#walk([], 0, (a, b) => this.#report(a.take(), b.take()))
  }

  /** Rows with equal keys are compared as sets in which a row can repeat. Without keys, all rows are. */
  async *byKey(keys: readonly MatchChain[], mostTiedBytes = MOST_TIED_BYTES): AsyncGenerator<void, void, void> {
    const { limits } = this.#scans[0].description.table
    // Sources that have the same rows in the same order need no sort. Most others show it in their first batch.
    let differs = false
    const skipBatches = (a: Cursor, b: Cursor): void => {
      differs = true
      for (const cursor of [a, b]) cursor.index = cursor.rows?.batch.length ?? 0
    }
    for await (const _ of this.#walk([], 0, skipBatches)) {
      if (differs) break
      yield
    }
    if (!differs) return

    const unmatched = new Unmatched(this.#report)
    /** The first row of the key at which the sort by keys alone left too many ties. Lesser keys have been reported. */
    let resumeAt: Row | undefined
    if (keys.length > 0) {
      const ties = new Ties(unmatched)
      for await (const _ of this.#merge(keys, keys.length, row => ties.add(row))) {
        resumeAt = ties.bytes > mostTiedBytes ? ties.rows[0] : undefined
        if (resumeAt) break
        yield
      }
      if (!resumeAt) ties.finish()
    }
    if (resumeAt || keys.length === 0) {
      const others = leavesOf(this.#row).filter(chain => !keys.some(key => key.at(-1) === chain.at(-1)))
      const ordered = others.filter(chain => keyKindOf(chain[chain.length - 1].fields[0].type))
      const canTie = ordered.length < others.length || ordered.some(chain => chain.length > 1)
      const ties = new Ties(unmatched)
      const next = canTie ? ties : unmatched
      const hold = (row: Row): void => {
        if (!resumeAt || compareRows(row, resumeAt, 'keys') >= 0) next.add(row)
      }
      for await (const _ of this.#merge([...keys, ...ordered], keys.length, hold)) {
        if (ties.bytes > limits.memoryBytes)
          throw limitExceeded('too many rows are alike but for their lists, maps or variants', limits, 'memoryBytes')
        yield
      }
      ties.finish()
    }
    unmatched.finish()
  }

  /** Passes `hold` the rows that do not meet their equal, in order. */
  #merge(order: readonly MatchChain[], keyCount: number, hold: (row: Row) => void): AsyncGenerator<void, void, void> {
    const holdNext = (cursor: Cursor): void => {
      const row = cursor.take() as Row
      row.rows.isHeld = true
      hold(row)
    }
    return this.#walk(order, keyCount, (a, b) => {
      const sign = a.rows && b.rows ? compareAll(a.rows.order, a.index, b.rows.order, b.index) : a.rows ? -1 : 1
      if (sign <= 0) holdNext(a)
      if (sign >= 0) holdNext(b)
    })
  }

  /** Passes over rows that are equal, and has `advance` take a row or two wherever the next are not. */
  async *#walk(
    order: readonly MatchChain[],
    keyCount: number,
    advance: (a: Cursor, b: Cursor) => void,
  ): AsyncGenerator<void, void, void> {
    const [a, b] = this.#scans.map((scan, side) => new Cursor(scan, side as Side, this.#row, order, keyCount))
    // The rows tried at once double while they are equal, so that neither long runs nor many differences cost much.
    let step = 1
    try {
      for (;;) {
        await Promise.all([a.fill(), b.fill()])
        this.counts = [a.count, b.count]
        if (!a.rows && !b.rows) return
        while (a.left > 0 && b.left > 0) {
          const most = Math.min(step, a.left, b.left)
          const equal = a.rows && b.rows ? equalRows(a.rows.columns, a.index, b.rows.columns, b.index, most) : 0
          a.index += equal
          b.index += equal
          step = equal < most ? 1 : Math.max(step, 2 * most)
          if (equal < most) advance(a, b)
        }
        yield
      }
    } finally {
      await Promise.all([a.close(), b.close()])
    }
  }
}
