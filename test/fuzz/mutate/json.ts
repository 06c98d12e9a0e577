import type { Random } from '../../kernels/random.js'
import { mutateList } from './bytes.js'
import { drawRounds, mutateInteger } from './numbers.js'
import { mutateText } from './text.js'

type Holder = Record<string, unknown>

/** JSON text, which goes into the document as it is. */
class Verbatim {
  constructor(readonly text: string) {}
}

const isHolder = (value: unknown): value is Holder =>
  typeof value === 'object' && value !== null && !(value instanceof Verbatim)

/** A `bigint` keeps its digits. */
export function jsonOf(value: unknown): string {
  if (value instanceof Verbatim) return value.text
  if (!isHolder(value)) return typeof value === 'bigint' ? String(value) : JSON.stringify(value ?? null)
  // A list that was cut short and then changed past its end has holes, which `map` would skip.
  if (Array.isArray(value)) return `[${Array.from(value, jsonOf)}]`
  const members = Object.entries(value).filter(([, member]) => member !== undefined)
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${jsonOf(member)}`)}}`
}

function placesIn(holder: Holder, places: [Holder, string][] = []): [Holder, string][] {
  for (const [key, value] of Object.entries(holder)) {
    places.push([holder, key])
    if (isHolder(value)) placesIn(value, places)
  }
  return places
}

export interface Dialect {
  /** Strings that mean something there. */
  readonly words: readonly string[]
  /** The text before and after a value, that puts it a level deeper. `#` stands for a new number. */
  readonly wrappers: readonly (readonly [string, string])[]
}

function nested(random: Random, value: unknown, { wrappers }: Dialect): Verbatim {
  const [before, after] = random.pick([...wrappers, ['[', ']']])
  const depth = random.pick([1, 1, 1, 2, 2, 3, 3, 5, 100, 300, 10_000])
  let id = 5000
  return new Verbatim(before.repeat(depth).replaceAll('#', () => String(id++)) + jsonOf(value) + after.repeat(depth))
}

function replacement(random: Random, value: unknown, elsewhere: unknown, dialect: Dialect): unknown {
  if (random.chance(0.65)) {
    if (Number.isInteger(value) || typeof value === 'bigint') return mutateInteger(random, BigInt(value as number))
    if (typeof value === 'boolean') return !value
    if (typeof value === 'string') return random.chance(0.5) ? random.pick(dialect.words) : mutateText(random, value)
    if (Array.isArray(value)) {
      mutateList(random, value)
      return value
    }
  }
  return random.pick<() => unknown>([
    () => undefined,
    () => new Verbatim(jsonOf(elsewhere)),
    () =>
      new Verbatim(
        random.pick([
          'null',
          'true',
          '[]',
          '{}',
          '""',
          '-0',
          '0.5',
          '1e999',
          '9'.repeat(400),
          '{"__proto__":1,"toString":1}',
        ]),
      ),
    () => nested(random, value, dialect),
  ])()
}

/** The text of a damaged copy. */
export function mutateJson(random: Random, document: unknown, dialect: Dialect): string {
  const root = { document: structuredClone(document) }
  const places = placesIn(root)
  for (let rounds = drawRounds(random); rounds > 0; rounds--) {
    const [[holder, key], [otherHolder, otherKey]] = [random.pick(places), random.pick(places)]
    holder[key] = replacement(random, holder[key], otherHolder[otherKey], dialect)
  }
  return jsonOf(root.document)
}
