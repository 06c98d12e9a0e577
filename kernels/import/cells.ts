// What the splitters make of a piece of text. `src/import/splitter.ts` reads the same layouts.

import { isSameText } from './ascii'

// Kinds of cell. A field is one of CSV, and the others are JSON's.
export const NULL: u32 = 0
export const FIELD: u32 = 1
export const STRING: u32 = 2
export const NUMBER: u32 = 3
export const BOOLEAN: u32 = 4
export const OBJECT: u32 = 5
export const LIST: u32 = 6
export const KIND_BITS: u32 = 3

/** Ends a chain, and is past every limit. */
export const NO_CELL: usize = 0xffffffff

/** One value. Cells are laid out in the order of the text, so an earlier one has a lower address. */
@unmanaged
export class Cell {
  /** The next of its column. */
  next: usize
  /** Its text, without quotes or escapes. */
  start: usize
  end: usize
  /** Its entry in the column's vector. For a key's value, it is the object's cell until `inheritSlots`. */
  slot: u32
  /** Its line within the piece, and then its kind. */
  tag: u32
}

export const CELL_BYTES: usize = offsetof<Cell>()

// @inline
export function cellAt(address: usize): Cell {
  return changetype<Cell>(address)
}

// @inline
export function kindOf(cell: Cell): u32 {
  return cell.tag & ((1 << KIND_BITS) - 1)
}

/** The cells of one column. A row that lacks the column has none, and so costs it nothing. */
@unmanaged
export class Chain {
  first: usize
  /** While it is empty, the chain itself, whose `first` is where a cell's `next` would be. */
  last: usize
}

// @inline
export function clearChain(chain: Chain): void {
  chain.first = NO_CELL
  chain.last = changetype<usize>(chain)
}

// @inline
export function append(chain: Chain, cell: usize): void {
  cellAt(cell).next = NO_CELL
  cellAt(chain.last).next = cell
  chain.last = cell
}

// Why a splitter has stopped. Each has its own faults, which count on from `FAULT`.
/** The text has no further row that is whole. */
export const ENDED: i32 = 0
/** It has made as many rows as it was asked for. */
export const PAUSED: i32 = 1
/** It needs more room for cells. */
export const FULL: i32 = 2
export const FAULT: i32 = 3

/** A splitter's arguments and results. */
@unmanaged
export class Split {
  /** Where the next row starts, and on which line. Both move on. */
  position: usize
  line: u32
  end: usize
  /** Whether the input ends where the text does. */
  isLast: u32
  /** Where the next row's cells go, which moves on too. */
  cells: usize
  cellsEnd: usize
  /** Room for values that have escapes, as large as the text. */
  unescaped: usize
  /** The texts that stand for null, each after its length. */
  nulls: usize
  nullsEnd: usize
  rows: u32
  faultLine: u32

  // CSV: the first rows that are blank, short and long, and the last row's first cell.
  blankLine: u32
  shortLine: u32
  shortCount: u32
  longLine: u32
  longCount: u32
  lastRow: usize
  /** How many rows `SKIPS_SPACES` would leave out. */
  spaceRows: u32

  // JSON
  isInArray: u32
  /** The text that a fault is about. */
  faultStart: usize
  faultEnd: usize
}

export const split = changetype<Split>(memory.data(offsetof<Split>(), 4))

export function splitAddress(): usize {
  return changetype<usize>(split)
}

export function isNullText(start: usize, end: usize): bool {
  for (let at = split.nulls; at < split.nullsEnd; at += 4 + load<u32>(at)) {
    if (load<u32>(at) === end - start && isSameText(at + 4, start, end - start)) return true
  }
  return false
}
