const POLYNOMIAL: u32 = 0xedb88320
const SLICES = 16

/** Table `k` holds the checksum of each byte followed by `k` zero bytes. */
const TABLES = memory.data(SLICES * 256 * 4, 4)
let tablesBuilt = false

// @inline
function entry(table: u32, byte: u32): u32 {
  return load<u32>(TABLES + (table << 10) + ((byte & 0xff) << 2))
}

function buildTables(): void {
  for (let byte: u32 = 0; byte < 256; byte++) {
    let crc = byte
    for (let table = 0; table < SLICES; table++) {
      for (let bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (crc & 1 ? POLYNOMIAL : 0)
      store<u32>(TABLES + (table << 10) + (byte << 2), crc)
    }
  }
  tablesBuilt = true
}

/** The contribution of four bytes that `following` more bytes come after. */
// @inline
function fold(word: u32, following: u32): u32 {
  return (
    entry(following + 3, word) ^
    entry(following + 2, word >> 8) ^
    entry(following + 1, word >> 16) ^
    entry(following, word >> 24)
  )
}

/** The CRC-32 that gzip and Parquet's page headers use. It goes on from that of the `previous` bytes, or from 0. */
export function crc32(source: usize, length: usize, previous: u32): i32 {
  if (!tablesBuilt) buildTables()
  const end = source + length
  let crc = ~previous
  for (; end - source >= 16; source += 16) {
    const rest = fold(load<u32>(source, 4), 8) ^ fold(load<u32>(source, 8), 4) ^ fold(load<u32>(source, 12), 0)
    crc = rest ^ fold(load<u32>(source) ^ crc, 12)
  }
  for (; source < end; source++) crc = (crc >> 8) ^ entry(0, crc ^ load<u8>(source))
  return ~crc
}
