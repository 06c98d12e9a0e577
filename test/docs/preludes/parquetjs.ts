export { default as parquet } from 'marquet/compat/parquetjs'
