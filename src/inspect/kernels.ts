// The module built from `kernels/inspect`, where each function is described.

import { once } from '../base/lazy.js'
import type { KernelModule } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import { compileEmbedded, instantiate } from '../wasm/module.js'
import { EMBEDDED } from './binary.generated.js'

export interface InspectKernels extends KernelModule {
  weighRows(validity: Address, count: number, weights: Address): void
  weighIndices(indices: Address, validity: Address, rows: number, count: number, weights: Address): void
  weighWithin(keys: Address, weights: Address, count: number, least: bigint, greatest: bigint, target: Address): number
  binWords(keys: Address, weights: Address, count: number, edges: Address, bins: number, counts: Address): void
  binBytes(
    keys: Address,
    offsets: Address,
    weights: Address,
    count: number,
    edges: Address,
    width: number,
    bins: number,
    counts: Address,
  ): void
  runningTotals(weights: Address, count: number, totals: Address): void
  isAscii(bytes: Address, length: number): number
  findExtremeWords(keys: Address, weights: Address, count: number, nan: bigint, target: Address): void
  findExtremeBytes(keys: Address, offsets: Address, weights: Address, count: number, target: Address): void
  findDisorder(
    keys: Address,
    offsets: Address,
    weights: Address,
    count: number,
    nan: bigint,
    direction: number,
    target: Address,
  ): void
  hashKeys(keys: Address, offsets: Address, count: number, hashes: Address): void
  addToSketch(hashes: Address, weights: Address, count: number, ranks: Address, bits: number): void
  countByHash(
    hashes: Address,
    weights: Address,
    count: number,
    slots: Address,
    mask: number,
    known: Address,
    counts: Address,
    size: number,
    capacity: number,
    target: Address,
  ): void
  listDenied(
    keys: Address,
    offsets: Address,
    weights: Address,
    count: number,
    width: number,
    flip: bigint,
    isFloat: boolean,
    isBigEndian: boolean,
    bits: Address,
    blocks: number,
    denied: Address,
  ): number
}

const compiled = once(() => compileEmbedded(EMBEDDED))

export async function instantiateKernels(): Promise<InspectKernels> {
  return instantiate(await compiled(), 'inspecting')
}
