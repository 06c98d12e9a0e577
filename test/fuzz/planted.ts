// Targets with a fault each, which the harness must find.

import { CorruptFileError } from '../../src/index.js'
import { Workspace } from '../../src/wasm/workspace.js'
import { serve } from './harness/serve.js'
import type { Target } from './harness/trial.js'

const planted = (read: (workspace: Workspace) => unknown): Target => ({
  share: 1,
  checkedShare: 1,
  prepare: async () => () => () => Workspace.use(read),
})

const hoard: Uint8Array[] = []

await serve({
  trap: planted(({ kernels }) => kernels.crc32(2 ** 31, 100)),
  wrapped: planted(() => {
    throw new CorruptFileError('it is damaged', { cause: new RangeError('an accident') })
  }),
  overread: planted(workspace => void workspace.kernels.crc32(workspace.region().reserve(10), 10 + 65)),
  overwrite: planted(workspace => workspace.kernels.evenOffsets(1, workspace.region().reserve(16), 20)),
  stale: planted(workspace => workspace.copyOut(Uint8Array, workspace.region().reserve(8), 8)),
  hang: planted(() => {
    for (;;);
  }),
  hoard: planted(() => {
    for (;;) hoard.push(new Uint8Array(1 << 24).fill(1))
  }),
  unsettled: planted(() => new Promise(() => {})),
})
