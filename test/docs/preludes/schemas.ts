export { FileSchema } from 'marquet'
export { Schema } from 'marquet/iceberg'
