// Random records along one path of a schema, and their levels as the Dremel paper defines them.

import type { Repetition } from '../../src/index.js'
import type { Address } from '../../src/wasm/kernels.js'
import type { GuardedMemory } from './guarded-memory.js'
import { type Random, times } from './random.js'

/** The repetition of each field, from the top down. */
export type Path = readonly Repetition[]

/** A field within one parent: for each time that it occurs, the next field of the path. */
export type Occurrences = Occurrences[]

export interface Slot {
  readonly repetition: number
  readonly definition: number
}

export const maxRepetition = (path: Path): number => path.filter(field => field === 'REPEATED').length
export const maxDefinition = (path: Path): number => path.filter(field => field !== 'REQUIRED').length

export function drawPath(random: Random, longest: number, including?: Repetition): Path {
  const path = times(random.between(0, longest), () => random.pick<Repetition>(['REQUIRED', 'OPTIONAL', 'REPEATED']))
  return including ? path.toSpliced(random.between(0, path.length), 0, including) : path
}

export function drawRecord(random: Random, [field, ...below]: Path, presence = 0.7): Occurrences {
  if (field === undefined || (field !== 'REQUIRED' && !random.chance(presence))) return []
  return times(field === 'REPEATED' ? random.between(1, 3) : 1, () => drawRecord(random, below, presence))
}

export function drawRecords(random: Random, path: Path): Occurrences[] {
  const presence = random.pick([0.3, 0.7, 0.97, 1])
  return times(random.size(40), () => drawRecord(random, path, presence))
}

export function shred(path: Path, records: readonly Occurrences[]): Slot[] {
  const visit = (occurrences: Occurrences, depth: number, repetition: number): Slot[] => {
    if (occurrences.length === 0) return [{ repetition, definition: maxDefinition(path.slice(0, depth)) }]
    const again = maxRepetition(path.slice(0, depth + 1))
    return occurrences.flatMap((next, i) => visit(next, depth + 1, i === 0 ? repetition : again))
  }
  return records.flatMap(record => visit(record, 0, 0))
}

/** The kernels' first three arguments. A kind of level that the path lacks has the address 0. */
export function placeLevels(
  memory: GuardedMemory,
  path: Path,
  slots: readonly Slot[],
  access: 'input' | 'mutable' = 'input',
): [repetition: Address, definition: Address, slots: number] {
  const place = (kind: keyof Slot): Address => memory[access](Uint16Array.from(slots, slot => slot[kind]))
  return [maxRepetition(path) && place('repetition'), maxDefinition(path) && place('definition'), slots.length]
}
