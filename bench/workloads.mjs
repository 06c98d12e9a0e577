// `job` names the function that each contender exports for that kind of work. The first peer is the one to match.

const ENGINES = ['duckdb', 'polars']
const READERS = [...ENGINES, 'parquet-wasm']
const sums = (...columns) => columns.map(column => ['sum', column])
/** The golden ratio spreads them over all the rows, in no order. */
const scattered = (count, rows) => Array.from({ length: count }, (_, i) => Math.floor(((i * 0.6180339887) % 1) * rows))
const COUNT = [['count']]
const trips = { file: 'trips.snappy.parquet', limit: 1_000_000 }
const places = { file: 'places.zstd.parquet', limit: 250_000 }
const filteredSum = {
  file: 'lines.snappy.parquet',
  aggregates: sums('price'),
  where:
    "shipped_on >= '2020-01-01' and shipped_on < '2021-01-01' and discount between 0.05 and 0.07 and quantity < 24",
}
const like = { file: 'hits.zstd.parquet', aggregates: COUNT, where: "url like '%checkout%'" }
const folderSum = { file: 'hits/*/*/*.parquet', aggregates: sums('bytes'), where: 'status = 404' }
const groupsOfHits = { job: 'aggregate', file: 'hits.zstd.parquet', aggregates: COUNT, asObjects: true }
const ofLines = { job: 'question', file: 'lines.snappy.parquet', asObjects: true, peers: ['duckdb'] }
const appendTrips = { job: 'append', file: 'trips.snappy.parquet', codec: 'snappy', peers: ['one-file', 'pyiceberg'] }
const ofHits = { ...ofLines, file: 'hits.zstd.parquet' }

// biome-ignore format: a line for each
export const WORKLOADS = [
  { name: 'Sum three columns of trips.snappy', job: 'aggregate', file: 'trips.snappy.parquet', aggregates: sums('passenger_count', 'trip_distance', 'fare_amount'), peers: ENGINES },
  { name: 'All of trips.snappy', job: 'vectors', file: 'trips.snappy.parquet', peers: [...READERS, 'hyparquet'] },
  { name: 'All of trips.zstd', job: 'vectors', file: 'trips.zstd.parquet', peers: READERS },
  { name: 'All of places.zstd', job: 'vectors', file: 'places.zstd.parquet', peers: READERS },
  { name: 'Filter trips.zstd', job: 'vectors', file: 'trips.zstd.parquet', where: "payment_type = 'dispute' and trip_distance > 10", peers: ENGINES },
  { name: 'All of trips.pages', job: 'vectors', file: 'trips.pages.parquet', peers: READERS },
  { name: 'Look up one row of trips.pages', job: 'vectors', file: 'trips.pages.parquet', where: 'trip_id = 4321987', peers: ENGINES },
  { name: 'Take 100 rows of trips.pages', job: 'take', file: 'trips.pages.parquet', positions: scattered(100, 6_000_000), peers: ['duckdb'] },
  { name: 'Group trips.snappy by a string', job: 'aggregate', file: 'trips.snappy.parquet', aggregates: sums('fare_amount'), groupBy: ['payment_type'], peers: ENGINES },
  { name: '2,000 columns', job: 'vectors', file: 'wide.parquet', peers: READERS },
  { name: '2,000 small files', job: 'vectors', file: 'small-files/*/*.parquet', peers: ENGINES },
  { name: 'All of shuffled.snappy', job: 'vectors', file: 'shuffled.snappy.parquet', peers: ['duckdb'] },
  { name: 'All of shuffled.zstd', job: 'vectors', file: 'shuffled.zstd.parquet', peers: ['duckdb'] },
  { name: 'lines: a sum under three ranges', job: 'aggregate', ...filteredSum, peers: ['duckdb'] },
  { name: 'lines: three sums and a count by two flags', job: 'aggregate', file: 'lines.snappy.parquet', aggregates: [...sums('quantity', 'price', 'discount'), ...COUNT], groupBy: ['return_flag', 'status'], peers: ['duckdb'] },
  { name: 'hits: count a LIKE', job: 'aggregate', ...like, peers: ['duckdb'] },
  { name: 'hits: count by user_id, as objects', ...groupsOfHits, groupBy: ['user_id'], peers: ['duckdb'] },
  { name: 'hits: count by url, as objects', ...groupsOfHits, groupBy: ['url'], peers: ['duckdb'] },
  { name: 'hits: a filtered sum of 834 files', job: 'aggregate', ...folderSum, peers: ['duckdb'] },
  { name: 'All of documents', job: 'vectors', file: 'documents.snappy.parquet', peers: ['duckdb'] },
  { name: 'With reuse: trips.snappy', job: 'vectors', file: 'trips.snappy.parquet', reuse: true, peers: ['duckdb'] },
  { name: 'With reuse: trips.zstd', job: 'vectors', file: 'trips.zstd.parquet', reuse: true, peers: ['duckdb'] },
  { name: 'With reuse: documents', job: 'vectors', file: 'documents.snappy.parquet', reuse: true, peers: ['duckdb'] },
  { name: 'Question: revenue by flag', ...ofLines, sql: 'SELECT return_flag, sum(price * (1 - discount)) AS revenue FROM t GROUP BY return_flag' },
  { name: 'Question: the 20 whole rows of highest price', ...ofLines, sql: 'SELECT * FROM t ORDER BY price DESC, order_id LIMIT 20' },
  { name: 'Question: 128 lines from the middle, in order of price', ...ofLines, sql: 'SELECT * FROM t ORDER BY price, order_id LIMIT 128 OFFSET 2000000' },
  { name: 'Question: the ten most frequent URLs', ...ofHits, sql: 'SELECT url, count(*) AS hits FROM t GROUP BY url ORDER BY hits DESC LIMIT 10' },
  { name: 'Question: distinct users by status', ...ofHits, sql: 'SELECT status, count(DISTINCT user_id) AS users FROM t GROUP BY status' },
  { name: 'Question: an average by hour', ...ofHits, sql: 'SELECT hour(seen_at) AS hour, avg(bytes) AS mean FROM t GROUP BY 1' },
  { name: 'Question: a count under list_contains and length', ...ofHits, sql: "SELECT count(*) AS hits FROM t WHERE list_contains(tags, 'tag7') AND length(url) > 30" },
  { name: 'Question: a count by both', ...ofHits, sql: "SELECT list_contains(tags, 'tag7') AS tagged, length(url) AS size, count(*) AS hits FROM t GROUP BY ALL" },
  { name: 'Question: all lines in order of price', ...ofLines, asObjects: false, sql: 'SELECT * FROM t ORDER BY price' },
  { name: '1,000,000 trips as objects', job: 'rows', ...trips, peers: ['hyparquet'] },
  { name: '250,000 places as objects', job: 'rows', ...places, peers: ['hyparquet'] },
  { name: '1,000,000 trips in an array', job: 'array', ...trips, peers: ['hyparquet'] },
  { name: '250,000 places in an array', job: 'array', ...places, peers: ['hyparquet'] },
  { name: 'Process: cat 1,000,000 trips as jsonl', job: 'print', ...trips, format: 'jsonl', peers: ['duckdb'] },
  { name: 'Process: cat 1,000,000 trips as csv', job: 'print', ...trips, format: 'csv', peers: ['duckdb'] },
  { name: 'Process: schema', job: 'start', file: 'trips.snappy.parquet', peers: ['node'] },
  { name: 'Process: the sum of lines', job: 'aggregateProcess', ...filteredSum, peers: ['duckdb'] },
  { name: 'Process: the LIKE of hits', job: 'aggregateProcess', ...like, peers: ['duckdb'] },
  { name: 'Process: the sum of 834 files', job: 'aggregateProcess', ...folderSum, peers: ['duckdb'] },
  { name: 'Process: copy lines to zstd', job: 'convertProcess', file: 'lines.snappy.parquet', codec: 'zstd', peers: ['duckdb'] },
  { name: 'Process: lines to CSV', job: 'convertProcess', file: 'lines.snappy.parquet', peers: ['duckdb'] },
  { name: 'Process: 1,000,000 lines from CSV', job: 'convertProcess', file: 'lines.csv', codec: 'snappy', peers: ['duckdb'] },
  { name: 'Write 1,000,000 trips from objects', job: 'writeRows', ...trips, peers: ['hyparquet-writer'] },
  { name: 'Copy trips.snappy', job: 'copy', file: 'trips.snappy.parquet', codec: 'snappy', peers: ['duckdb'] },
  { name: 'Copy trips.zstd', job: 'copy', file: 'trips.zstd.parquet', codec: 'zstd', peers: ['duckdb'] },
  { name: 'Copy places.zstd as Snappy', job: 'copy', file: 'places.zstd.parquet', codec: 'snappy', peers: ['duckdb'] },
  { name: 'Copy places.zstd', job: 'copy', file: 'places.zstd.parquet', codec: 'zstd', peers: ['duckdb'] },
  { name: 'Iceberg: append trips.snappy', ...appendTrips },
  { name: 'Iceberg: append it as zstd', ...appendTrips, codec: 'zstd' },
  { name: 'Iceberg: append it by payment_type', ...appendTrips, partitionBy: ['payment_type'] },
  // PyIceberg needs a further package, written in Rust, for these two transforms.
  { name: 'Iceberg: append it by day', ...appendTrips, partitionBy: ['day(pickup_at)'], peers: ['one-file'] },
  { name: 'Iceberg: append it in 16 buckets', ...appendTrips, partitionBy: ['bucket(16, trip_id)'], peers: ['one-file'] },
  { name: 'Iceberg: count the rows of 100,000 files', job: 'tableCount', file: 'iceberg/many-files', where: 'id >= 1000', peers: [] },
  { name: 'Iceberg: find a row among them by bounds', job: 'table', file: 'iceberg/many-files', where: 'id = 54321987', peers: [] },
  { name: 'Iceberg: find it by partition too', job: 'table', file: 'iceberg/many-files', where: 'day = 543 and id = 54321987', peers: [] },
  { name: 'Iceberg: trips.snappy less 1,000,000 position deletes', job: 'table', file: 'iceberg/positions', peers: ['duckdb'] },
  { name: 'Iceberg: the same as a deletion vector', job: 'table', file: 'iceberg/vector', peers: ['duckdb'] },
  { name: 'Iceberg: the same as equality deletes', job: 'table', file: 'iceberg/equality', peers: ['duckdb'] },
  { name: 'Delta: find a row among 100,000 files by statistics', job: 'deltaFind', file: 'delta/many-files', where: 'id = 54321987', peers: ['deltalake'] },
  { name: 'Delta: the same within one partition', job: 'deltaFind', file: 'delta/many-files', where: 'day = 543 and id = 54321987', peers: ['deltalake'] },
  { name: 'Delta: trips.snappy less a deletion vector of 1,000,000 rows', job: 'delta', file: 'delta/vector', peers: ['no-vector'] },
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
