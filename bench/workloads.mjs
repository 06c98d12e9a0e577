// `job` names the function that each contender exports for that kind of work.
export const WORKLOADS = [
  { name: 'trips.snappy to vectors', job: 'vectors', file: 'trips.snappy.parquet' },
  { name: 'trips.zstd to vectors', job: 'vectors', file: 'trips.zstd.parquet' },
  { name: 'places.zstd to vectors', job: 'vectors', file: 'places.zstd.parquet' },
  { name: '1,000,000 trips as row objects', job: 'rows', file: 'trips.snappy.parquet', limit: 1_000_000 },
  { name: '250,000 places as row objects', job: 'rows', file: 'places.zstd.parquet', limit: 250_000 },
]
