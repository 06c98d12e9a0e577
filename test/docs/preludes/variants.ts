export { FileSchema, open, SchemaElement } from 'marquet'
export { writeBytes } from 'marquet/write'
