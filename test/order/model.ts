// Orders and slices in plain JavaScript.

import type * as Marquet from '../../src/index.js'
import { type Random, times } from '../kernels/random.js'
import type { Row } from '../support/writer/index.js'

export type Comparable = number | bigint | string

export interface ModelKey {
  readonly column: string | Marquet.Expr
  /** Something that `<` puts in order, or null. */
  readonly read: (row: Row) => Comparable | null
}

function compare(a: Comparable, b: Comparable): number {
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b))
  return a < b ? -1 : a > b ? 1 : 0
}

/** The scan under some of the keys and random slices, and what that must make of its `rows`. */
export function drawOrder(
  { asc, desc }: Pick<typeof Marquet, 'asc' | 'desc'>,
  random: Random,
  unordered: Marquet.Scan,
  rows: readonly Row[],
  choices: readonly ModelKey[],
): { scan: Marquet.Scan; expected: Row[]; text: string } {
  const keys = times(random.between(1, 3), () => ({
    ...random.pick(choices),
    descending: random.chance(0.5),
    nulls: random.pick(['first', 'last'] as const),
  }))
  let scan = unordered.orderBy(
    ...keys.map(({ column, descending, nulls }) => (descending ? desc : asc)(column, { nulls })),
  )
  let expected = rows.toSorted((left, right) => {
    for (const { read, descending, nulls } of keys) {
      const [a, b] = [read(left), read(right)]
      const order =
        a === null || b === null
          ? (Number(a === null) - Number(b === null)) * (nulls === 'first' ? -1 : 1)
          : compare(a, b) * (descending ? -1 : 1)
      if (order !== 0) return order
    }
    return 0
  })
  const steps = random.pick<('limit' | 'offset' | 'tail')[]>([
    [],
    [],
    ['limit'],
    ['limit'],
    ['offset'],
    ['tail'],
    ['offset', 'limit'],
    ['offset', 'tail'],
    ['limit', 'tail'],
    ['tail', 'offset', 'limit'],
  ])
  const slices = steps.map(step => [step, random.chance(0.05) ? 1e9 : random.size(rows.length)] as const)
  for (const [step, count] of slices) {
    scan = scan[step](count)
    const start = { limit: 0, offset: count, tail: Math.max(expected.length - count, 0) }[step]
    expected = expected.slice(start, step === 'limit' ? count : undefined)
  }
  return { scan, expected, text: JSON.stringify({ keys, slices }) }
}
