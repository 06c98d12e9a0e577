// Holds the values in and near view, and reads those that are missing.

import type { RowIndex } from './row-index.js'
import { Fault, type Read, salvaging } from './salvage.js'

/** Some rows and columns. The ends are exclusive. */
export interface Area {
  readonly top: number
  readonly bottom: number
  readonly left: number
  readonly right: number
}

const BLOCK_ROWS = 128
const KEPT_BYTES = 64 << 20
const VALUE_BYTES = 32
/** Each read of sorted rows goes through all the keys, so it takes up to this much on either side of the view. */
const AROUND = { blocks: 16, bytes: 8 << 20 }
/** A scroll bar that is being dragged passes many places, and none of them should be read. */
const SETTLE_MS = 30

const blockOf = (row: number): number => Math.floor(row / BLOCK_ROWS)
const keyOf = (block: number, column: number): string => `${block} ${column}`
export const range = (start: number, end: number): number[] => Array.from({ length: end - start }, (_, i) => start + i)

/** Roughly. A value may be a number, or a whole picture. */
function bytesOf(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return VALUE_BYTES + value.length
  if (typeof value !== 'object' || value === null || value instanceof Fault) return VALUE_BYTES
  const members = value instanceof Map ? [...value] : Object.values(value)
  return members.reduce((sum, member) => sum + bytesOf(member), VALUE_BYTES)
}

interface Block {
  readonly block: number
  readonly column: number
  readonly values: readonly unknown[]
  readonly bytes: number
}

const holds = ({ top, bottom, left, right }: Area, block: number, column: number): boolean =>
  block >= blockOf(top) && block <= blockOf(bottom - 1) && column >= left && column < right

interface Load {
  readonly blocks: readonly number[]
  readonly columns: readonly number[]
}

export class RowCache {
  readonly #index: RowIndex
  readonly #onLoad: () => void
  readonly #kept = new Map<string, Block>()
  /** For each column, its largest block so far. */
  readonly #blockBytes = new Map<number, number>()
  #wanted: Area | undefined
  #running: (Load & { readonly stop: AbortController }) | undefined
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(index: RowIndex, onLoad: () => void) {
    this.#index = index
    this.#onLoad = onLoad
  }

  get isEmpty(): boolean {
    return this.#kept.size === 0
  }

  /** Undefined until it has been read. */
  at(row: number, column: number): unknown {
    return this.#kept.get(keyOf(blockOf(row), column))?.values[row % BLOCK_ROWS]
  }

  /** Stops a read that has left the area. With no area, nothing more is read. */
  want(area: Area | undefined): void {
    const hasJumped = !area || !this.#wanted || Math.abs(area.top - this.#wanted.top) > BLOCK_ROWS
    this.#wanted = area
    const isInView = ({ blocks, columns }: Load): boolean =>
      blocks.some(block => columns.some(column => area && holds(area, block, column)))
    if (this.#running && !isInView(this.#running)) {
      this.#running.stop.abort()
      this.#running = undefined
    }
    if (hasJumped) clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.#loadMissing(), SETTLE_MS)
  }

  /** A fault may have been the network's. */
  forgetFaults(): void {
    for (const [key, { values }] of this.#kept) if (values.some(value => value instanceof Fault)) this.#kept.delete(key)
  }

  #missing(): Load | undefined {
    if (!this.#wanted || this.#wanted.bottom <= this.#wanted.top) return undefined
    const { top, bottom, left, right } = this.#wanted
    // The last block grows while rows are counted.
    const lacks = (block: number, column: number): boolean =>
      this.at(Math.min((block + 1) * BLOCK_ROWS, bottom) - 1, column) === undefined
    const shown = range(left, right)
    const blocks = range(blockOf(top), blockOf(bottom - 1) + 1).filter(block =>
      shown.some(column => lacks(block, column)),
    )
    const columns = shown.filter(column => blocks.some(block => lacks(block, column)))
    if (columns.length === 0) return undefined
    const around = this.#blocksAround(columns)
    const last = Math.min(blocks[blocks.length - 1] + around, blockOf(this.#index.rowCount - 1))
    return { blocks: range(Math.max(blocks[0] - around, 0), last + 1), columns }
  }

  /** None until it is known how large the values are. */
  #blocksAround(columns: readonly number[]): number {
    if (!this.#index.isSorted) return 0
    const bytes = columns.reduce((sum, column) => sum + (this.#blockBytes.get(column) ?? Number.POSITIVE_INFINITY), 0)
    return Math.min(Math.floor(AROUND.bytes / bytes), AROUND.blocks)
  }

  async #loadMissing(): Promise<void> {
    const load = !this.#running && this.#missing()
    if (!load) return
    const stop = new AbortController()
    this.#running = { ...load, stop }
    const start = load.blocks[0] * BLOCK_ROWS
    const end = Math.min(start + load.blocks.length * BLOCK_ROWS, this.#index.rowCount)
    const read: Read = (from, to, columns) => this.#index.read(from, to, columns, stop.signal)
    const values = await salvaging(read, stop.signal)(start, end, load.columns)
    if (stop.signal.aborted) return
    this.#running = undefined
    for (const [i, column] of load.columns.entries()) {
      for (const [j, block] of load.blocks.entries())
        this.#keep(block, column, values[i].slice(j * BLOCK_ROWS, (j + 1) * BLOCK_ROWS))
    }
    this.#dropOldest()
    this.#onLoad()
  }

  #keep(block: number, column: number, values: readonly unknown[]): void {
    const bytes = bytesOf(values)
    this.#kept.set(keyOf(block, column), { block, column, values, bytes })
    this.#blockBytes.set(column, Math.max(bytes, this.#blockBytes.get(column) ?? 0))
  }

  /** What is in view stays, however large. */
  #dropOldest(): void {
    let bytes = 0
    for (const kept of this.#kept.values()) bytes += kept.bytes
    for (const [key, { block, column, bytes: freed }] of this.#kept) {
      if (bytes <= KEPT_BYTES) return
      if (this.#wanted && holds(this.#wanted, block, column)) continue
      this.#kept.delete(key)
      bytes -= freed
    }
  }
}
