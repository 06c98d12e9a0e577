// Variants: their bytes alone, and files that hold them, shredded or not.

import { PAYLOAD_BYTES, PRIMITIVE } from '../../../src/variant/encoding.js'
import { type Random, times } from '../../kernels/random.js'
import { parseVariant } from '../../support/parsing.js'
import * as w from '../../support/writer/index.js'
import * as v from '../../variant/encoding.js'
import type { Target } from '../harness/trial.js'
import { mutateBytes } from '../mutate/bytes.js'
import { AWKWARD_TEXTS } from '../mutate/text.js'
import { drawValueOptions } from '../queries.js'

/** The first two are the shredded fields. */
const NAMES = ['a', 'b', '__proto__', 'é"\n', '']

function drawScalar(random: Random): Uint8Array {
  const id = random.between(0, PRIMITIVE.uuid + 3)
  if (id > PRIMITIVE.uuid) return v.text(random.pick(AWKWARD_TEXTS))
  if (id === PRIMITIVE.binary || id === PRIMITIVE.string) return v.primitive(id, w.lengthPrefixed(w.utf8('some text')))
  // Small enough for a decimal's scale, and for a time of day.
  return v.primitive(id, w.littleEndian(random.between(0, 9) + 256 * random.between(0, 2 ** 20), PAYLOAD_BYTES[id]))
}

function drawObject(random: Random, depth: number, ids: readonly number[]): Uint8Array {
  const kept = ids.filter(() => random.chance(0.5))
  const widths = { offset: random.between(2, 4), id: random.between(1, 4), isLarge: random.chance(0.3) }
  return v.object(
    kept,
    kept.map(() => drawValue(random, depth - 1)),
    widths,
  )
}

function drawValue(random: Random, depth = 3): Uint8Array {
  if (depth === 0 || random.chance(0.3)) return drawScalar(random)
  if (random.chance(0.5)) return drawObject(random, depth, [0, 1, 2, 3, 4])
  const items = times(random.between(0, 4), () => drawValue(random, depth - 1))
  return v.array(items, { offset: depth > 1 ? random.between(2, 4) : 1, isLarge: random.chance(0.3) })
}

const TYPED: readonly [w.LeafType, unknown][] = [
  [w.INT32, 5],
  [w.INT8, -5],
  [w.BOOLEAN, true],
  [w.DOUBLE, 0.5],
  [w.STRING, 'text'],
  [w.DATE, '1969-12-31'],
  [w.TIMESTAMP_MICROS, 5n],
  [w.decimal(18, 1, 'BYTE_ARRAY'), '-1234.5'],
  [w.decimal(38, 3, 'FIXED_LEN_BYTE_ARRAY'), '1.123'],
]

/** The type of a `typed_value`, and a way to draw the group that holds it. */
function drawShredding(random: Random, depth: number): [w.Field['type'], () => object] {
  const orValue = (typed: () => object) => () => (random.chance(0.25) ? { value: drawScalar(random) } : typed())
  if (depth === 0 || random.chance(0.3)) {
    const [type, typed_value] = random.pick(TYPED)
    return [type, orValue(() => ({ typed_value }))]
  }
  const [[first, drawFirst], [second, drawSecond]] = [drawShredding(random, depth - 1), drawShredding(random, 0)]
  if (random.chance(0.4)) {
    return [
      w.listOf(v.shredded('element', first)),
      orValue(() => ({ typed_value: times(random.between(0, 3), drawFirst) })),
    ]
  }
  const drawFields = () => ({
    value: random.chance(0.5) ? drawObject(random, 1, [2, 3, 4]) : null,
    typed_value: { a: drawFirst(), b: random.chance(0.3) ? {} : drawSecond() },
  })
  return [w.group(v.shredded('a', first), v.shredded('b', second)), orValue(drawFields)]
}

export function drawVariantFile(random: Random): Uint8Array {
  const [typed, draw] = random.chance(0.7)
    ? drawShredding(random, 2)
    : [undefined, () => ({ value: drawValue(random) })]
  const rows = times(random.between(1, 8), () => ({
    v: random.chance(0.1) ? null : { metadata: v.metadata(NAMES), ...draw() },
  }))
  const options = {
    dictionary: random.pick([undefined, 'RLE_DICTIONARY'] as const),
    pageVersion: random.pick([1, 2] as const),
  }
  return w.writeParquet([w.optional('v', v.variant(typed))], rows, options)
}

function deeplyNested(random: Random, value: Uint8Array): Uint8Array {
  const depth = random.pick([200, 300, 5000])
  const HEADER_BYTES = 10
  const headers = times(depth, i =>
    v.array([], { offset: 4, offsets: [0, value.length + HEADER_BYTES * (depth - i - 1)] }),
  )
  return w.concat([...headers, value])
}

export const variant: Target = {
  share: 70,
  checkedShare: 0,
  seedsPerSpecimen: 30,
  async prepare(random) {
    const sound = [v.metadata(NAMES, random.between(1, 4)), drawValue(random)]
    return random => {
      const damaged = random.pick([0, 1, 1, 1])
      const [metadata, value] = sound.with(damaged, mutateBytes(random, sound[damaged]))
      const [whole, options] = [random.chance(0.002) ? deeplyNested(random, value) : value, drawValueOptions(random)]
      return async () => parseVariant(metadata, whole, options)
    }
  },
}
