// The second section of a compressed block. Each sequence copies some literals, and then a match.

import { copySequence } from '../copy'
import { byteAt, carry, fieldAt } from './block'
import { literals, literalsEnd } from './literals'
import { decodeSequences, hasOverrun, isAtLastSequence, openSequences, Sequence } from './sequence-stream'
import { readSequenceTables } from './sequence-tables'

const SEQUENCES_AT_A_TIME = 256
const SEQUENCES = memory.data(SEQUENCES_AT_A_TIME * offsetof<Sequence>(), 4)

/** The last three distances, the latest first. */
const RECENT = memory.data(16, 16)

let nextLiteral: usize = 0

export function forgetDistances(): void {
  v128.store(RECENT, i32x4(1, 4, 8, 0))
}

export function carryDistances(stash: usize, isSaving: bool): usize {
  return carry(RECENT, 16, stash, isSaving)
}

/** Runs the decoded sequences up to `end`, and returns the end of the output, or 0. */
function copySequences(end: usize, window: usize, output: usize, outputEnd: usize): usize {
  let literal = nextLiteral
  let distance = load<u32>(RECENT)
  let second = load<u32>(RECENT, 4)
  let third = load<u32>(RECENT, 8)
  for (let at = SEQUENCES; at < end; at += offsetof<Sequence>()) {
    const sequence = changetype<Sequence>(at)
    const literalLength = sequence.literalLength
    const matchLength = sequence.matchLength
    if (literalLength + matchLength > outputEnd - output) return 0
    if (literalLength > literalsEnd - literal) return 0

    // Offsets from 1 to 3 name a recent distance; after no literals, the one after it, or the latest less one.
    // Which of these it is cannot be predicted, so no branch tells them apart.
    const offset = sequence.offset
    const choice = offset - <u32>(literalLength !== 0)
    const named = select(select(distance, second, choice === 0), select(third, distance - 1, choice === 2), choice < 2)
    third = select(second, third, choice > 1)
    second = select(distance, second, choice > 0)
    distance = select(offset - 3, named, offset > 3)
    // A distance of 0 wraps around, and fails too.
    if (distance - 1 >= output + literalLength - window) return 0
    copySequence(output, literal, literalLength, distance, matchLength)
    literal += literalLength
    output += literalLength + matchLength
  }
  nextLiteral = literal
  store<u32>(RECENT, distance)
  store<u32>(RECENT, second, 4)
  store<u32>(RECENT, third, 8)
  return output
}

function copyLastLiterals(output: usize, outputEnd: usize): usize {
  const length = literalsEnd - nextLiteral
  if (output === 0 || length > outputEnd - output) return 0
  memory.copy(output, nextLiteral, length)
  return output + length
}

function execute(count: i32, window: usize, output: usize, outputEnd: usize): usize {
  for (let left = count - 1; left > 0; left -= SEQUENCES_AT_A_TIME) {
    const end = SEQUENCES + min(left, SEQUENCES_AT_A_TIME) * offsetof<Sequence>()
    decodeSequences(SEQUENCES, end)
    output = hasOverrun() ? 0 : copySequences(end, window, output, outputEnd)
    if (output === 0) return 0
  }
  if (!isAtLastSequence()) return 0
  decodeSequences(SEQUENCES, SEQUENCES + offsetof<Sequence>())
  return copySequences(SEQUENCES + offsetof<Sequence>(), window, output, outputEnd)
}

/**
 * Runs the section from `start` to `end` in the block. Matches may reach back to `window`. Returns the end of the
 * output, or 0 if the section is damaged or the output does not fit.
 */
export function runSequences(start: i32, end: i32, window: usize, output: usize, outputEnd: usize): usize {
  nextLiteral = literals
  let count = byteAt(start++)
  if (count === 255) {
    count = fieldAt(start << 3, 16) + 0x7f00
    start += 2
  } else if (count >= 128) count = ((count - 128) << 8) + byteAt(start++)
  if (count === 0) return start === end ? copyLastLiterals(output, outputEnd) : 0
  start = start < end ? readSequenceTables(start, end) : -1
  if (start < 0) return 0
  openSequences(start, end)
  return copyLastLiterals(execute(count, window, output, outputEnd), outputEnd)
}
