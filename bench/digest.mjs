// An answer that every contender can give, whatever its value types: for each column, the count and weight of its values.
// A number weighs its value, a date or timestamp its milliseconds, text its length, and a nested value the sum of its parts.

const TOLERANCE = 1e-9

const DECIMAL = /^-?\d+\.\d+$/
const DATE = /^\d{4}-\d\d-\d\d$/

function weigh(value) {
  if (value === null || value === undefined) return 0
  if (typeof value === 'string')
    return DECIMAL.test(value) ? Number(value) : DATE.test(value) ? Date.parse(value) : value.length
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
      weight += weigh(value)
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

/** The same weight in DuckDB's SQL, of an expression of one of its types. */
export function sqlWeight(value, type, depth = 0) {
  const name = `${type}`
  const weightOfEach = (list, type) =>
    `coalesce(list_sum([${sqlWeight(`x${depth}`, type, depth + 1)} FOR x${depth} IN ${list}]), 0)`
  if (name.endsWith('[]')) return weightOfEach(value, type.valueType)
  if (name.startsWith('MAP')) return weightOfEach(`map_values(${value})`, type.valueType)
  if (name.startsWith('STRUCT')) {
    const weightOfField = (field, i) => sqlWeight(`struct_extract(${value}, '${field}')`, type.entryTypes[i], depth)
    return type.entryNames.map((field, i) => `coalesce(${weightOfField(field, i)}, 0)`).join(' + ')
  }
  if (name === 'VARCHAR') return `length(${value})`
  return /^(TIMESTAMP|DATE)/.test(name) ? `epoch_ms(${value})` : `${value}::DOUBLE`
}

/** Whether two answers agree, but for the rounding of sums taken in another order. */
export function sameAnswer(a, b) {
  if (typeof a === 'number' && typeof b === 'number') return Math.abs(a - b) <= TOLERANCE * Math.abs(b)
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b
  const keys = Object.keys(a)
  return keys.length === Object.keys(b).length && keys.every(key => sameAnswer(a[key], b[key]))
}
