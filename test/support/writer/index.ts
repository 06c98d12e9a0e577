// A plain Parquet writer made from the specification. It shares no code with `src`, so that it can be an oracle for it.

export * from './bloom.js'
export * from './bytes.js'
export * from './chunk.js'
export * from './codecs.js'
export * from './encodings.js'
export * from './file.js'
export * from './leaf-types.js'
export * from './pages.js'
export * from './schema.js'
export * from './shred.js'
