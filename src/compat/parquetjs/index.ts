/**
 * The calls and values of `@dsnp/parquetjs`, for programs that were written for it. Start with {@link ParquetReader} or
 * {@link ParquetWriter}.
 *
 * @module
 */

import * as ParquetFieldBuilder from './field-builder.js'
import { ParquetReader } from './reader.js'
import { ParquetSchema } from './schema.js'
import { ParquetTransformer } from './transformer.js'
import { ParquetWriter } from './writer.js'

export type {
  FieldDefinition,
  OriginalType,
  ParquetCodec,
  ParquetCompression,
  ParquetField,
  ParquetRecord,
  ParquetType,
  PrimitiveType,
  RepetitionType,
  SchemaDefinition,
} from './definition.js'
export type { BufferReaderOptions, ParquetCursor } from './reader.js'
export type { ClientParameters } from './s3-source.js'
export type { FileMetaData as FileMetaDataExt } from './thrift-types.js'
export type { WriterOptions } from './write-options.js'
export { ParquetFieldBuilder, ParquetReader, ParquetSchema, ParquetTransformer, ParquetWriter }

/** The same as the named exports. */
export default { ParquetFieldBuilder, ParquetReader, ParquetSchema, ParquetTransformer, ParquetWriter }
