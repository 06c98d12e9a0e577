// Writes the README's sample with DuckDB. The trips are made up.
import { DuckDBInstance } from '@duckdb/node-api'

const connection = await (await DuckDBInstance.create()).connect()
await connection.run(`
  COPY (
    SELECT i + 1 AS trip_id,
      TIMESTAMP '2024-01-31 08:00:00' + to_seconds(i * 437) AS pickup_at,
      ['card', 'cash', 'card', NULL][1 + i % 4] AS payment_type,
      (4.5 + (i * 37 % 23) * 1.35)::DECIMAL(10, 2) AS fare_amount,
      {'name': ['Ada', 'José', '美咲'][1 + i % 3], 'rating': (4 + i % 3 / 2)::DOUBLE} AS driver,
      [(i * 7 + stop * 31) % 265 FOR stop IN range(i % 3)]::INT[] AS stops
    FROM range(12) t(i)
  ) TO 'samples/trips.parquet'`)
