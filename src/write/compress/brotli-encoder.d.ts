declare module 'brotli/build/encode.js' {
  export interface Encoder {
    readonly HEAPU8: Uint8Array
    _malloc(size: number): number
    _free(address: number): void
    /** Returns the bytes written, or -1. */
    _encodeWithDictionary(
      quality: number,
      windowBits: number,
      mode: number,
      length: number,
      source: number,
      dictionaryLength: number,
      dictionary: number,
      capacity: number,
      target: number,
    ): number
  }
  export default function createEncoder(): Promise<Encoder>
}
