// Ends the command without Node's deadlock at exit (https://github.com/nodejs/node/issues/54918).
//
// Node's main thread blocks until V8's background tasks have ended. A task that finds the heap at its allocation limit, as
// the optimising compiler may, waits in turn for that thread to collect garbage. `process.exit` blocks in the same way, and
// also aborts the process if it stops a worker under such a task, so the command ends by running out of work.

import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

/** Call it once the command's work is done. The process ends when its output has been written. */
export function prepareToExit(): void {
  if (process.versions.bun || process.versions.deno) return
  // This stops new optimising compilations, so that none is running when Node stops a worker.
  setFlagsFromString('--no-opt')
  // A collection releases the tasks that wait already, and sets the next limit, here out of reach of the others.
  setFlagsFromString('--heap-growing-percent=10000')
  setFlagsFromString('--expose-gc')
  runInNewContext('gc()')
}
