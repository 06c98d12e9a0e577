import { fromBase64 } from '../base/bytes.js'
import { KERNELS_GZIP_BASE64 } from './binary.generated.js'

/** Compressed before base64, after which a server's compression would miss most of what repeats. */
export async function kernelBytes(): Promise<BufferSource> {
  const compressed = new Blob([fromBase64(KERNELS_GZIP_BASE64)]).stream()
  return new Response(compressed.pipeThrough(new DecompressionStream('gzip'))).arrayBuffer()
}
