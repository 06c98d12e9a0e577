// The Zstandard kernels. They are a module apart, which a page need not download unless a file has that codec, and work
// in the memory of an instance of `../index.ts`, by its rules. They measured about twice as fast as the `zstddec` package
// and level with Node's native decoder, which Node 20 lacks, and they write straight to where the decoders read.

export { zstdDecompress, zstdHasEnded, zstdOpen, zstdStep } from './frames'

/** The build puts the other module's tables here. */
export const tablesEnd: usize = __heap_base
