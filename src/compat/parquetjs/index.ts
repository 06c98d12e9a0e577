export { ParquetReader } from './reader.js'
export { ParquetSchema } from './schema.js'
