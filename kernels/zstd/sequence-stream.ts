// Decodes a block's sequences, some at a time. Copying them is a loop of its own, so that each fits in registers.

import { bitsBelow, bitsFrom, fieldAt, streamTop } from './block'
import { State, stateAt } from './fse'
import { Code, LITERAL_LENGTHS, MATCH_LENGTHS, OFFSETS } from './sequence-tables'

@unmanaged
export class Sequence {
  literalLength: u32
  matchLength: u32
  offset: u32
}

/** A 64-bit load at any bit position gives at least this many bits. */
const LOADED_BITS = 57

let streamStart = 0
let streamPosition = 0

function firstState(code: Code): void {
  streamPosition -= code.log
  code.state = stateAt(code.table, fieldAt(streamPosition, code.log))
}

export function openSequences(start: i32, end: i32): void {
  streamStart = start << 3
  streamPosition = streamTop(start, end)
  firstState(LITERAL_LENGTHS)
  firstState(OFFSETS)
  firstState(MATCH_LENGTHS)
}

// @inline
function nextState(state: State, bits: u64): State {
  return stateAt(state.next, <u32>bits & state.nextMask)
}

// @inline
function valueIn(state: State, bits: u64): u32 {
  return state.baseline + (<u32>bits & state.extraMask)
}

// @inline
function extraBitsOf(state: State): i32 {
  return <i32>state.allBits - <i32>state.nextBits
}

/** Decodes to the range from `target` to `end`. From the top, a sequence's bits are its values and then its states. */
export function decodeSequences(target: usize, end: usize): void {
  let literalState = LITERAL_LENGTHS.state
  let matchState = MATCH_LENGTHS.state
  let offsetState = OFFSETS.state
  let position = streamPosition
  for (; target < end && position >= 0; target += offsetof<Sequence>()) {
    const sequence = changetype<Sequence>(target)
    const width = <i32>literalState.allBits + <i32>matchState.allBits + <i32>offsetState.allBits
    let bits = bitsBelow(position) >> -width
    position -= width
    if (width > LOADED_BITS) bits = bitsFrom(position)

    const literalBits = (bits >> offsetState.nextBits) >> matchState.nextBits
    let extra = literalBits >> literalState.nextBits
    sequence.literalLength = valueIn(literalState, extra)
    extra >>= extraBitsOf(literalState)
    if (width > LOADED_BITS) extra = bitsFrom(position + width - extraBitsOf(matchState) - extraBitsOf(offsetState))
    literalState = nextState(literalState, literalBits)
    sequence.matchLength = valueIn(matchState, extra)
    sequence.offset = valueIn(offsetState, extra >> extraBitsOf(matchState))
    matchState = nextState(matchState, bits >> offsetState.nextBits)
    offsetState = nextState(offsetState, bits)
  }
  LITERAL_LENGTHS.state = literalState
  MATCH_LENGTHS.state = matchState
  OFFSETS.state = offsetState
  streamPosition = position
}

export function hasOverrun(): bool {
  return streamPosition < streamStart
}

/** Whether the stream holds just one more sequence. That has no bits for states, and those read for it are not used. */
export function isAtLastSequence(): bool {
  const extraBits = extraBitsOf(LITERAL_LENGTHS.state) + extraBitsOf(MATCH_LENGTHS.state) + extraBitsOf(OFFSETS.state)
  return streamPosition - extraBits === streamStart
}
