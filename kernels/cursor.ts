/** A position in encoded bytes. Decoders keep theirs in the caller's memory, and so can resume. */
@unmanaged
export class Cursor {
  position: usize
  end: usize
  /** Set once the bytes run out or make no sense. */
  failed: bool

  open(source: usize, length: usize): void {
    this.position = source
    this.end = source + length
    this.failed = false
  }

  remaining(): usize {
    return this.end - this.position
  }

  // @inline
  varint(): u64 {
    let value: u64 = 0
    for (let shift: u64 = 0; shift < 70 && this.position < this.end; shift += 7) {
      const byte = <u64>load<u8>(this.position++)
      value |= (byte & 0x7f) << shift
      if (byte < 0x80) return value
    }
    this.failed = true
    return 0
  }

  zigzag(): u64 {
    const value = this.varint()
    return (value >> 1) ^ (0 - (value & 1))
  }

  /** Steps over `count` packed values and returns how many of them are there: writers may cut the last run short. */
  // @inline
  passPacked(count: u64, width: u32): u32 {
    const length = (count * width + 7) >> 3
    const remaining = this.remaining()
    if (length <= <u64>remaining) this.position += <usize>length
    else {
      this.position = this.end
      count = ((<u64>remaining) << 3) / width
    }
    return <u32>min<u64>(count, u32.MAX_VALUE)
  }
}
