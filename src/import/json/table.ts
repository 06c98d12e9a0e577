// JSON inputs as one table, with a column for every key that any record has.

import { InvalidArgumentError, locate, SourceError } from '../../base/errors.js'
import { FileSchema, type GroupBuilder } from '../../schema/file-schema.js'
import type { PlainObject } from '../../vector/objects.js'
import { type ImportOptions, quietly, type TextInput, type TextTable } from '../options.js'
import { TextWindow } from '../text-window.js'
import { type ColumnType, checkTypedPaths, elementOf, labelOf } from '../values/column-type.js'
import { type Decision, decider } from '../values/decide.js'
import { misfit, readerOf } from '../values/readers.js'
import type { Survey } from '../values/survey.js'
import { CLOSE_LIST, COMMA, END, JsonParser, NEEDS_MORE, OPEN_LIST, OPEN_OBJECT } from './parser.js'
import { RowPattern } from './row-pattern.js'
import { Shape } from './shape.js'
import { JsonNumber, JsonObject, type JsonValue, jsonText } from './value.js'

/** The objects of an input, a few at a time. Whatever its extension says, they may follow each other or be in arrays. */
export async function* recordsOf(input: TextInput, options: ImportOptions): AsyncGenerator<JsonObject[]> {
  const window = new TextWindow(input, options)
  const pattern = new RowPattern()
  let isInArray = false

  function parseInto(records: JsonObject[], parser: JsonParser): void {
    for (let code = parser.peek(); code !== END; code = parser.peek()) {
      if (code === OPEN_OBJECT) records.push(pattern.read(parser, window.text))
      else if (code === COMMA) parser.at++
      else if (code === (isInArray ? CLOSE_LIST : OPEN_LIST)) {
        isInArray = !isInArray
        parser.at++
      } else throw parser.unexpected('an object for each row')
      window.position = parser.at
      window.line = parser.line
    }
    if (isInArray) throw parser.unexpected('the ] that closes the array')
  }

  while (!window.isLast) {
    await window.extend()
    const records: JsonObject[] = []
    try {
      parseInto(records, new JsonParser(window))
    } catch (error) {
      if (error !== NEEDS_MORE) throw error
    }
    if (records.length > 0) yield records
  }
}

type Convert = (value: JsonValue) => unknown

interface Member {
  readonly name: string
  readonly convert: Convert
}

interface Planner {
  readonly options: ImportOptions
  decide(survey: Survey): Decision
}

const changed = (): SourceError => new SourceError('it changed while it was read')

function scalars(decision: Decision, column: string): Convert {
  const { type } = decision
  if (type.kind === 'json') return jsonText
  const readString = readerOf(decision)
  const readLiteral = readerOf({ ...decision, decimalMark: '.' })
  return value => {
    try {
      if (typeof value === 'string') return readString(value)
      if (value instanceof JsonNumber) return readLiteral(value.text)
      if (typeof value === 'boolean' && type.kind === 'boolean') return value
      if (typeof value === 'boolean' || type.kind === 'string') return readLiteral(jsonText(value))
      throw misfit(Array.isArray(value) ? 'an array' : 'an object', type)
    } catch (error) {
      throw locate(error, { column })
    }
  }
}

function objects(fields: ReadonlyMap<string, Shape>, group: GroupBuilder, planner: Planner): Convert {
  const members = new Map(
    [...fields].map(([name, field]) => [name, { name, convert: plan(name, field, group, planner) }]),
  )
  // Every key is the copy's own, so that `__proto__` and `constructor` are keys like any other.
  const blank: PlainObject = Object.fromEntries([...fields.keys()].map(name => [name, null]))
  let lastKeys: readonly string[] = []
  const lastMembers: Member[] = []
  return value => {
    if (!(value instanceof JsonObject)) throw changed()
    const object = { ...blank }
    for (let i = 0; i < value.keys.length; i++) {
      const member = value.keys === lastKeys ? lastMembers[i] : members.get(value.keys[i])
      if (!member) throw changed()
      lastMembers[i] = member
      // A name that has been a key before is much quicker than an equal string.
      object[member.name] = member.convert(value.values[i])
    }
    lastKeys = value.keys
    return object
  }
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

/** Adds a field to the schema, and gives the way to its values. */
function plan(name: string, shape: Shape, group: GroupBuilder, planner: Planner): Convert {
  const { fields, element } = shape
  let convert: Convert
  if (fields?.size) group.struct(name, 'OPTIONAL', inner => (convert = objects(fields, inner, planner)))
  else if (element) {
    group.list(name, 'OPTIONAL', inner => {
      const convertItem = plan('element', element, inner, planner)
      convert = value => {
        if (!Array.isArray(value)) throw changed()
        return value.map(convertItem)
      }
    })
  } else {
    const decision = leafOf(shape, planner)
    group.add(elementOf(name, decision.type))
    convert = scalars(decision, labelOf(shape.path))
  }
  const { nulls } = planner.options
  return value => (value === null || nulls?.includes(value as string) ? null : convert(value))
}

export async function jsonTable(inputs: readonly TextInput[], options: ImportOptions): Promise<TextTable> {
  const root = new Shape([], options)
  for (const input of inputs) {
    const cursor = { file: input.name, line: 1 }
    for await (const records of recordsOf(input, options)) for (const record of records) root.add(record, cursor)
  }
  if (!root.fields?.size)
    throw new InvalidArgumentError('it is empty: no row has a key to make a column of', { file: inputs[0].name })
  const shapes = root.all
  checkTypedPaths(options.types, shapes.slice(1))
  const surveys = shapes.filter(shape => !shape.opaque).map(shape => shape.scalars)
  const schema = FileSchema.builder('schema')
  const convert = objects(root.fields, schema, { options, decide: decider(surveys, options) })

  async function* rows(): AsyncGenerator<PlainObject[]> {
    for (const input of inputs) {
      for await (const records of recordsOf(input, quietly(options))) {
        yield records.map(record => {
          try {
            return convert(record) as PlainObject
          } catch (error) {
            throw locate(error, { file: input.name, line: record.line })
          }
        })
      }
    }
  }

  return { schema: schema.build(), rows }
}
