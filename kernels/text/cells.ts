// Lists of cells, and their joining into lists, objects and lines.

import { bitAt } from '../bitmap'
import { copyBytes } from '../copy'

/** The length of a cell that is out of the ordinary, and is left to JavaScript. */
export const DEFERRED: u32 = 0xffffffff

export const QUOTE: u32 = 0x22
const COMMA: u32 = 0x2c
const OPEN_LIST: u32 = 0x5b
const CLOSE_LIST: u32 = 0x5d

// @inline
export function textAt(cells: usize, index: u32): usize {
  return load<u32>(cells + (index << 3))
}

// @inline
export function lengthAt(cells: usize, index: u32): u32 {
  return load<u32>(cells + (index << 3), 4)
}

// @inline
export function setCell(cells: usize, index: u32, text: usize, length: u32): void {
  store<u32>(cells + (index << 3), text)
  store<u32>(cells + (index << 3), length, 4)
}

/** The cells of byte arrays, of which the first is at `bytes`. */
export function cellsOfOffsets(bytes: usize, offsets: usize, count: u32, cells: usize): void {
  bytes -= load<u32>(offsets)
  for (let i: u32 = 0; i < count; i++, offsets += 4) {
    setCell(cells, i, bytes + load<u32>(offsets), load<u32>(offsets, 4) - load<u32>(offsets))
  }
}

/** Picks cells from a dictionary's, which has at least one. A null's index may be anything. */
export function gatherCells(entries: usize, entryCount: u32, indices: usize, count: u32, cells: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const index = min<u32>(load<u32>(indices + (i << 2)), entryCount - 1)
    store<u64>(cells + (i << 3), load<u64>(entries + (index << 3)))
  }
}

/** Gives the entries that are null another text. */
export function markNulls(validity: usize, firstBit: u32, text: usize, length: u32, count: u32, cells: usize): void {
  const cell = ((<u64>length) << 32) | text
  for (let i: u32 = 0; i < count; i++) {
    store<u64>(cells + (i << 3), select<u64>(load<u64>(cells + (i << 3)), cell, bitAt(validity, firstBit + i)))
  }
}

/** The first deferred cell from `from` on, or `count`. */
export function findDeferred(cells: usize, from: u32, count: u32): u32 {
  while (from < count && lengthAt(cells, from) !== DEFERRED) from++
  return from
}

/** The length of all their texts, or -1 if a cell is deferred. */
export function measureCells(cells: usize, count: u32): f64 {
  let totals = i64x2.splat(0)
  let signs = i64x2.splat(0)
  for (let i: u32 = 0; i < count; i += 2) {
    const two = i + 1 < count ? v128.load(cells + (i << 3)) : v128.load64_zero(cells + (i << 3))
    totals = i64x2.add(totals, i64x2.shr_u(two, 32))
    signs = v128.or(signs, two)
  }
  return i64x2.bitmask(signs) !== 0 ? -1 : <f64>(i64x2.extract_lane(totals, 0) + i64x2.extract_lane(totals, 1))
}

// @inline
function putCell(target: usize, cell: usize): usize {
  const length = load<u32>(cell, 4)
  copyBytes(target, load<u32>(cell), length)
  return target + length
}

/**
 * Joins a cell of each column, with fixed texts around them. `parts` has the cell of the first fixed text, and then for
 * each column the address of its cells and the cell of the text after it.
 */
export function joinColumns(parts: usize, columns: u32, count: u32, target: usize, cells: usize): void {
  const end = parts + 8 + 12 * columns
  for (let i: u32 = 0; i < count; i++) {
    const start = target
    target = putCell(target, parts)
    for (let part = parts + 8; part < end; part += 12) {
      target = putCell(putCell(target, load<u32>(part) + (i << 3)), part + 4)
    }
    setCell(cells, i, start, target - start)
  }
}

/** Makes a JSON array of each list. The cells of `elements` start with that of the first offset. */
export function joinLists(offsets: usize, elements: usize, count: u32, target: usize, cells: usize): void {
  for (let i: u32 = 0; i < count; i++, offsets += 4) {
    const start = target
    const length = load<u32>(offsets, 4) - load<u32>(offsets)
    store<u8>(target++, OPEN_LIST)
    for (const end = elements + (length << 3); elements < end; elements += 8) {
      target = putCell(target, elements)
      store<u8>(target++, COMMA)
    }
    // The bracket takes the place of the last comma.
    target += <u32>(length === 0)
    store<u8>(target - 1, CLOSE_LIST)
    setCell(cells, i, start, target - start)
  }
}
