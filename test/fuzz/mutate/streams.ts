// Varints and bytes, for taking sound specimens apart and putting them together again.

export class ByteReader {
  constructor(
    readonly bytes: Uint8Array,
    public position = 0,
  ) {}

  byte(): number {
    return this.take(1)[0]
  }

  take(length: number): Uint8Array {
    this.position += length
    if (this.position > this.bytes.length) throw new Error('the specimen is cut short')
    return this.bytes.subarray(this.position - length, this.position)
  }

  varint(): bigint {
    const byte = this.byte()
    return BigInt(byte & 0x7f) | (byte < 0x80 ? 0n : this.varint() << 7n)
  }

  zigzag(): bigint {
    const value = this.varint()
    return (value >> 1n) ^ -(value & 1n)
  }
}

export class ByteWriter {
  /** Up to this size, an array is far quicker to make. */
  #bytes = new Uint8Array(64)
  length = 0

  #reserve(more: number): void {
    if (this.length + more <= this.#bytes.length) return
    const before = this.#bytes
    this.#bytes = new Uint8Array(Math.max(2 * (this.length + more), 4096))
    this.#bytes.set(before)
  }

  byte(value: number): void {
    this.#reserve(1)
    this.#bytes[this.length++] = value
  }

  raw(bytes: ArrayLike<number>): void {
    this.#reserve(bytes.length)
    this.#bytes.set(bytes, this.length)
    this.length += bytes.length
  }

  varint(value: number | bigint): void {
    for (; value > Number.MAX_SAFE_INTEGER; value = BigInt(value) >> 7n) this.byte(Number(BigInt(value) & 0x7fn) | 0x80)
    let rest = Number(value)
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.byte((rest % 0x80) | 0x80)
    this.byte(rest)
  }

  zigzag(value: bigint): void {
    this.varint(value < 0n ? -2n * value - 1n : 2n * value)
  }

  /** As Avro has it: the length, then the bytes. */
  sized(bytes: Uint8Array): void {
    this.zigzag(BigInt(bytes.length))
    this.raw(bytes)
  }

  get bytes(): Uint8Array {
    return this.#bytes.subarray(0, this.length)
  }
}
