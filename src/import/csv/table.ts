// Delimited files as one table, whose columns match by name.

import { locate, SchemaIncompatibleError } from '../../base/errors.js'
import { FileSchema } from '../../schema/file-schema.js'
import { objectBuilder, type PlainObject } from '../../vector/objects.js'
import { type ImportOptions, quietly, type TextInput, type TextTable } from '../options.js'
import { checkTypedPaths, elementOf } from '../values/column-type.js'
import { decider } from '../values/decide.js'
import { type ReadValue, readerOf } from '../values/readers.js'
import { Survey } from '../values/survey.js'
import { type CsvFile, openCsv } from './file.js'
import { type Cell, type CsvRecord, isBlank } from './records.js'

function nullTest({ nulls = [] }: ImportOptions): (cell: Cell | undefined) => cell is null | undefined {
  return (cell): cell is null | undefined =>
    cell === null || cell === undefined || (nulls.length > 0 && nulls.includes(cell.trim()))
}

function checkHeader(file: CsvFile, name: string, reference: CsvFile, referenceName: string): void {
  const [own, expected] = [file, reference].map(({ names, namedCount }) => new Set(names.slice(0, namedCount)))
  const extra = [...own].find(column => !reference.names.includes(column))
  const column = extra ?? [...expected].find(column => !file.names.includes(column))
  if (column === undefined) return
  const reason = `${extra ? `${referenceName} lacks it` : `only ${referenceName} has it`}; --merge-schema fills in nulls`
  throw new SchemaIncompatibleError(reason, { file: name, line: file.headerLine, column })
}

async function surveyFiles(inputs: readonly TextInput[], options: ImportOptions): Promise<Survey[]> {
  const isNull = nullTest(options)
  const surveys = new Map<string, Survey>()
  const named = new Set<string>()
  let reference: CsvFile | undefined
  for (const input of inputs) {
    const file = await openCsv(input, options)
    reference ??= file
    if (file !== reference && !options.mergeSchema) checkHeader(file, input.name, reference, inputs[0].name)
    const columns = file.names.map((name, position) => {
      if (position < file.namedCount) named.add(name)
      if (!surveys.has(name)) surveys.set(name, new Survey([name], options))
      return surveys.get(name) as Survey
    })
    const cursor = { file: input.name, line: 0, delimiter: file.delimiter }
    for await (const rows of file.rows) {
      for (const { line, cells } of rows) {
        cursor.line = line
        for (let i = 0; i < columns.length; i++) {
          const cell = cells[i]
          if (!isNull(cell)) columns[i].addCell(cell, cursor)
        }
      }
    }
  }
  return [...surveys].filter(([name, survey]) => named.has(name) || survey.count > 0).map(([, survey]) => survey)
}

export async function csvTable(inputs: readonly TextInput[], options: ImportOptions): Promise<TextTable> {
  const surveys = await surveyFiles(inputs, options)
  const names = surveys.map(({ path }) => path[0])
  checkTypedPaths(options.types, surveys)
  const decisions = surveys.map(decider(surveys, options))
  const schema = FileSchema.builder('schema')
  for (const [i, { type }] of decisions.entries()) schema.add(elementOf(names[i], type))
  const readers = decisions.map(readerOf)
  const build = objectBuilder(names)
  const isNull = nullTest(options)
  // In a single column, a line of spaces is a value if the column is text, and otherwise a blank line.
  const skipsSpaces = names.length === 1 && decisions[0].type.kind !== 'string' && !options.keepBlankRows

  function valuesOf(rows: readonly CsvRecord[], position: number, read: ReadValue, file: string, column: string) {
    return rows.map(({ line, cells }): unknown => {
      const cell = position < 0 ? null : cells[position]
      try {
        return isNull(cell) ? null : read(cell)
      } catch (error) {
        throw locate(error, { file, line, column })
      }
    })
  }

  async function* rows(): AsyncGenerator<PlainObject[]> {
    for (const input of inputs) {
      const file = await openCsv(input, quietly(options))
      const positions = new Map(file.names.map((name, position) => [name, position]))
      for await (const records of file.rows) {
        const some = skipsSpaces ? records.filter(({ cells: [cell] }) => !cell || !isBlank(cell)) : records
        const columns = names.map((name, i) => valuesOf(some, positions.get(name) ?? -1, readers[i], input.name, name))
        yield build(columns, some.length)
      }
    }
  }

  return { schema: schema.build(), rows }
}
