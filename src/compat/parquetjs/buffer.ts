/** The same memory as a `Buffer`. Where the runtime has none, the bytes stay a `Uint8Array`. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return typeof Buffer === 'function' ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : (bytes as Buffer)
}
