// Random expressions of each type, in our SQL and in DuckDB's. The two differ by the casts that give DuckDB our types.

import { type Random, times } from '../kernels/random.js'
import { decimalText, WORDS } from './random-rows.js'

export interface Sql {
  readonly ours: string
  readonly duck: string
  /** Of an exact number. */
  readonly scale?: number
}

export function sql(parts: TemplateStringsArray, ...values: readonly (Sql | string | number)[]): Sql {
  const textOf = (side: 'ours' | 'duck'): string =>
    String.raw(parts, ...values.map(value => (typeof value === 'object' ? value[side] : value)))
  return { ours: textOf('ours'), duck: textOf('duck') }
}

export const joined = (parts: readonly Sql[], separator = ', '): Sql =>
  parts.reduce((all, part) => sql`${all}${separator}${part}`)

const inDuck = (value: Sql, duck: string): Sql => ({ ...value, duck })
const typed = (value: Sql, type: string): Sql => inDuck(value, `CAST(${value.duck} AS ${type})`)
const scaled = (value: Sql, scale: number): Sql => ({ ...typed(value, `DECIMAL(38, ${scale})`), scale })
/** DuckDB's own cast of a wide number can be off by a bit. */
const asDouble = (value: Sql): Sql => typed(typed(value, 'VARCHAR'), 'DOUBLE')

const TIMESTAMPS = ['ms', 'us', 'ns', 'utc', 't96']
const INTEGERS = ['id', 'i8', 'i16', 'i32', 'i64', 'u8', 'u16', 'u32']
const DECIMALS = Object.entries({ d9: 2, d18: 3, d30: 6 })
const PARTS = ['year', 'month', 'day', 'hour', 'minute']
const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=']
const PATTERNS = ['a%', '%b', '_', '%a%', 'a_c', '%😀%', '__%', 'É%', '%', '', 'a!%', '%!_%', '%o%o%']
const REGEXPS = ['a', '^a', 'b$', '^.$', '[a-c]{2}', 'é|ж', '^$', 'a.b', String.raw`\s`, '(qu|Ü)[a-z]+']

/** What DuckDB selects from the file, to have a table in those types. */
export const DUCK_COLUMNS = `* REPLACE (${[
  ...INTEGERS.map(name => `${name}::BIGINT AS ${name}`),
  ...TIMESTAMPS.map(name => `make_timestamp(epoch_us(${name})) AS ${name}`),
]})`

export const TYPES = ['integer', 'decimal', 'double', 'text', 'date', 'timestamp', 'boolean', 'binary'] as const
export type Type = (typeof TYPES)[number]

type Forms = readonly (() => Sql)[]

export class Expressions {
  readonly #random: Random

  constructor(random: Random) {
    this.#random = random
  }

  /** It has no more than `depth` levels of functions. */
  of(type: Type, depth: number): Sql {
    const random = this.#random
    if (depth <= 0 || random.chance(0.1)) return random.chance(0.75) ? this.column(type) : this.#literal(type)
    const forms = random.chance(0.2) ? this.#choices(type, depth - 1) : this[type](depth - 1)
    const value = random.pick(forms)()
    return { ...sql`(${value})`, scale: value.scale }
  }

  column(type: Type): Sql {
    const [name, scale] = this.#random.pick(DECIMALS)
    if (type === 'decimal') return scaled(sql`${name}`, scale)
    const names = {
      integer: [...INTEGERS, 'box.n'],
      double: ['f64', 'quarters'],
      text: ['s', 'w', 'part', 'box.at.name'],
      date: ['d'],
      timestamp: TIMESTAMPS,
      boolean: ['flag'],
      binary: ['bin', 'pair', 'box.at.code'],
    }
    const column = sql`${this.#random.pick(names[type]).replace('.at.', '."at".')}`
    return type === 'integer' ? typed(column, 'BIGINT') : column
  }

  #literal(type: Type): Sql {
    const random = this.#random
    const day = `${random.pick(['2023-11', '2023-12', '2024-01', '2024-02'])}-${random.pick(['01', '10', '28'])}`
    const scale = random.between(1, 3)
    const literals: Record<Type, Sql> = {
      integer: typed(sql`(${random.between(-5, 12)})`, 'BIGINT'),
      decimal: scaled(sql`(${decimalText(BigInt(25 * random.between(-20, 20)), scale)})`, scale),
      double: sql`(${25 * random.between(-20, 20)}e-2)`,
      text: sql`'${random.pick(WORDS)}'`,
      date: sql`DATE '${day}'`,
      timestamp: sql`TIMESTAMP '${day} ${random.pick(['00:00:00', '05:00:00.001'])}'`,
      boolean: sql`${random.pick(['TRUE', 'FALSE'])}`,
      binary: sql`pair`,
    }
    return literals[type]
  }

  /** Values that DuckDB can mix as we do. */
  #alike(type: Type, depth: number, count: number): Sql[] {
    const random = this.#random
    const others: Partial<Record<Type, () => Sql>> = {
      decimal: () => this.of('integer', depth),
      double: () => asDouble(this.#exact(depth)),
      timestamp: () => typed(this.of('date', depth), 'TIMESTAMP'),
    }
    const values = times(count, i => (i > 0 && random.chance(0.3) && others[type]?.()) || this.of(type, depth))
    const scale = Math.max(...values.map(value => value.scale ?? 0))
    return type === 'decimal' ? values.map(value => scaled(value, scale)) : values
  }

  #exact(depth: number): Sql {
    return this.#random.chance(0.1) ? sql`u64` : this.of(this.#random.pick(['integer', 'decimal']), depth)
  }

  #small(): Sql {
    return this.#random.chance(0.6) ? sql`(${this.#random.between(-3, 4)})` : sql`(id % 5 - 1)`
  }

  #choices(type: Type, depth: number): Forms {
    const of = (count: number, form: (...values: Sql[]) => Sql) => (): Sql => {
      const values = this.#alike(type, depth, count)
      return { ...form(...values), scale: values[0].scale }
    }
    const test = (): Sql => this.of('boolean', depth)
    return [
      of(2, (a, b) => sql`CASE WHEN ${test()} THEN ${a} ELSE ${b} END`),
      of(2, (a, b) => sql`CASE WHEN ${test()} THEN ${a} WHEN ${test()} THEN NULL WHEN ${test()} THEN ${b} END`),
      of(3, (a, b, c) => sql`CASE ${this.of('integer', depth)} WHEN 1 THEN ${a} WHEN i16 THEN ${b} ELSE ${c} END`),
      of(2, (a, b) => sql`coalesce(${a}, ${b})`),
      of(3, (a, b, c) => sql`coalesce(NULL, ${a}, ${b}, ${c})`),
      () => {
        const value = this.of(type, depth)
        return { ...sql`nullif(${value}, ${this.#literal(type)})`, scale: value.scale }
      },
    ]
  }

  protected integer(depth: number): Forms {
    const random = this.#random
    const integer = (): Sql => this.of('integer', depth)
    const instant = (): Sql => this.of(random.pick(['date', 'timestamp', 'timestamp']), depth)
    const arithmetic = (): Sql => sql`${integer()} ${random.pick(['+', '-', '*'])} ${integer()}`
    const list = (): string => random.pick(['ints', 'tags', 'points', 'grid', 'box.ints', 'grid[1]'])
    const forms: Forms = [
      arithmetic,
      arithmetic,
      () => sql`${random.chance(0.2) ? 'u64' : integer()} % nullif(${integer()}, 0)`,
      () => sql`${random.pick(['-', 'abs'])}(${integer()})`,
      () => sql`${random.pick(PARTS)}(${instant()})`,
      () => sql`${random.pick(PARTS)}(${instant()})`,
      () => sql`extract(${random.pick(PARTS)} FROM ${instant()})`,
      () => sql`${this.of('date', depth)} - ${this.of('date', depth)}`,
      () => sql`length(${this.of('text', depth)})`,
      () => sql`CAST(${random.pick([sql`numeral`, sql`part`, sql`flag`, this.of('decimal', depth)])} AS BIGINT)`,
      () => sql`CAST(floor(quarters * ${this.#small()}) AS BIGINT)`,
      () => sql`len(${list()})`,
      () => sql`${random.pick(['ints', 'box.ints', 'grid[2]'])}[${this.#small()}]`,
      () => sql`points[${this.#small()}].x`,
    ]
    return forms.map(form => () => typed(form(), 'BIGINT'))
  }

  protected decimal(depth: number): Forms {
    const random = this.#random
    const operand = (): Sql => this.of('decimal', depth)
    return [
      () => {
        const [a, b] = this.#alike('decimal', depth, 2)
        return scaled(sql`${b} ${random.pick(['+', '-'])} ${a}`, a.scale as number)
      },
      () => {
        const [a, b] = [operand(), random.chance(0.5) ? operand() : scaled(this.of('integer', depth), 0)]
        return scaled(sql`${a} * ${b}`, (a.scale as number) + (b.scale as number))
      },
      () => {
        const value = operand()
        return scaled(sql`${random.pick(['-', 'abs'])}(${value})`, value.scale as number)
      },
      () => {
        const scale = random.between(0, 7)
        const value = random.chance(0.3) ? sql`${random.pick(['numeral', 'quarters'])}` : this.#exact(depth)
        return scaled(sql`CAST(${value} AS DECIMAL(${random.pick([18, 25, 38, 38])}, ${scale}))`, scale)
      },
      () => scaled(sql`${random.pick(['round', 'floor', 'ceil'])}(${operand()})`, 0),
    ]
  }

  protected double(depth: number): Forms {
    const random = this.#random
    const double = (): Sql => this.of('double', depth)
    const number = (): Sql => (random.chance(0.5) ? double() : asDouble(this.#exact(depth)))
    return [
      () => joined(this.#alike('double', depth, 2), random.pick([' + ', ' - ', ' * '])),
      () => sql`${number()} / nullif(${number()}, 0)`,
      () => sql`${number()} / ${random.pick(['2', '(-3)', '(id + 1)'])}`,
      () => sql`quarters % nullif(${double()}, 0)`,
      () => sql`${random.pick(['-', 'abs', 'floor', 'ceil', 'round'])}(${double()})`,
      () => sql`round(quarters / 3, ${random.between(-1, 3)})`,
      () => sql`CAST(${random.pick([sql`numeral`, sql`f32`, sql`(f32 * f32 - f32)`, number()])} AS DOUBLE)`,
      () => sql`scores[${this.of('text', depth)}]`,
    ]
  }

  protected text(depth: number): Forms {
    const random = this.#random
    const text = (): Sql => this.of('text', depth)
    return [
      () => sql`${text()} || ${text()}`,
      () => sql`${random.pick(['lower', 'upper', 'trim'])}(${text()})`,
      () => sql`substring(${text()}, ${random.pick(['1', '2', '17', 'id % 4 + 1'])})`,
      () => sql`substring(${text()}, ${random.between(1, 3)}, ${random.pick(['0', '1', '20', 'id % 3'])})`,
      () => sql`CAST(${random.chance(0.1) ? 'u64' : this.of(random.pick(['integer', 'date']), depth)} AS VARCHAR)`,
      () => sql`tags[${this.#small()}]`,
      () => sql`points[${this.#small()}].name`,
      () => sql`labels[${this.#small()}]`,
    ]
  }

  protected date(depth: number): Forms {
    const random = this.#random
    const date = (): Sql => this.of('date', depth)
    const forms: Forms = [
      () => sql`${date()} ${random.pick(['+', '-'])} INTERVAL ${random.between(0, 40)} DAY`,
      () => sql`${date()} + ${typed(this.#small(), 'INTEGER')}`,
      () => sql`date_trunc('${random.pick(PARTS)}', ${date()})`,
      () => sql`CAST(${random.chance(0.3) ? 'moment' : this.of('timestamp', depth)} AS DATE)`,
    ]
    return forms.map(form => () => typed(form(), 'DATE'))
  }

  protected timestamp(depth: number): Forms {
    const random = this.#random
    const timestamp = (): Sql => this.of('timestamp', depth)
    return [
      () => sql`${timestamp()} ${random.pick(['+', '-'])} INTERVAL ${random.between(0, 40)} DAY`,
      () => sql`INTERVAL (${this.#small()}) ${random.pick(['DAY', 'HOUR', 'MINUTE'])} + ${timestamp()}`,
      () => sql`date_trunc('${random.pick(PARTS)}', ${timestamp()})`,
      () => sql`CAST(${random.pick([sql`moment`, timestamp(), this.of('date', depth)])} AS TIMESTAMP)`,
    ]
  }

  protected binary(): Forms {
    return [() => sql`points[${this.#small()}].code`, () => this.column('binary')]
  }

  protected boolean(depth: number): Forms {
    const random = this.#random
    const [test, text] = [(): Sql => this.of('boolean', depth), (): Sql => this.of('text', depth)]
    const alike = (count: number): Sql[] => this.#alike(random.pick(TYPES), depth, count)
    const not = (): string => random.pick(['', 'NOT '])
    const comparison = (): Sql => joined(alike(2), ` ${random.pick(COMPARISONS)} `)
    const nested = ['ints', 'scores', 'box', 'box."at"', 'box.ints', 'points[1]', 'grid[2]', 'points[1].x']
    return [
      comparison,
      comparison,
      () => sql`u64 ${random.pick(COMPARISONS)} ${this.of('integer', depth)}`,
      () => joined(alike(2), ` IS ${not()}DISTINCT FROM `),
      () => {
        const [value, low, high] = alike(3)
        return sql`${value} ${not()}BETWEEN ${low} AND ${high}`
      },
      () => {
        const [value, ...items] = alike(random.between(2, 4))
        return sql`${value} ${not()}IN (${joined(items)}${random.pick(['', '', ', NULL'])})`
      },
      () => sql`${random.chance(0.4) ? random.pick(nested) : alike(1)[0]} IS ${not()}NULL`,
      () => sql`${test()} IS ${not()}${random.pick(['TRUE', 'FALSE'])}`,
      () => joined(times(random.between(2, 3), test), random.pick([' AND ', ' OR '])),
      () => joined([test(), random.chance(0.2) ? sql`NULL` : test()], random.pick([' AND ', ' OR '])),
      () => sql`NOT ${test()}`,
      () =>
        sql`${text()} ${not()}${random.pick(['LIKE', 'ILIKE'])} '${random.pick(PATTERNS)}'${random.pick(['', " ESCAPE '!'"])}`,
      () => sql`${text()} ${random.pick(['LIKE', 'ILIKE'])} ${text()}`,
      () => sql`${random.pick(['starts_with', 'contains'])}(${text()}, ${text()})`,
      () => sql`regexp_matches(${text()}, '${random.pick(REGEXPS)}')`,
      () => sql`list_contains(tags, ${text()})`,
      () => sql`list_contains(${random.pick(['ints', 'box.ints', 'grid[1]'])}, ${this.of('integer', depth)})`,
    ]
  }
}
