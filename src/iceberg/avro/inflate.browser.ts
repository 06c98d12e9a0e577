import { inflateSync } from 'fflate'

export function inflate(input: Uint8Array, limit: number): Uint8Array {
  const output = inflateSync(input)
  if (output.length > limit) throw new Error(`it gives more than ${limit} bytes`)
  return output
}
