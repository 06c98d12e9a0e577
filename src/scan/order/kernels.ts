// The kernels of `kernels/order`.

import { once } from '../../base/lazy.js'
import type { Address } from '../../wasm/kernels.js'
import { compileEmbedded, instantiate } from '../../wasm/module.js'
import { Workspace } from '../../wasm/workspace.js'
import { EMBEDDED } from './binary.generated.js'

/** Each is documented where it is defined. */
// biome-ignore format: one signature a line is easier to check against the kernels
interface OrderKernels {
  putWordKeys(words: Address, validity: Address, descending: boolean, nullByte: number, cursors: Address, count: number): void
  measureByteKeys(bytes: Address, offsets: Address, indices: Address, validity: Address, sizes: Address, count: number): number
  putByteKeys(bytes: Address, offsets: Address, indices: Address, validity: Address, descending: boolean, nullByte: number, cursors: Address, count: number): void

  repeatOwners(offsets: Address, owners: Address, target: Address, count: number): void
  addWidth(width: number, owners: Address, sizes: Address, count: number): void
  measureByteArrays(offsets: Address, indices: Address, validity: Address, owners: Address, sizes: Address, count: number): number
  placeRecords(keySizes: Address, sizes: Address, target: Address, count: number): void
  putFixed(values: Address, width: number, validity: Address, owners: Address, cursors: Address, count: number): void
  putByteArrays(bytes: Address, offsets: Address, indices: Address, validity: Address, owners: Address, cursors: Address, count: number): void
  listPayloads(records: Address, bytes: number, cursors: Address): number
  getFixed(owners: Address, cursors: Address, values: Address, width: number, validity: Address, count: number): number
  getByteArrays(owners: Address, cursors: Address, bytes: Address, offsets: Address, validity: Address, count: number): number

  listEntries(records: Address, bytes: number, entries: Address): void
  sortEntries(entries: Address, stack: Address, pending: number, scratch: Address, ends: Address, work: number): number
  gatherRecords(entries: Address, count: number, target: Address, room: number, size: Address): number
  mergeRecords(cursors: Address, runs: number, tree: Address, target: Address, room: number): number
}

/** They have a name of their own, since other modules add theirs to `kernels`. */
export type OrderWorkspace = Workspace & { readonly order: OrderKernels }

const loadKernels = once(() => compileEmbedded(EMBEDDED))

export async function acquireWorkspace(): Promise<OrderWorkspace> {
  const workspace = await Workspace.acquire()
  if ('order' in workspace) return workspace as OrderWorkspace
  const imports = { env: { memory: workspace.kernels.memory } }
  return Object.assign(workspace, { order: await instantiate<OrderKernels>(await loadKernels(), 'a sort', imports) })
}
