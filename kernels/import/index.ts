// The kernels that import CSV and JSON, which `src/import/splitter.ts` declares. The rules of `../index.ts` hold here too.
//
// A splitter cuts a piece of UTF-8 text into cells, and chains those of each column. The other kernels walk a chain up to
// a `limit`. They know only the usual spellings, and return the first cell that has another for JavaScript to judge.

export { countBits } from '../bitmap'
export { xxHash64 } from '../bloom'
export { splitAddress } from './cells'
export { setDialect, splitRecord, splitRows } from './csv'
export { countKnownForms, learnForm } from './forms'
export { splitObjects } from './json'
export { readTexts } from './texts'
export { closeUpSlots, inheritSlots, markPresent, readOffsets, readValues } from './vectors'

export function heapStart(): usize {
  return __heap_base
}
