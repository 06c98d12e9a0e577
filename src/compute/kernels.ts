// The kernels of `kernels/compute`.

import type { Address } from '../wasm/kernels.js'
import { sharedModule } from '../wasm/module.js'
import type { Workspace } from '../wasm/workspace.js'
import { EMBEDDED } from './binary.generated.js'

/** Each is documented where it is defined. */
// biome-ignore format: one signature a line is easier to check against the kernels
export interface ComputeKernels {
  addIntegers(a: Address, widthA: number, b: Address, widthB: number, subtracts: boolean, target: Address, from: number): number
  multiplyIntegers(a: Address, widthA: number, b: Address, widthB: number, target: Address, from: number): number
  remainderIntegers(a: Address, widthA: number, b: Address, widthB: number, target: Address, from: number): number
  divideIntegers(a: Address, width: number, first: number, second: number, positiveBias: bigint, negativeBias: bigint, target: Address, from: number): number
  absIntegers(a: Address, width: number, target: Address, from: number): number
  widenUnsigned(source: Address, target: Address, count: number): void
  lowHalves(values: Address, count: number): void

  combineDoubles(operator: number, a: Address, b: Address, target: Address, count: number): void
  mapDoubles(way: number, source: Address, power: number, target: Address, count: number): void
  widenFloats(source: Address, target: Address, count: number): void
  narrowFloats(source: Address, target: Address, count: number): void
  integersToDoubles(a: Address, width: number, power: number, powerRest: number, target: Address, count: number): void
  doublesToIntegers(source: Address, power: number, halvesToEven: boolean, target: Address, from: number): number

  compareWords(a: Address, b: Address, outcomes: number, flags: Address, count: number): void
  compareSpans(a: Address, b: Address, outcomes: number, flags: Address, count: number): void
  packFlags(flags: Address, bitmap: Address, count: number): void
  anyFlags(offsets: Address, flags: Address, sums: Address, target: Address, count: number): void
  copyWhere(source: Address, width: number, bitmap: Address, target: Address, count: number): void
  clearNulls(values: Address, width: number, validity: Address, count: number): void

  listSpans(bytes: Address, offsets: Address, indices: Address, validity: Address, spans: Address, count: number): void
  measureSpans(parts: Address, partCount: number, offsets: Address, count: number): number
  copySpans(parts: Address, partCount: number, target: Address, count: number): void
  countCodePoints(spans: Address, isAscii: boolean, target: Address, count: number): void
  cutSpans(spans: Address, positions: Address, sizes: Address, count: number): void
  trimSpans(spans: Address, count: number): void
  isAscii(bytes: Address, length: number): 0 | 1
  changeAsciiCase(bytes: Address, length: number, first: number): void

  printIntegers(a: Address, width: number, scale: number, room: number, texts: Address, spans: Address, count: number): void
  printDates(days: Address, room: number, texts: Address, spans: Address, count: number): void
  parseIntegers(spans: Address, scale: number, target: Address, from: number): number
  parseDoubles(spans: Address, target: Address, from: number): number
  parseMoments(spans: Address, isDate: boolean, target: Address, from: number): number

  dateParts(values: Address, step: number, part: number, ticks: bigint, target: Address, count: number): void
  truncateTimes(values: Address, step: number, part: number, ticks: bigint, least: bigint, validity: Address, target: Address, count: number): number
  instantsToNanos(source: Address, target: Address, count: number): void
}

export type ComputeWorkspace = Workspace & { readonly kernels: ComputeKernels }

/** Workers get the module from the calling thread, which must therefore load it before it starts a task. */
export const loadKernels: () => Promise<WebAssembly.Module> = sharedModule('compute', () => EMBEDDED)

export const hasKernels = (workspace: Workspace): workspace is ComputeWorkspace => 'addIntegers' in workspace.kernels

/** What an instance needs to work in a workspace's memory. */
export const importsFor = ({ kernels }: Workspace): WebAssembly.Imports => ({ env: { memory: kernels.memory } })
