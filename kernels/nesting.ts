// From levels to the bitmaps and offsets of nested vectors. A field inside `depth` lists has an entry for each slot whose
// repetition level is at most `depth` and whose definition level is at least `entryLevel`.

/** A bit for each of 16 levels: whether it is at least `floor`. */
// @inline
function atLeast(levels: usize, floor: v128): u32 {
  const low = i16x8.ge_u(v128.load(levels), floor)
  const high = i16x8.ge_u(v128.load(levels, 16), floor)
  return i8x16.bitmask(i8x16.narrow_i16x8_s(low, high))
}

/** Writes a bit for each entry, set where it is defined to `definedLevel`. Returns the number of entries. */
export function buildValidity(
  repetition: usize,
  definition: usize,
  slots: u32,
  depth: u32,
  entryLevel: u32,
  definedLevel: u32,
  target: usize,
): u32 {
  const deeper = i16x8.splat(<i16>(depth + 1))
  const entered = i16x8.splat(<i16>entryLevel)
  const defined = i16x8.splat(<i16>definedLevel)
  if (repetition === 0) {
    let slot: u32 = 0
    for (; slots - slot >= 16; slot += 16) store<u16>(target + (slot >> 3), atLeast(definition + (slot << 1), defined))
    store<u16>(target + (slot >> 3), atLeast(definition + (slot << 1), defined) & ((1 << (slots - slot)) - 1))
    return slots
  }
  let length: u32 = 0
  let pending: u32 = 0
  for (let slot: u32 = 0; slot < slots; slot += 16) {
    let entries = atLeast(definition + (slot << 1), entered) & ~atLeast(repetition + (slot << 1), deeper)
    if (slots - slot < 16) entries &= (1 << (slots - slot)) - 1
    let bits = atLeast(definition + (slot << 1), defined) & entries

    const count = popcnt(entries)
    if (bits === entries) bits = (1 << count) - 1
    else if (count < 16) bits = squeeze(bits, entries)

    const used = length & 15
    pending |= bits << used
    store<u32>(target + ((length >> 4) << 1), pending)
    if (used + count >= 16) pending >>= 16
    length += count
  }
  return length
}

/** Moves the bits that `mask` marks together, at the bottom. */
function squeeze(bits: u32, mask: u32): u32 {
  let squeezed: u32 = 0
  for (let position: u32 = 0; mask !== 0; mask &= mask - 1) squeezed |= ((bits >> ctz(mask)) & 1) << position++
  return squeezed
}

/** Writes the offsets of a list, which has an element at `elementLevel`. Returns the number of lists. */
export function buildOffsets(
  repetition: usize,
  definition: usize,
  slots: u32,
  depth: u32,
  entryLevel: u32,
  elementLevel: u32,
  target: usize,
): u32 {
  let length: u32 = 0
  let elements: u32 = 0
  for (let at: u32 = 0; at < slots << 1; at += 2) {
    const repeated = <u32>load<u16>(repetition + at)
    const defined = <u32>load<u16>(definition + at)
    store<u32>(target + (length << 2), elements)
    length += <u32>(repeated <= depth) & <u32>(defined >= entryLevel)
    elements += <u32>(repeated <= depth + 1) & <u32>(defined >= elementLevel)
  }
  store<u32>(target + (length << 2), elements)
  return length
}
