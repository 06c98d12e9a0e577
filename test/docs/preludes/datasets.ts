import { readFileSync } from 'node:fs'

export { open } from 'marquet'

const bytes = readFileSync('trips.parquet')
export const size = bytes.length
export const store = {
  range: async (offset: number, length: number, _signal?: AbortSignal) => bytes.subarray(offset, offset + length),
}
