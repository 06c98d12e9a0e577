// Tests keys against a long `IN` list. Loading one takes longer than most tasks do, so it has a memory of its own for as long
// as the scan lasts, to which each task copies its keys. A search would miss the cache at every step, so it is hashed.

import { once } from '../base/lazy.js'
import { bitmapBytes } from '../vector/vector.js'
import { Arena, type KernelModule } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import { compileEmbedded, instantiate } from '../wasm/module.js'
import { EMBEDDED } from './binary.generated.js'
import type { Keys } from './key-space.js'
import type { KeyVector } from './keys.js'

/** The exports of `kernels/long-list.ts`, where each is documented. */
// biome-ignore format: one signature a line is easier to check against the kernels
interface ListKernels extends KernelModule {
  fillSlots(list: Address, offsets: Address, count: number, slots: Address, bits: number): void
  findKeys(keys: Address, offsets: Address, count: number, list: Address, listOffsets: Address, slots: Address, bits: number, target: Address): void
}

/** Gives a bit for each of some keys in a workspace. The bits last until the next call. */
export type ListMatcher = (keys: Keys, workspace: Arena) => Uint8Array

const compiled = once(() => compileEmbedded(EMBEDDED))

async function load(list: KeyVector): Promise<ListMatcher> {
  const arena = new Arena(await instantiate<ListKernels>(await compiled(), 'an IN list'))
  const { kernels } = arena
  const listed = arena.region().loadArray(list.values)
  const listOffsets = list.kind === 'bytes' ? arena.region().loadArray(list.offsets) : 0
  // At most half of the slots are taken. A new memory is all zeros.
  const bits = 33 - Math.clz32(list.length)
  const slots = arena.region().reserve(4 * 2 ** bits)
  kernels.fillSlots(listed, listOffsets, list.length, slots, bits)

  const [values, ends, found] = [arena.region(), arena.region(), arena.region()]
  return ({ address, byteLength, offsets, count }, workspace) => {
    const keys = values.loadArray(workspace.slice(address, byteLength))
    const keyOffsets = offsets && ends.loadArray(workspace.slice(offsets, 4 * count + 4))
    kernels.findKeys(keys, keyOffsets, count, listed, listOffsets, slots, bits, found.reserve(bitmapBytes(count)))
    return arena.slice(found.address, bitmapBytes(count))
  }
}

const matchers = new WeakMap<KeyVector, Promise<ListMatcher>>()

export function listMatcher(list: KeyVector): Promise<ListMatcher> {
  const matcher = matchers.get(list) ?? load(list)
  matchers.set(list, matcher)
  return matcher
}
