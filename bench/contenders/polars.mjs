// Its thread count comes from the environment.
import { tableFromIPC } from '@uwdata/flechette'
import pl from 'nodejs-polars'

function run(path, query, digest) {
  const trips = pl.scanParquet(path, { hivePartitioning: false })
  const frame = pl.SQLContext({ trips }).execute(query).collectSync()
  if (digest) digest.addTable(tableFromIPC(frame.writeIPC(), { useMap: true }))
}

export const vectors = ({ path, where = 'true' }, digest) => run(path, `SELECT * FROM trips WHERE ${where}`, digest)

export function sums({ path, columns, groupBy }, digest) {
  const outputs = columns.map(name => `sum(${name}) AS ${name}`).concat(groupBy ?? [])
  return run(path, `SELECT ${outputs} FROM trips ${groupBy ? `GROUP BY ${groupBy}` : ''}`, digest)
}
