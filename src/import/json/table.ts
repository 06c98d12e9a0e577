// JSON inputs as one table, with a column for every key that any record has.

import { InvalidArgumentError } from '../../base/errors.js'
import { FileSchema, type GroupBuilder } from '../../schema/file-schema.js'
import { type ImportOptions, readingAs, setting, type TextInput } from '../options.js'
import { Splitter } from '../splitter.js'
import type { TextSurvey } from '../table.js'
import { type SurveyedInput, TextWindow } from '../text-window.js'
import { type ColumnType, checkTypedPaths, elementOf, labelOf } from '../values/column-type.js'
import { type Decision, decider } from '../values/decide.js'
import type { Survey } from '../values/survey.js'
import { Surveyor } from '../values/surveyor.js'
import type { ColumnPlan } from '../vectors.js'
import { checkSplit, JsonColumn, splitObjects } from './objects.js'
import { InputSurvey, Shape } from './shape.js'

/** A first line that has a delimiter, and starts as no object, array, comment or markup does. */
const DELIMITED = /^\s*(?![\s{[/<])[^{\r\n]*[,;|\t]/

/** Whatever an input's extension says, its objects may follow each other or be in arrays. */
async function surveyInputs(
  root: Shape,
  inputs: readonly TextInput[],
  options: ImportOptions,
): Promise<SurveyedInput[]> {
  const splitter = await Splitter.acquire(options.nulls)
  const surveyor = new Surveyor(splitter)
  const surveyed: SurveyedInput[] = []
  for (const input of inputs) {
    const window = await TextWindow.open(splitter, input, options)
    if (DELIMITED.test(window.head))
      throw new InvalidArgumentError(`it looks like CSV, not JSON: ${readingAs(options, 'csv')}`, { file: input.name })
    for (const survey = new InputSurvey(window, surveyor); ; await window.extend(surveyor.columnCount)) {
      const split = splitObjects(splitter, window)
      root.add(new JsonColumn(splitter), split.cells, survey)
      if (survey.fault) throw survey.fault.error
      checkSplit(splitter, split, window.file, window.line)
      window.take(split)
      if (window.isLast) break
    }
    surveyed.push(window.surveyed)
  }
  splitter.release()
  return surveyed
}

interface Planner {
  readonly options: ImportOptions
  decide(survey: Survey): Decision
}

function leafOf({ opaque, fields, path, scalars }: Shape, { options, decide }: Planner): Decision {
  if (!opaque && !fields) return decide(scalars)
  const json: ColumnType = { kind: 'json' }
  // Parquet has no struct without fields.
  if (!opaque) return { type: json }
  if (!opaque.reason) return { type: scalars.given ?? json }
  const { file, line } = opaque.place
  options.onNote?.(`${opaque.reason}, so the column is JSON text`, { file, line, column: labelOf(path) })
  return { type: json }
}

const planFields = (fields: ReadonlyMap<string, Shape>, group: GroupBuilder, planner: Planner): ColumnPlan[] =>
  Array.from(fields, ([name, field]) => plan(name, field, group, planner))

/** Adds a field to the schema, and gives the way to its vectors. */
function plan(name: string, shape: Shape, group: GroupBuilder, planner: Planner): ColumnPlan {
  const { fields, element } = shape
  let planned!: ColumnPlan
  if (fields?.size)
    group.struct(name, 'OPTIONAL', inner => (planned = { name, fields: planFields(fields, inner, planner) }))
  else if (element)
    group.list(name, 'OPTIONAL', inner => (planned = { name, element: plan('element', element, inner, planner) }))
  else {
    planned = { name, label: labelOf(shape.path), decision: leafOf(shape, planner) }
    group.add(elementOf(name, planned.decision.type))
  }
  return planned
}

export async function surveyJson(inputs: readonly TextInput[], options: ImportOptions): Promise<TextSurvey> {
  const root = new Shape([], options)
  const surveyed = await surveyInputs(root, inputs, options)
  if (!root.fields?.size)
    throw new InvalidArgumentError('it is empty: no row has a key to make a column of', { file: inputs[0].name })
  const shapes = root.all
  checkTypedPaths(options.types, shapes.slice(1), setting(options, 'types'))
  const surveys = shapes.filter(shape => !shape.opaque).map(shape => shape.scalars)
  const schema = FileSchema.builder('schema')
  const columns = planFields(root.fields, schema, { options, decide: decider(surveys, options) })
  return { schema: schema.build(), columns, inputs: surveyed }
}
