// `job` names the function that each contender exports for that kind of work. The first peer is the one to match.

const ENGINES = ['duckdb', 'polars']
const READERS = [...ENGINES, 'parquet-wasm']
const SUMMED = ['passenger_count', 'trip_distance', 'fare_amount']
const trips = { file: 'trips.snappy.parquet', limit: 1_000_000 }
const places = { file: 'places.zstd.parquet', limit: 250_000 }

// biome-ignore format: a line for each
export const WORKLOADS = [
  { name: 'Sum three columns of trips.snappy', job: 'sums', file: 'trips.snappy.parquet', columns: SUMMED, peers: ENGINES },
  { name: 'All of trips.snappy', job: 'vectors', file: 'trips.snappy.parquet', peers: [...READERS, 'hyparquet'] },
  { name: 'All of trips.zstd', job: 'vectors', file: 'trips.zstd.parquet', peers: READERS },
  { name: 'All of places.zstd', job: 'vectors', file: 'places.zstd.parquet', peers: READERS },
  { name: 'Filter trips.zstd', job: 'vectors', file: 'trips.zstd.parquet', where: "payment_type = 'dispute' and trip_distance > 10", peers: ENGINES },
  { name: 'All of trips.pages', job: 'vectors', file: 'trips.pages.parquet', peers: READERS },
  { name: 'Look up one row of trips.pages', job: 'vectors', file: 'trips.pages.parquet', where: 'trip_id = 4321987', peers: ENGINES },
  { name: 'Group trips.snappy by a string', job: 'sums', file: 'trips.snappy.parquet', columns: ['fare_amount'], groupBy: 'payment_type', peers: ENGINES },
  { name: '2,000 columns', job: 'vectors', file: 'wide.parquet', peers: READERS },
  { name: '2,000 small files', job: 'vectors', file: 'small-files/*/*.parquet', peers: ENGINES },
  { name: '1,000,000 trips as objects', job: 'rows', ...trips, peers: ['hyparquet'] },
  { name: '250,000 places as objects', job: 'rows', ...places, peers: ['hyparquet'] },
  { name: '1,000,000 trips in an array', job: 'array', ...trips, peers: ['hyparquet'] },
  { name: '250,000 places in an array', job: 'array', ...places, peers: ['hyparquet'] },
  { name: 'cat 1,000,000 trips as jsonl', job: 'print', ...trips, format: 'jsonl', peers: ['duckdb'] },
  { name: 'cat 1,000,000 trips as csv', job: 'print', ...trips, format: 'csv', peers: ['duckdb'] },
  { name: 'schema, as a whole process', job: 'start', file: 'trips.snappy.parquet', peers: ['node'] },
  { name: 'Write 1,000,000 trips from objects', job: 'writeRows', ...trips, peers: ['hyparquet-writer'] },
  { name: 'Copy trips.snappy', job: 'copy', file: 'trips.snappy.parquet', codec: 'snappy', peers: ['duckdb'] },
  { name: 'Copy trips.zstd', job: 'copy', file: 'trips.zstd.parquet', codec: 'zstd', peers: ['duckdb'] },
  { name: 'Copy places.zstd as Snappy', job: 'copy', file: 'places.zstd.parquet', codec: 'snappy', peers: ['duckdb'] },
  { name: 'Copy places.zstd', job: 'copy', file: 'places.zstd.parquet', codec: 'zstd', peers: ['duckdb'] },
  { name: 'Iceberg: count the rows of 100,000 files', job: 'tableCount', file: 'iceberg/many-files', where: 'id >= 1000', peers: [] },
  { name: 'Iceberg: find a row among them by bounds', job: 'table', file: 'iceberg/many-files', where: 'id = 54321987', peers: [] },
  { name: 'Iceberg: find it by partition too', job: 'table', file: 'iceberg/many-files', where: 'day = 543 and id = 54321987', peers: [] },
  { name: 'Iceberg: trips.snappy less 1,000,000 position deletes', job: 'table', file: 'iceberg/positions', peers: ['duckdb'] },
  { name: 'Iceberg: the same as a deletion vector', job: 'table', file: 'iceberg/vector', peers: ['duckdb'] },
  { name: 'Iceberg: the same as equality deletes', job: 'table', file: 'iceberg/equality', peers: ['duckdb'] },
]

const oneTrip = { file: 'trips.pages.parquet', where: 'trip_id = 4321987', filter: { trip_id: { $eq: 4321987 } } }
const longDisputes = {
  where: "payment_type = 'dispute' and trip_distance > 10",
  filter: { payment_type: { $eq: 'dispute' }, trip_distance: { $gt: 10 } },
}

/** `filter` is `where` as hyparquet spells it. */
// biome-ignore format: a line for each
export const REMOTE_WORKLOADS = [
  { name: 'HTTP: look up one row of trips.pages', ...oneTrip },
  { name: 'HTTP: look up two columns of that row', ...oneTrip, columns: ['fare_amount', 'tip_amount'] },
  { name: 'HTTP: look up one row of trips.snappy, with no page index', ...oneTrip, file: 'trips.snappy.parquet' },
  { name: 'HTTP: the first 100 rows of trips.pages', file: 'trips.pages.parquet', limit: 100 },
  { name: 'HTTP: filter trips.pages, for three columns', file: 'trips.pages.parquet', ...longDisputes, columns: ['payment_type', 'trip_distance', 'fare_amount'] },
]
