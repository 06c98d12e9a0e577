// The codecs of an Avro file's blocks. Unlike a Parquet page, a block does not say how large it is once decompressed.

import { viewOf } from '../../base/bytes.js'
import { messageOf, UnsupportedError } from '../../base/errors.js'
import { zstdBound } from '../../codec/zstd-bound.js'
import { Workspace } from '../../wasm/workspace.js'
import { damaged } from './cursor.js'

export type BlockCodec = (block: Uint8Array) => Uint8Array

const MAX_BLOCK_BYTES = 1 << 30
/** Snappy's best token copies 64 bytes for 3. */
const MAX_SNAPPY_EXPANSION = 22
const CRC_BYTES = 4

/** Blocks are decompressed without waiting, so all open files share one workspace, which lives as long as they do. */
let shared: WeakRef<Workspace> | undefined

async function sharedWorkspace(): Promise<Workspace> {
  const workspace = shared?.deref() ?? (await Workspace.acquire())
  shared = new WeakRef(workspace)
  return workspace
}

/** Gives a view, which lasts until the workspace is next used. */
function runKernel(workspace: Workspace, codec: 'snappy' | 'zstd', input: Uint8Array, bound: number): Uint8Array {
  const capacity = Math.min(bound, MAX_BLOCK_BYTES)
  workspace.heap.clear()
  const source = workspace.region().loadArray(input)
  const target = workspace.region().reserve(capacity)
  const size = input.length > 0 ? workspace.kernels[`${codec}Decompress`](source, input.length, target, capacity) : -1
  if (size < 0) throw damaged(`a block is not valid ${codec}`)
  return workspace.slice(target, size)
}

function unsnappy(workspace: Workspace, block: Uint8Array): Uint8Array {
  const input = block.subarray(0, -CRC_BYTES)
  const output = runKernel(workspace, 'snappy', input, input.length * MAX_SNAPPY_EXPANSION)
  if (workspace.kernels.crc32(output.byteOffset, output.length) === viewOf(block).getInt32(input.length)) return output
  throw damaged('a snappy block does not match its checksum')
}

async function loadDeflate(): Promise<BlockCodec> {
  const { inflate } = await import('./inflate.js')
  return block => {
    try {
      return inflate(block, MAX_BLOCK_BYTES)
    } catch (cause) {
      throw damaged(`a block is not valid deflate: ${messageOf(cause)}`)
    }
  }
}

export async function loadBlockCodec(name: string): Promise<BlockCodec> {
  if (name === 'null') return block => block
  if (name === 'deflate') return loadDeflate()
  if (name !== 'snappy' && name !== 'zstandard') throw new UnsupportedError(`the Avro codec ${name} is not supported`)
  const workspace = await sharedWorkspace()
  if (name === 'snappy') return block => unsnappy(workspace, block).slice()
  return block => runKernel(workspace, 'zstd', block, zstdBound(block)).slice()
}
