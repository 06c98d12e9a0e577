// What the drop-in APIs of src/compat need beyond the public entry points. They may import no other internal module.
// This file only re-exports, so that a drop-in that reads does not load the writer.

// Files and their footers

export { DEFAULT_LIMITS } from '../base/limits.js'
export type { ParquetFile } from '../file/parquet-file.js'
export { credentialsFromEnvironment, parseLocation } from '../io/s3/config.js'
export type { TimeUnit } from '../schema/parquet-types.js'
export { OPTION_CHECKS, openFiles, schemaText, THRIFT_ENUMS } from './files.js'

// Scans of one file

export { deeper, junction } from '../expr/predicate.js'
export { RowIterator } from '../vector/batch.js'
export { exactNumber } from '../vector/numbers.js'
export { PhysicalTable } from './physical-table.js'
export { PlainTable } from './plain-table.js'
export type { RowShape } from './row-shape.js'

// Writing

export { annotationOf } from '../schema/annotation.js'
export { DIALECT } from '../write/options.js'
export { misfit } from '../write/values/misfit.js'
export { checkedFor, decimalOfBytes, doubleOfText, integerOfText } from './value-checks.js'

// Checks and errors, worded as the rest of the library's are

export { checkChoice, checkInteger, invalidArgument, showArgument } from '../base/arguments.js'
export { locate, messageOf } from '../base/errors.js'
export { formatPath } from '../schema/path.js'

// Bytes

export { joinPieces, viewOf } from '../base/bytes.js'
export { decodeOne } from '../vector/text.js'
