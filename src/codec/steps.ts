// Decompression a part at a time. It takes only the common forms; for any other, the page is decompressed whole.

import type { Address } from '../wasm/kernels.js'
import type { Workspace } from '../wasm/workspace.js'

/** `ZstdStream` and its tables are the largest. */
export const STEP_STATE_BYTES = 40 << 10

/** A state starts with two addresses: where to read, and where to write. Each call moves them on. */
export interface Stepper {
  /** Reads the header of a page of `size` bytes. Returns how far back its matches should reach, or -1 to decline. */
  open(workspace: Workspace, state: Address, sourceEnd: Address, size: number): number
  /** Goes on while input and room last. False for damage, or for a match from before `window`. */
  step(workspace: Workspace, state: Address, sourceEnd: Address, window: Address, outputEnd: Address): boolean
  /** Whether the input so far lacks the mark that its format ends with. */
  lacksEnd?(workspace: Workspace, state: Address): boolean
}

export const copySteps: Stepper = {
  open: () => 0,
  step(workspace, state, sourceEnd, _window, outputEnd) {
    const { view } = workspace
    const [source, output] = [view.getUint32(state, true), view.getUint32(state + 4, true)]
    const length = Math.min(sourceEnd - source, outputEnd - output)
    workspace.copy(output, source, length)
    view.setUint32(state, source + length, true)
    view.setUint32(state + 4, output + length, true)
    return true
  },
}

/** The format allows more, but nearly every compressor works in blocks of this size. */
const SNAPPY_REACH = 64 << 10

export const snappySteps: Stepper = {
  open: ({ kernels }, state, sourceEnd, size) => (kernels.snappyOpen(state, sourceEnd) === size ? SNAPPY_REACH : -1),
  step: ({ kernels }, ...ranges) => kernels.snappyStep(...ranges) === 1,
}

export const zstdSteps: Stepper = {
  open: ({ kernels }, state, sourceEnd, size) => kernels.zstdOpen(state, sourceEnd, size),
  step: ({ kernels }, ...ranges) => kernels.zstdStep(...ranges) === 1,
  lacksEnd: ({ kernels }, state) => !kernels.zstdHasEnded(state),
}
