import type { Random } from '../../kernels/random.js'

const EDGE_BITS = [7, 8, 15, 16, 20, 24, 28, 30, 31, 31, 32, 32, 53, 63]

/** A number near `value`, a small one, or one where some width overflows. It fits 64 signed bits. */
export function mutateInteger(random: Random, value: bigint): bigint {
  const edge = (): bigint => (1n << BigInt(random.pick(EDGE_BITS))) + BigInt(random.between(-2, 1))
  const choice = random.pick<() => bigint | number>([
    () => value + random.pick([-1n, 1n]),
    () => value + BigInt(random.between(-16, 16)),
    () => random.pick([2n * value, value / 2n, -value]),
    () => value ^ (1n << BigInt(random.size(63))),
    () => random.between(-1, 1),
    () => random.between(0, 24),
    edge,
    () => random.pick([edge(), -edge(), value + edge()]),
  ])
  return BigInt.asIntN(64, BigInt(choice()))
}

/** Mostly one mutation, since a second seldom gets past the first. */
export const drawRounds = (random: Random): number => random.pick([1, 1, 1, 1, 2, 2, 3, 6])
