// Its thread count comes from the environment.
import { tableFromIPC } from '@uwdata/flechette'
import pl from 'nodejs-polars'
import { selectOf } from '../sql.mjs'

function run(path, query, digest) {
  const trips = pl.scanParquet(path, { hivePartitioning: false })
  const frame = pl.SQLContext({ trips }).execute(query).collectSync()
  if (digest) digest.addTable(tableFromIPC(frame.writeIPC(), { useMap: true }))
}

export const vectors = (workload, digest) => run(workload.path, selectOf(workload, 'FROM trips'), digest)

export const aggregate = vectors
