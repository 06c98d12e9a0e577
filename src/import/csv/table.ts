// Delimited files as one table, whose columns match by name.

import { SchemaIncompatibleError } from '../../base/errors.js'
import { FileSchema } from '../../schema/file-schema.js'
import { type ImportOptions, setting, type TextInput } from '../options.js'
import { Splitter } from '../splitter.js'
import type { TextSurvey } from '../table.js'
import { checkTypedPaths, elementOf } from '../values/column-type.js'
import { decider } from '../values/decide.js'
import { Survey } from '../values/survey.js'
import { Surveyor } from '../values/surveyor.js'
import { type CsvFile, openCsv, splitsOf } from './file.js'
import { firstCellAt } from './records.js'

function checkHeader(file: CsvFile, reference: CsvFile): void {
  const referenceName = reference.window.file
  const [own, expected] = [file, reference].map(({ names, rules }) => new Set(names.slice(0, rules.namedCount)))
  const extra = [...own].find(column => !reference.names.includes(column))
  const column = extra ?? [...expected].find(column => !file.names.includes(column))
  if (column === undefined) return
  const reason = `${extra ? `${referenceName} lacks it` : `only ${referenceName} has it`}; ${setting(file.window.options, 'mergeSchema', true)} fills in nulls`
  throw new SchemaIncompatibleError(reason, { file: file.window.file, line: file.headerLine, column })
}

async function surveyRows(file: CsvFile, columns: readonly Survey[], surveyor: Surveyor, options: ImportOptions) {
  const { window, rules } = file
  const { splitter } = window
  const cursor = { file: window.file, line: 0, delimiter: rules.dialect.delimiter }
  for await (const { cells: limit } of splitsOf(file, options)) {
    for (const [position, survey] of columns.entries()) {
      if (survey.isText && survey.count > 0) continue
      surveyor.survey(survey, firstCellAt(splitter, position), limit, cell => {
        cursor.line = window.lineOf(splitter.lineOf(cell))
        return survey.addCell(splitter.textOf(cell), cursor)
      })
    }
  }
  surveyor.endFile()
}

async function surveyFiles(inputs: readonly TextInput[], options: ImportOptions): Promise<[Survey[], CsvFile[]]> {
  const splitter = await Splitter.acquire(options.nulls)
  const surveyor = new Surveyor(splitter)
  const surveys = new Map<string, Survey>()
  const named = new Set<string>()
  const files: CsvFile[] = []
  for (const input of inputs) {
    const file = await openCsv(splitter, input, options)
    if (files.length > 0 && options.mergeSchema === false) checkHeader(file, files[0])
    files.push(file)
    const columns = file.names.map((name, position) => {
      if (position < file.rules.namedCount) named.add(name)
      if (!surveys.has(name)) surveys.set(name, new Survey([name], options))
      return surveys.get(name) as Survey
    })
    await surveyRows(file, columns, surveyor, options)
  }
  splitter.release()
  return [[...surveys.values()].filter(({ path, count }) => named.has(path[0]) || count > 0), files]
}

export async function surveyCsv(inputs: readonly TextInput[], options: ImportOptions): Promise<TextSurvey> {
  const [surveys, files] = await surveyFiles(inputs, options)
  checkTypedPaths(options.types, surveys, setting(options, 'types'))
  const decide = decider(surveys, options)
  const columns = surveys.map(survey => ({ name: survey.path[0], label: survey.path[0], decision: decide(survey) }))
  const schema = FileSchema.builder('schema')
  for (const { name, decision } of columns) schema.add(elementOf(name, decision.type))
  // In a single column, a line of spaces is a value if the column is text, and otherwise a blank line.
  const skipsSpaces = columns.length === 1 && columns[0].decision.type.kind !== 'string' && !options.keepBlankRows
  const planned = files.map(({ window: { surveyed }, names, rules, spaceRows }) => ({
    ...surveyed,
    pieces: surveyed.pieces.map((piece, i) => (skipsSpaces ? { ...piece, rows: piece.rows - spaceRows[i] } : piece)),
    csv: { names, rules: { ...rules, skipsSpaces } },
  }))
  return { schema: schema.build(), columns, inputs: planned }
}
