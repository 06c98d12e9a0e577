// A value's form is all that it can show of its column's type: how many digits it has and where, which marks, in which
// orders its date exists. The survey looks at a column's first value of each form, and the others are only counted.

import { booleanOf, byteAt, COMMA, MINUS, POINT, trimEnd, trimStart, ZERO } from './ascii'
import { Cell, cellAt, FIELD, kindOf, NULL, NUMBER, STRING } from './cells'
import { FIRST_NANOS_YEAR, LAST_NANOS_YEAR, moment, NO_DAY, scanClock, scanMoment } from './moments'
import { isPlainInteger, isShort, numeral, roundToDouble, scanNumber, UNSURE, WORD_DIGITS } from './numbers'

// The low bits of a form.
const NO_FORM: u64 = 0
/** The kind of cell says it all. */
const ANY: u64 = 1
const BLANK: u64 = 2
const BOOLEAN_WORD: u64 = 3
const NUMERAL: u64 = 4
/** A number that may or may not fit a double, unlike others of its form. */
const UNSURE_NUMERAL: u64 = 5
const DATE: u64 = 6
const TIME: u64 = 7
const CLASS_BITS: u64 = 3

/** Adds a field of so many bits. */
// @inline
function and(form: u64, bits: u64, field: u32): u64 {
  return (form << bits) | field
}

// @inline
function numberForm(mark: u32): u64 {
  let form = and(numeral.wholeDigits, 6, numeral.scale)
  form = and(form, 1, <u32>numeral.isNegative)
  form = and(form, 1, <u32>numeral.isGrouped)
  form = and(form, 1, <u32>(mark === POINT))
  form = and(form, 1, <u32>(byteAt(numeral.start) === ZERO))
  if (isShort()) return (form << CLASS_BITS) | NUMERAL
  const isLongest = isPlainInteger() && numeral.wholeDigits === WORD_DIGITS
  const exceedsInt64 = isLongest && numeral.significand > <u64>i64.MAX_VALUE + <u64>numeral.isNegative
  const fit = roundToDouble()
  let rare = and(<u64>exceedsInt64, 2, fit)
  if (numeral.hasExponent) {
    rare = and(rare, 11, numeral.exponent + 1024)
    rare = and(and(rare, 6, numeral.leadingZeros), 6, numeral.trailingZeros)
  }
  return (((rare << 16) | form) << CLASS_BITS) | (fit === UNSURE ? UNSURE_NUMERAL : NUMERAL)
}

// @inline
function clockForm(): u64 {
  if (moment.hourDigits === 0) return 0
  let form = and(moment.hourDigits, 2, moment.zone)
  form = and(form, 1, <u32>moment.hasSeconds)
  form = and(form, 1, <u32>moment.hasHalf)
  return and(form, 1, <u32>(moment.nanos % 1000 === 0))
}

function dateForm(): u64 {
  const year = moment.year
  if (year === FIRST_NANOS_YEAR || year === LAST_NANOS_YEAR) return NO_FORM
  let form = and(clockForm(), 2, moment.separator - MINUS)
  form = and(form, 1, <u32>moment.isYearFirst)
  form = and(form, 1, <u32>moment.isPadded)
  form = and(form, 1, <u32>(moment.dayFirst === NO_DAY))
  form = and(form, 1, <u32>(moment.monthFirst === NO_DAY))
  form = and(form, 1, <u32>(moment.dayFirst === moment.monthFirst))
  form = and(form, 1, <u32>(year - FIRST_NANOS_YEAR < LAST_NANOS_YEAR - FIRST_NANOS_YEAR))
  return (form << CLASS_BITS) | DATE
}

function otherForm(start: usize, end: usize): u64 {
  if (scanMoment(start, end)) return dateForm()
  if (scanNumber(start, end, COMMA)) return numberForm(COMMA)
  if (booleanOf(start, end) >= 0) return BOOLEAN_WORD
  return scanClock(start, end) ? (clockForm() << CLASS_BITS) | TIME : NO_FORM
}

// @inline
function formOf(cell: Cell, kind: u32, isText: bool): u64 {
  let start = cell.start
  let end = cell.end
  if (kind === FIELD) {
    start = trimStart(start, end)
    end = trimEnd(start, end)
    if (start === end) return BLANK
  }
  if (kind > NUMBER || (isText && kind <= STRING)) return ANY
  return scanNumber(start, end, POINT) ? numberForm(POINT) : otherForm(start, end)
}

/** An entry of the hash table of forms that have been looked at. */
@unmanaged
class Known {
  /** 0 where the entry is free. */
  form: u64
  /** A number for the column, and then the kind of cell. */
  owner: u32
  tally: u32
}

// @inline
function entryOf(table: usize, bits: u32, form: u64, owner: u32): Known {
  let slot = <u32>(((form ^ ((<u64>owner) << 40)) * 0x9e3779b97f4a7c15) >> (64 - bits))
  let entry = changetype<Known>(table + slot * offsetof<Known>())
  while (entry.form !== NO_FORM && (entry.form !== form || entry.owner !== owner)) {
    slot = (slot + 1) & ((1 << bits) - 1)
    entry = changetype<Known>(table + slot * offsetof<Known>())
  }
  return entry
}

// The form at which `countKnownForms` has stopped.
let newForm: u64 = NO_FORM
let newOwner: u32 = 0

/**
 * Counts cells in `tallies` for as long as their forms are in the table of 2 ** `bits` entries, which must not be full.
 * Gives the first that is not. With `isText`, all strings are of one form.
 */
export function countKnownForms(
  address: usize,
  limit: usize,
  table: usize,
  bits: u32,
  column: u32,
  isText: bool,
  tallies: usize,
): usize {
  for (; address < limit; address = cellAt(address).next) {
    const kind = kindOf(cellAt(address))
    if (kind === NULL) continue
    const form = formOf(cellAt(address), kind, isText)
    const owner = (column << 3) | kind
    const entry = entryOf(table, bits, form, owner)
    if (entry.form === NO_FORM) {
      newForm = form
      newOwner = owner
      break
    }
    const tally = tallies + 4 * entry.tally
    store<u32>(tally, load<u32>(tally) + 1)
  }
  return address
}

/** Has further values like the one that stopped the count go to a tally. False if each of them has to be looked at. */
export function learnForm(table: usize, bits: u32, tally: u32, mayBeDouble: bool): bool {
  if (newForm === NO_FORM || (mayBeDouble && (newForm & ((1 << CLASS_BITS) - 1)) === UNSURE_NUMERAL)) return false
  const entry = entryOf(table, bits, newForm, newOwner)
  entry.form = newForm
  entry.owner = newOwner
  entry.tally = tally
  return true
}
