// The workspace of the calling thread's table. Touching fresh pages takes a third of a large aggregate's time, so one
// that is too large to be left idle waits a moment for the next aggregate before it is given up.

import { MAX_IDLE_BYTES, Workspace } from '../../wasm/workspace.js'

const KEPT_MS = 1000
const MOST_KEPT_BYTES = 512 << 20

let kept: { readonly workspace: Workspace; readonly timer: ReturnType<typeof setTimeout> } | undefined

function takeKept(): Workspace | undefined {
  const { workspace, timer } = kept ?? {}
  clearTimeout(timer)
  kept = undefined
  return workspace
}

export const acquireForTable = async (): Promise<Workspace> => takeKept() ?? Workspace.acquire()

/** One that has been used for far less than its size is given up at once, so that small aggregates keep none alive. */
export function releaseFromTable(workspace: Workspace): void {
  const { length } = workspace.bytes
  if (kept || length <= MAX_IDLE_BYTES || length > MOST_KEPT_BYTES || workspace.heap.top < length / 4) {
    workspace.release()
    return
  }
  workspace.heap.clear()
  kept = { workspace, timer: setTimeout(() => takeKept()?.release(), KEPT_MS) }
  kept.timer.unref?.()
}
