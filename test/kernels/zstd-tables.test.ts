// A block may use the tables of the one before it, which the kernels keep between calls. The blocks follow RFC 8878.

import { expect, it } from 'vitest'
import { type Bytes, concat, littleEndian } from '../support/writer/index.js'
import { guarded, kernels } from './guarded-memory.js'

/** The magic, no flags, and the smallest window. */
const FRAME_HEADER = [0x28, 0xb5, 0x2f, 0xfd, 0, 0]
const COMPRESSED = 2 << 1

function frame(...blocks: Bytes[]): Uint8Array {
  const headerOf = (block: Bytes, i: number) =>
    littleEndian((block.length << 3) | COMPRESSED | Number(i === blocks.length - 1), 3)
  return concat([FRAME_HEADER, ...blocks.flatMap((block, i) => [headerOf(block, i), block])])
}

/** The literals 0, 1, 1, 0 at a bit each, and no sequences. */
const coded = (kind: number, table: number[]) =>
  concat([littleEndian(kind | (4 << 4) | ((table.length + 1) << 14), 3), table, [0b1_0110, 0]])

/** The literal 7, and one sequence that repeats it three times. */
const sequenced = (modes: number, tables: number[]) => [1 << 3, 7, 1, modes, ...tables, 1]

it.each([
  ['Huffman table', coded(2, [128, 0x10]), coded(3, []), [0, 1, 1, 0]],
  ['sequence tables', sequenced(0x54, [1, 0, 0]), sequenced(0xfc, []), [7, 7, 7, 7]],
])('lends its %s to no other frame, even after a failure', (_, defining, reusing, plain) =>
  guarded(memory => {
    const target = memory.output(8)
    const decompress = (input: Uint8Array) => kernels.zstdDecompress(memory.input(input), input.length, target, 8)
    expect(decompress(frame(defining, reusing))).toBe(8)
    memory.expectBytes(target, [...plain, ...plain])
    expect(decompress(frame(reusing))).toBe(-1)
    expect(decompress(concat([frame(defining), frame(reusing)]))).toBe(-1)

    expect(decompress(frame(defining, reusing).subarray(0, -1))).toBe(-1)
    expect(decompress(frame(reusing))).toBe(-1)
    expect(decompress(frame(defining))).toBe(4)
  }),
)
