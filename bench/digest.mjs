// An answer that every contender can give, whatever its value types: for each column, the count and weight of its values.
// A number weighs its value, a timestamp its milliseconds, text its length, and a nested value the sum of its parts.

const TOLERANCE = 1e-9

function weigh(value, isDecimal) {
  if (value === null || value === undefined) return 0
  if (typeof value === 'string') return isDecimal ? Number(value) : value.length
  if (typeof value !== 'object' || 'toJSON' in value) return Number(value)
  // Polars gives a map as a list of its entries.
  if ('key' in value && 'value' in value) return weigh(value.value)
  let weight = 0
  for (const part of value instanceof Map ? value.values() : Object.values(value)) weight += weigh(part)
  return weight
}

export class Digest {
  columns = {}

  add(name, values) {
    this.columns[name] ??= { count: 0, weight: 0 }
    const column = this.columns[name]
    let weight = 0
    for (const value of values) {
      if (value !== null && value !== undefined) column.count++
      weight += weigh(value, name === 'total_amount')
    }
    column.weight += weight
  }

  addTable(arrow) {
    for (const name of arrow.names) this.add(name, arrow.getChild(name))
  }

  addRows(rows) {
    for (const name of Object.keys(rows[0] ?? {}))
      this.add(
        name,
        rows.map(row => row[name]),
      )
  }
}

const fieldOf = name => `struct_extract(x, '${name}')`
const textLengths = list => `coalesce(list_sum([length(x) FOR x IN ${list}]), 0)`

/** The same weights in SQL, for the columns that are not plain numbers or text. */
export const SQL_WEIGHTS = {
  pickup_at: 'epoch_ms(pickup_at)',
  dropoff_at: 'epoch_ms(dropoff_at)',
  point: 'point.x + point.y',
  names: `length(names.main) + ${textLengths('map_values(names.local)')}`,
  categories: textLengths('categories'),
  websites: textLengths('websites'),
  sources: `list_sum([length(${fieldOf('dataset')}) + length(${fieldOf('record_id')}) + ${fieldOf('confidence')} FOR x IN sources])`,
}

/** Whether two answers agree, but for the rounding of sums taken in another order. */
export function sameAnswer(a, b) {
  if (typeof a === 'number' && typeof b === 'number') return Math.abs(a - b) <= TOLERANCE * Math.abs(b)
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b
  const keys = Object.keys(a)
  return keys.length === Object.keys(b).length && keys.every(key => sameAnswer(a[key], b[key]))
}
