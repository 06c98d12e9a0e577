// The kernels of `kernels/holistic`.

import type { Address } from '../../../wasm/kernels.js'
import { instantiate, sharedModule } from '../../../wasm/module.js'
import type { AggregateWorkspace } from '../kernels.js'
import { EMBEDDED } from './binary.generated.js'

/** Each is documented where it is defined. */
// biome-ignore format: one signature a line is easier to check against the kernels
interface HolisticKernels {
  addToSet(partitions: Address, seed: number, words: Address, validity: Address, groups: Address, from: number, count: number, counts: Address): number
  rehashPartition(source: Address, count: number, seed: number, target: Address, bits: number): void
  listEntries(slots: Address, count: number, words: Address, groups: Address): number

  keepValues(values: Address, words: number, validity: Address, groups: Address, count: number, keptValues: Address, keptGroups: Address, sizes: Address): number
  startsOfSizes(sizes: Address, count: number): void
  scatterValues(values: Address, words: number, groups: Address, count: number, next: Address, target: Address): void
  placeMiddles(selection: Address, values: Address, words: number, ends: Address, groupCount: number, budget: number): 0 | 1
}

export type HolisticWorkspace = AggregateWorkspace & { readonly kernels: HolisticKernels }

/** Workers get the module from the calling thread, which must therefore load it before it starts a task. */
export const loadKernels: () => Promise<WebAssembly.Module> = sharedModule('holistic', () => EMBEDDED)

export async function addKernels({ kernels }: AggregateWorkspace): Promise<void> {
  if ('addToSet' in kernels) return
  const imports = { env: { memory: kernels.memory } }
  Object.assign(kernels, await instantiate(await loadKernels(), 'an aggregate', imports))
}
