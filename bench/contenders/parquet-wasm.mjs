import { readFileSync } from 'node:fs'
import { tableFromIPC } from '@uwdata/flechette'
import { readParquet } from 'parquet-wasm/node'

/** The same as ours, rather than its default of 1,024. */
const BATCH_SIZE = 65_536

/** The timed runs leave the Arrow table in WebAssembly memory. */
export async function vectors({ path }, digest) {
  const table = readParquet(readFileSync(path), { batchSize: BATCH_SIZE })
  if (!digest) return table.free()
  digest.addTable(tableFromIPC(table.intoIPCStream(), { useMap: true }))
}
