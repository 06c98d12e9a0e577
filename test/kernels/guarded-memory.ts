import { expect } from 'vitest'
import { withKernels } from '../../src/scan/aggregate/kernels.js'
import type { Address } from '../../src/wasm/kernels.js'
import { CheckedWorkspace, useInstrumented } from '../fuzz/harness/checked-workspace.js'
import { instrumentedKernels } from '../fuzz/harness/instrument.mjs'
import { forSeeds, Random } from './random.js'

const SLACK = 64
const GUARD = 128

useInstrumented(await instrumentedKernels())
const workspace = new CheckedWorkspace()
export const { kernels } = await withKernels(workspace)

interface ArrayType<T> {
  readonly BYTES_PER_ELEMENT: number
  new (buffer: ArrayBuffer): Iterable<T>
}

const bytesOf = (data: ArrayBufferView | readonly number[]): Uint8Array =>
  ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : Uint8Array.from(data)

/** Ranges at unaligned addresses, amid junk that must neither reach a result nor be touched past the slack. */
export class GuardedMemory {
  readonly #random: Random
  /** Address 0 stands for an absent range, so nothing may be stored there either. */
  readonly #guards = [{ address: 0, bytes: workspace.bytes.slice(0, GUARD) }]

  constructor(random: Random) {
    this.#random = random
    workspace.heap.clear()
  }

  /** A range that kernels may only read. */
  input(data: ArrayBufferView | readonly number[]): Address {
    const address = this.mutable(data)
    this.#guard(address, bytesOf(data).length)
    return address
  }

  /** A range of junk. */
  output(length: number): Address {
    return this.mutable([], length)
  }

  /** A range that starts with `data`, and that kernels may change. */
  mutable(data: ArrayBufferView | readonly number[], length = bytesOf(data).length): Address {
    const before = GUARD + this.#random.between(0, 15)
    const size = before + length + SLACK + GUARD
    const start = workspace.heap.allocate(size)
    if (this.#random.chance(0.5)) workspace.bytes.set(this.#random.bytes(size), start)
    else workspace.bytes.fill(this.#random.pick([0, 0xff]), start, start + size)
    workspace.bytes.set(bytesOf(data), start + before)
    this.#guard(start, before)
    this.#guard(start + size - GUARD, GUARD)
    workspace.bounds.ends.set(start + before, start + size - GUARD)
    return start + before
  }

  read<T>(Type: ArrayType<T>, address: Address, length: number): T[] {
    return [...new Type(workspace.bytes.buffer.slice(address, address + length * Type.BYTES_PER_ELEMENT))]
  }

  expectBytes(address: Address, expected: Uint8Array | readonly number[], message?: string): void {
    const actual = workspace.bytes.subarray(address, address + expected.length)
    // The matcher is slow on long arrays, so it only explains a difference.
    if (Buffer.compare(actual, bytesOf(expected)) !== 0) expect([...actual], message).toEqual([...expected])
  }

  expectGuardsIntact(): void {
    for (const { address, bytes } of this.#guards) this.expectBytes(address, bytes, 'bytes that no kernel may write')
  }

  #guard(address: Address, length: number): void {
    this.#guards.push({ address, bytes: workspace.bytes.slice(address, address + length) })
  }
}

/** Checks one case, and then the guards. */
export function guarded(check: (memory: GuardedMemory) => void, random = new Random(1)): void {
  const memory = new GuardedMemory(random)
  check(memory)
  memory.expectGuardsIntact()
}

/** Checks a seeded property, and the guards after each run. */
export function forGuardedSeeds(runs: number, check: (memory: GuardedMemory, random: Random) => void): void {
  forSeeds(runs, random => guarded(memory => check(memory, random), random))
}
