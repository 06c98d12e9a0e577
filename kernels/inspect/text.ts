export function isAscii(bytes: usize, length: u32): bool {
  const end = bytes + length
  let all = i8x16.splat(0)
  for (; end - bytes >= 16; bytes += 16) all = v128.or(all, v128.load(bytes))
  const last = i8x16.bitmask(v128.load(bytes)) & ((1 << (<i32>(end - bytes))) - 1)
  return (i8x16.bitmask(all) | last) === 0
}
