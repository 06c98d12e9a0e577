// What a target is, and what makes the outcome of one of its inputs a finding.

import { inspect, isDeepStrictEqual } from 'node:util'
import { MarquetError } from '../../../src/index.js'
import { Random } from '../../kernels/random.js'
import { checked } from './checked-workspace.js'

/** Reads one damaged input, and gives what came of it. It may be run more than once. */
export type Trial = () => Promise<unknown>

export interface Target {
  /** Its part of a run's inputs, against the other targets'. */
  readonly share: number
  /** The part of its inputs that is read a second time, in a checked workspace. */
  readonly checkedShare: number
  /** How many neighbouring seeds damage one specimen, which takes far longer to make than to read. */
  readonly seedsPerSpecimen?: number
  /** Makes a sound specimen. The result damages a copy of it. */
  prepare(random: Random): Promise<(random: Random) => Trial>
}

const SEEDS_PER_SPECIMEN = 100

/** Neighbouring states of the generator would give the same draws, a step apart. */
function randomOf(name: string, number: number): Random {
  let state = number
  for (const letter of name) state = new Random(state ^ letter.charCodeAt(0)).uint32()
  return new Random(state)
}

const ACCIDENTS = [TypeError, RangeError, ReferenceError, WebAssembly.RuntimeError]
/** For an error that kept only the message of another. */
const ACCIDENT_WORDS =
  /Maximum call stack|Cannot read properties|is not a function|is not iterable|Invalid (typed )?array length|memory access out of bounds|outside the bounds of the DataView|allocation failed/

/** zlib refuses output above the size that it was given with a `RangeError`. */
const isAccident = (error: unknown): boolean =>
  ACCIDENTS.some(Kind => error instanceof Kind) && (error as NodeJS.ErrnoException).code !== 'ERR_BUFFER_TOO_LARGE'

async function outcomeOf(trial: Trial): Promise<{ kind: string; result: unknown }> {
  try {
    return { kind: 'read', result: await trial() }
  } catch (error) {
    if (!(error instanceof MarquetError) || ACCIDENT_WORDS.test(error.message)) throw error
    for (let { cause } = error as Error; cause instanceof Error; { cause } = cause) if (isAccident(cause)) throw cause
    return { kind: error.code, result: error.message }
  }
}

/** Runs a target's inputs by their seeds. */
export class Trials {
  readonly #name: string
  readonly #target: Target
  #specimen = -1
  #damage: ((random: Random) => Trial) | undefined

  constructor(name: string, target: Target) {
    this.#name = name
    this.#target = target
  }

  /** Gives `read` or an error's code, and throws a finding. */
  async run(seed: number): Promise<string> {
    const specimen = Math.floor(seed / (this.#target.seedsPerSpecimen ?? SEEDS_PER_SPECIMEN))
    if (!this.#damage || specimen !== this.#specimen) {
      this.#damage = await this.#target.prepare(randomOf(`${this.#name} specimen`, specimen))
      this.#specimen = specimen
    }
    const random = randomOf(this.#name, seed)
    const trial = this.#damage(random)
    // The usual workspaces hold what earlier inputs left there, failed or not. The checked ones hold poison.
    const first = await outcomeOf(trial)
    if (!random.chance(this.#target.checkedShare)) return first.kind
    const second = await checked(random.pick([0, 0xff, 0xff, random.between(1, 254)]), () => outcomeOf(trial))
    if (isDeepStrictEqual(first, second)) return first.kind
    const show = (outcome: unknown): string => inspect(outcome, { depth: 4, breakLength: 200 }).slice(0, 600)
    throw new Error(`the outcome depends on stale memory:\n${show(first)}\n${show(second)}`)
  }
}
