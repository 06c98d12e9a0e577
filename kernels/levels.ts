// Repetition and definition levels, 16 bits a slot. Where a column has none of one kind, its address is 0 and they all
// count as 0.

// @inline
export function levelAt(levels: usize, slot: u32): u32 {
  return levels === 0 ? 0 : load<u16>(levels + (slot << 1))
}

/** How many of the levels equal `level`, or -1 if one exceeds `maximum`. */
export function countLevel(levels: usize, slots: u32, level: u32, maximum: u32): i32 {
  const wanted = i16x8.splat(<i16>level)
  let highest = i16x8.splat(0)
  let count = 0
  const end = levels + (slots << 1)
  for (; end - levels >= 32; levels += 32) {
    const low = v128.load(levels)
    const high = v128.load(levels, 16)
    highest = i16x8.max_u(highest, i16x8.max_u(low, high))
    count += popcnt(i8x16.bitmask(i8x16.narrow_i16x8_s(i16x8.eq(low, wanted), i16x8.eq(high, wanted))))
  }
  for (; levels < end; levels += 2) {
    highest = i16x8.max_u(highest, v128.load16_splat(levels))
    count += <i32>(<u32>load<u16>(levels) === level)
  }
  return v128.any_true(i16x8.gt_u(highest, i16x8.splat(<i16>maximum))) ? -1 : count
}

/** The slot at which a row starts after `rows` others have, or `slots` if there is none. */
export function findRowStart(repetition: usize, slots: u32, rows: u32): u32 {
  let slot: u32 = 0
  for (; slots - slot >= 8; slot += 8) {
    const starts = <u32>popcnt(i16x8.bitmask(i16x8.eq(v128.load(repetition + (slot << 1)), i16x8.splat(0))))
    if (starts > rows) break
    rows -= starts
  }
  for (; slot < slots; slot++) {
    if (load<u16>(repetition + (slot << 1)) === 0 && rows-- === 0) break
  }
  return slot
}

/**
 * The first slot that continues a list which it, or the slot before, leaves without an element; -1 if there is none.
 * `elementLevels` holds, for each repetition level, the definition level at which that list has an element.
 */
export function findImpossibleSlot(repetition: usize, definition: usize, slots: u32, elementLevels: usize): i32 {
  let before: u32 = 0
  for (let slot: u32 = 0; slot < slots; slot++) {
    const needed = <u32>load<u16>(elementLevels + ((<u32>load<u16>(repetition + (slot << 1))) << 1))
    const defined = <u32>load<u16>(definition + (slot << 1))
    if (min(before, defined) < needed) return slot
    before = defined
  }
  return -1
}

function sameUpTo(a: usize, b: usize, slots: u32, ceiling: u32): bool {
  if (a === 0 || b === 0) return a === b
  const top = i16x8.splat(<i16>ceiling)
  let slot: u32 = 0
  for (; slots - slot >= 8; slot += 8) {
    const at = slot << 1
    if (v128.any_true(v128.xor(i16x8.min_u(v128.load(a + at), top), i16x8.min_u(v128.load(b + at), top)))) return false
  }
  for (; slot < slots; slot++) if (min(levelAt(a, slot), ceiling) !== min(levelAt(b, slot), ceiling)) return false
  return true
}

/** Whether two columns tell the same story about a group above them, inside `depth` lists and defined at `level`. */
export function sameShape(
  repetitionA: usize,
  definitionA: usize,
  slotsA: u32,
  repetitionB: usize,
  definitionB: usize,
  slotsB: u32,
  depth: u32,
  level: u32,
): bool {
  const slotForSlot = slotsA === slotsB && sameUpTo(repetitionA, repetitionB, slotsA, depth + 1)
  if (slotForSlot && sameUpTo(definitionA, definitionB, slotsA, level)) return true

  let a: u32 = 0
  let b: u32 = 0
  for (; a < slotsA && b < slotsB; ) {
    if (levelAt(repetitionA, a) !== levelAt(repetitionB, b)) return false
    if (min(levelAt(definitionA, a), level) !== min(levelAt(definitionB, b), level)) return false
    // Slots that continue a list below the group say nothing about it.
    for (a++; a < slotsA && levelAt(repetitionA, a) > depth; ) a++
    for (b++; b < slotsB && levelAt(repetitionB, b) > depth; ) b++
  }
  return a === slotsA && b === slotsB
}

/**
 * Keeps, in place, the slots of `count` rows given by ascending index, and lists the positions of their values among
 * the dense values in `valueIndices`. Returns the slots kept.
 */
export function keepRows(
  repetition: usize,
  definition: usize,
  slots: u32,
  maxDefinition: u32,
  rows: usize,
  count: u32,
  valueIndices: usize,
): u32 {
  let slot: u32 = 0
  let row: u32 = 0
  let value: u32 = 0
  let kept: u32 = 0
  for (let i: u32 = 0; i < count; i++) {
    let passed = load<u32>(rows + (i << 2)) - row
    row += passed + 1
    if (passed > 0) {
      if (repetition !== 0) passed = findRowStart(repetition + (slot << 1), slots - slot, passed)
      value += countLevel(definition + (slot << 1), passed, maxDefinition, maxDefinition)
      slot += passed
    }
    do {
      const defined = levelAt(definition, slot)
      if (repetition !== 0) store<u16>(repetition + (kept << 1), levelAt(repetition, slot))
      store<u16>(definition + (kept++ << 1), defined)
      store<u32>(valueIndices, value)
      const hasValue = <u32>(defined === maxDefinition)
      valueIndices += hasValue << 2
      value += hasValue
    } while (++slot < slots && levelAt(repetition, slot) !== 0)
  }
  return kept
}
