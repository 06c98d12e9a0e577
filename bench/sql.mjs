// A workload's query as SQL. An aggregate is its function and perhaps a column; its result is named by its position.

export const resultName = position => `result${position}`

export const callOf = ([name, column = '*']) => `${name}(${column})`

export function selectOf({ columns = ['*'], aggregates, groupBy = [], where }, from) {
  const keys = groupBy.map(key => `${key} AS "${key}"`)
  const outputs = aggregates
    ? [...keys, ...aggregates.map((call, i) => `${callOf(call)} AS ${resultName(i)}`)]
    : columns
  return `SELECT ${outputs} ${from}${where ? ` WHERE ${where}` : ''}${groupBy.length > 0 ? ` GROUP BY ${groupBy}` : ''}`
}
