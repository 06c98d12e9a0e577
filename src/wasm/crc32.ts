import { Workspace } from './workspace.js'

/** As zlib computes it. */
export async function crc32(bytes: Uint8Array): Promise<number> {
  const signed = await Workspace.use(space => space.kernels.crc32(space.region().loadArray(bytes), bytes.length))
  return signed >>> 0
}
