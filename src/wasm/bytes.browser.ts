import { fromBase64 } from '../base/bytes.js'

/** For browsers a module is compressed before base64, after which a server's compression would miss most of what repeats. */
export async function moduleBytes(embedded: string): Promise<BufferSource> {
  const compressed = new Blob([fromBase64(embedded)]).stream()
  return new Response(compressed.pipeThrough(new DecompressionStream('gzip'))).arrayBuffer()
}
