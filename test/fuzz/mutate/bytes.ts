import type { Random } from '../../kernels/random.js'
import { type Bytes, bigEndian, concat, littleEndian, varint } from '../../support/writer/index.js'
import { drawRounds, mutateInteger } from './numbers.js'

function mutateOnce(random: Random, bytes: Uint8Array): Uint8Array {
  // Headers and lengths come first, and Zstandard's streams start at the end.
  const at = random.pick([
    random.size(bytes.length),
    random.between(0, bytes.length),
    bytes.length - random.size(bytes.length),
  ])
  const old = bytes[at] ?? 0
  const splice = (removed: number, added: Bytes): Uint8Array =>
    concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)])
  const overwrite = (added: Bytes): Uint8Array => splice(added.length, added).subarray(0, Math.max(bytes.length, 1))
  const number = (): bigint => mutateInteger(random, BigInt(old))
  const piece = (): Uint8Array => bytes.subarray(random.between(0, bytes.length)).subarray(0, 1 + random.size(64))
  return random.pick([
    () => overwrite([old ^ (1 << random.between(0, 7))]),
    () => overwrite([old ^ (1 << random.between(0, 7))]),
    () => overwrite([old + random.between(-3, 3)]),
    () => overwrite([random.pick([0, 1, 0x7f, 0x80, 0xff, random.uint32()])]),
    () => overwrite(random.pick([littleEndian, littleEndian, bigEndian])(number(), random.pick([2, 4, 4, 8]))),
    () => overwrite(new Uint8Array(1 + random.size(40)).fill(random.pick([0, 0xff, old]))),
    () => overwrite(piece()),
    () => splice(1, varint(BigInt.asUintN(random.pick([32, 64]), number()))),
    () => splice(0, random.chance(0.5) ? piece() : random.bytes(1 + random.size(8))),
    () => splice(random.chance(0.5) ? 1 + random.size(16) : bytes.length, []),
  ])()
}

/** A damaged copy. */
export function mutateBytes(random: Random, bytes: Uint8Array): Uint8Array {
  for (let rounds = drawRounds(random); rounds > 0; rounds--) bytes = mutateOnce(random, bytes)
  return bytes
}

/** A damaged copy of the same length, for where something else gives that. */
export const mutateInPlace = (random: Random, bytes: Uint8Array): Uint8Array =>
  concat([mutateBytes(random, bytes), bytes]).subarray(0, bytes.length)

/** Drops, repeats or swaps items, in place. */
export function mutateList<T>(random: Random, items: T[]): void {
  if (items.length === 0) return
  const [at, other] = [random.between(0, items.length - 1), random.between(0, items.length - 1)]
  random.pick([
    () => items.splice(at, 1),
    () => items.splice(at, 1),
    () => items.splice(at),
    () => items.splice(at, 0, items[other]),
    () => items.splice(at, 0, ...new Array<T>(random.between(2, 40)).fill(items[other])),
    () => items.splice(at, 1, ...items.splice(other, 1, items[at])),
  ])()
}
