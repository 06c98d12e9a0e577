// The codecs of an Avro file's blocks. Unlike a Parquet page, a block does not say how large it is once decompressed.

import { viewOf } from '../../base/bytes.js'
import { messageOf, UnsupportedError } from '../../base/errors.js'
import { isTooMuchOutput } from '../../codec/library-codec.js'
import { MAX_ZSTD_BLOCK_BYTES, zstdBound } from '../../codec/zstd-bound.js'
import { Workspace } from '../../wasm/workspace.js'
import { damaged } from './cursor.js'
import { inflate } from './inflate.js'

/** Decompresses a block. It may give undefined instead if the output would exceed `most` bytes. */
export type BlockCodec = (block: Uint8Array, most: number) => Uint8Array | undefined

/** Snappy's best token copies 64 bytes for 3. */
const MAX_SNAPPY_EXPANSION = 22
const CRC_BYTES = 4

/** Blocks are decompressed without waiting, so all open files share one workspace, which lives as long as they do. */
let shared: WeakRef<Workspace> | undefined

async function sharedWorkspace(): Promise<Workspace> {
  const workspace = shared?.deref() ?? (await Workspace.acquire(true))
  shared = new WeakRef(workspace)
  return workspace
}

/** Gives a view, which lasts until the workspace is next used. Undefined for damage, and for too little room. */
function runKernel(
  workspace: Workspace,
  codec: 'snappy' | 'zstd',
  input: Uint8Array,
  capacity: number,
): Uint8Array | undefined {
  workspace.heap.clear()
  const source = workspace.region().loadArray(input)
  const target = workspace.region().reserve(capacity)
  const size = input.length > 0 ? workspace.kernels[`${codec}Decompress`](source, input.length, target, capacity) : -1
  return size < 0 ? undefined : workspace.slice(target, size)
}

/** The varint that a Snappy block starts with. */
function declaredSize(input: Uint8Array): number {
  const varint = input.subarray(0, input.subarray(0, 5).findIndex(byte => byte < 0x80) + 1)
  return varint.reduceRight((size, byte) => size * 128 + (byte & 0x7f), 0)
}

function unsnappy(workspace: Workspace, block: Uint8Array, most: number): Uint8Array | undefined {
  const input = block.subarray(0, -CRC_BYTES)
  const size = declaredSize(input)
  const isPossible = size <= input.length * MAX_SNAPPY_EXPANSION
  if (isPossible && size > most) return undefined
  const output = isPossible && runKernel(workspace, 'snappy', input, size)
  if (!output) throw damaged('a block is not valid snappy')
  if (workspace.kernels.crc32(output.byteOffset, output.length) === viewOf(block).getInt32(input.length)) return output
  throw damaged('a snappy block does not match its checksum')
}

function unzstd(workspace: Workspace, block: Uint8Array, most: number): Uint8Array | undefined {
  const bound = zstdBound(block)
  // The bound of a small frame is that of a whole block. With room for that, a failure can only be damage.
  const capacity = Math.min(bound, most + MAX_ZSTD_BLOCK_BYTES)
  const output = runKernel(workspace, 'zstd', block, capacity)
  if (output || capacity < bound) return output
  throw damaged('a block is not valid zstd')
}

const inflateBlock: BlockCodec = (block, most) => {
  try {
    return inflate(block, most)
  } catch (cause) {
    if (isTooMuchOutput(cause)) return undefined
    throw damaged(`a block is not valid deflate: ${messageOf(cause)}`)
  }
}

export async function loadBlockCodec(name: string): Promise<BlockCodec> {
  if (name === 'null') return block => block
  if (name === 'deflate') return inflateBlock
  if (name !== 'snappy' && name !== 'zstandard') throw new UnsupportedError(`the Avro codec ${name} is not supported`)
  const workspace = await sharedWorkspace()
  const decompress = name === 'snappy' ? unsnappy : unzstd
  return (block, most) => decompress(workspace, block, most)?.slice()
}
