// The part of a page that has yet to be decoded. A large page is decompressed as it is read, so that it needs little
// memory, stays in the cache, and costs a short read only its first part.

import type { StoredBytes } from '../base/bytes.js'
import { STEP_STATE_BYTES, type Stepper } from '../codec/steps.js'
import type { Region } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import type { Workspace } from '../wasm/workspace.js'

export class PageBytes {
  /** Where the bytes that are at hand lie. Both may change with `reach`. */
  start: Address
  length: number

  constructor(start: Address, length: number) {
    this.start = start
    this.length = length
  }

  /** At hand or not. */
  get remaining(): number {
    return this.length
  }

  /** Brings at least `length` bytes to hand. False if the page has fewer. */
  reach(length: number): boolean {
    return length <= this.length
  }

  /** Passes over bytes that are at hand. */
  pass(length: number): void {
    this.start += length
    this.length -= length
  }

  /** After the last value, throws if the rest of the page shows it to be damaged. */
  finish(): void {}
}

/** Both hold the largest Zstandard block, and Snappy's usual largest literal. */
const INPUT_BYTES = 160 << 10
const STEP_BYTES = 192 << 10
/** More room means fewer moves of the history. Past this, it follows the real output rather than a header's claim. */
const MAX_ROOM_AHEAD = 8 << 20

/** What a column keeps from one streamed page to the next. */
export interface StreamRegions {
  readonly output: Region
  /** The stepper's state, and then its input. */
  readonly input: Region
}

export class PageStream extends PageBytes {
  readonly #workspace: Workspace
  readonly #stored: StoredBytes
  readonly #size: number
  readonly #stepper: Stepper
  readonly #output: Region
  readonly #state: Address
  readonly #unpackWhole: () => Address
  readonly #history: number
  #sourceEnd: Address
  #loaded = 0
  #produced = 0
  #capacity = 0
  #hasGivenUp = false

  /** `unpackWhole` is the way out when a step fails: it either copes, or says what is wrong. */
  constructor(
    workspace: Workspace,
    { stored, size, stepper }: { stored: StoredBytes; size: number; stepper: Stepper },
    { input, output }: StreamRegions,
    unpackWhole: () => Address,
  ) {
    super(output.reserve(0), 0)
    this.#workspace = workspace
    this.#stored = stored
    this.#size = size
    this.#stepper = stepper
    this.#output = output
    this.#unpackWhole = unpackWhole
    this.#state = input.reserve(STEP_STATE_BYTES + INPUT_BYTES)
    this.#source = this.#sourceEnd = this.#state + STEP_STATE_BYTES
    this.#fillInput()
    this.#history = stepper.open(workspace, this.#state, this.#sourceEnd, size)
    if (this.#history < 0) this.#giveUp()
  }

  override get remaining(): number {
    return this.#size - this.#produced + this.length
  }

  override reach(length: number): boolean {
    if (length > this.remaining) return false
    while (this.length < length) if (!this.#step()) this.#giveUp()
    return true
  }

  override finish(): void {
    do this.pass(this.length)
    while (this.reach(1))
    // An empty last block may be left.
    if (!this.#hasEnded) this.#step()
    if (!this.#hasEnded) this.#giveUp()
  }

  get #hasEnded(): boolean {
    const isUsedUp = this.#loaded === this.#stored.length && this.#source === this.#sourceEnd
    return this.#hasGivenUp || (isUsedUp && !this.#stepper.lacksEnd?.(this.#workspace, this.#state))
  }

  get #source(): Address {
    return this.#workspace.view.getUint32(this.#state, true)
  }

  set #source(address: Address) {
    this.#workspace.view.setUint32(this.#state, address, true)
  }

  #fillInput(): void {
    const input = this.#state + STEP_STATE_BYTES
    const left = this.#sourceEnd - this.#source
    const added = Math.min(INPUT_BYTES - left, this.#stored.length - this.#loaded)
    this.#workspace.copy(input, this.#source, left)
    this.#stored.copyTo(this.#workspace.slice(input + left, added), this.#loaded)
    this.#loaded += added
    this.#source = input
    this.#sourceEnd = input + left + added
  }

  /** Leaves room for a step after the bytes at hand, and keeps those that matches may refer to. */
  #makeRoom(): void {
    const used = this.start + this.length - this.#output.address
    if (used + STEP_BYTES <= this.#capacity) return
    const kept = Math.max(this.length, Math.min(this.#history, used))
    this.#workspace.copy(this.#output.address, this.#output.address + used - kept, kept)
    const roomy = Math.min(4 * this.#history, MAX_ROOM_AHEAD)
    this.#capacity = Math.max(this.#capacity, 2 * kept + STEP_BYTES, roomy + 2 * STEP_BYTES)
    this.start = this.#output.reserve(this.#capacity, kept) + kept - this.length
  }

  /** False if it comes no further, with all the input that it can hold. */
  #step(): boolean {
    this.#makeRoom()
    if (this.#sourceEnd - this.#source < INPUT_BYTES / 8) this.#fillInput()
    if (this.#advance()) return true
    this.#fillInput()
    return this.#advance()
  }

  #advance(): boolean {
    const { view } = this.#workspace
    const [source, end] = [this.#source, this.start + this.length]
    view.setUint32(this.#state + 4, end, true)
    const isSound = this.#stepper.step(
      this.#workspace,
      this.#state,
      this.#sourceEnd,
      this.#output.address,
      end + STEP_BYTES,
    )
    const added = view.getUint32(this.#state + 4, true) - end
    if (!isSound || added > this.#size - this.#produced) {
      this.#giveUp()
      return true
    }
    this.#produced += added
    this.length += added
    return this.#source > source
  }

  #giveUp(): void {
    const passed = this.#produced - this.length
    this.start = this.#unpackWhole() + passed
    this.length = this.#size - passed
    this.#produced = this.#size
    this.#hasGivenUp = true
  }
}
