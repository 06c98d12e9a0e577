// Roaring bitmaps in the portable format, with its 64-bit extension.

import { type Bytes, concat, littleEndian } from '../writer/index.js'

export type Positions = Iterable<number | bigint>

/** Which containers are stored as runs: by default, those that are smaller so. */
export type RunPolicy = 'smaller' | 'always' | 'never'

const words = (values: readonly number[]): Uint8Array => new Uint8Array(Uint16Array.from(values).buffer)

function bitsOf(values: readonly number[], length: number): Uint8Array {
  const bytes = new Uint8Array(length)
  for (const value of values) bytes[value >> 3] |= 1 << (value & 7)
  return bytes
}

function containerOf(values: readonly number[], policy: RunPolicy): { isRuns: boolean; body: Uint8Array } {
  const runs: number[] = []
  values.forEach((value, i) => {
    if (value - 1 === values[i - 1]) runs[runs.length - 1]++
    else runs.push(value, 0)
  })
  const asRuns = words([runs.length / 2, ...runs])
  const plain = values.length > 4096 ? bitsOf(values, 8192) : words(values)
  const isRuns = policy === 'always' || (policy === 'smaller' && asRuns.length < plain.length)
  return { isRuns, body: isRuns ? asRuns : plain }
}

/** Takes the values of each container by its key, all ascending. */
function roaring32(byKey: ReadonlyMap<number, number[]>, policy: RunPolicy): Uint8Array {
  const containers = [...byKey.values()].map(values => containerOf(values, policy))
  const count = containers.length
  const withRuns = containers.flatMap(({ isRuns }, i) => (isRuns ? [i] : []))
  const header = concat([
    ...(withRuns.length > 0
      ? [words([12_347, count - 1]), bitsOf(withRuns, Math.ceil(count / 8))]
      : [littleEndian(12_346, 4), littleEndian(count, 4)]),
    ...[...byKey].map(([key, values]) => words([key, values.length - 1])),
  ])
  const offsets: Bytes[] = []
  if (withRuns.length === 0 || count >= 4) {
    let offset = header.length + 4 * count
    for (const { body } of containers) {
      offsets.push(littleEndian(offset, 4))
      offset += body.length
    }
  }
  return concat([header, ...offsets, ...containers.map(({ body }) => body)])
}

export function roaring64(positions: Positions, policy: RunPolicy = 'smaller'): Uint8Array {
  const bitmaps = new Map<number, Map<number, number[]>>()
  for (const position of BigUint64Array.from(positions, BigInt).sort()) {
    const [high, low] = [Number(position >> 32n), Number(position & 0xffffffffn)]
    const bitmap = bitmaps.get(high) ?? new Map<number, number[]>()
    const values = bitmap.get(low >>> 16) ?? []
    bitmaps.set(high, bitmap.set(low >>> 16, values))
    if (values.at(-1) !== (low & 0xffff)) values.push(low & 0xffff)
  }
  const keyed = [...bitmaps].flatMap(([high, bitmap]) => [littleEndian(high, 4), roaring32(bitmap, policy)])
  return concat([littleEndian(bitmaps.size, 8), ...keyed])
}
