// A task or a partial has been through a queue or a file, so nothing of its shape is taken for granted.

import {
  aBoolean,
  integerFrom,
  invalidArgument,
  isObject,
  type OptionCheck,
  oneOf,
  optionsOf,
} from '../base/arguments.js'
import { InvalidArgumentError, UnsupportedError } from '../base/errors.js'
import { checkLimits } from '../base/limits.js'
import { AGGREGATE_FUNCTIONS } from '../scan/aggregate/functions.js'
import type { StoredGroups, StoredMeasure } from '../scan/aggregate/state.js'
import { checkPushdown } from '../scan/pushdown.js'
import {
  type FileStamp,
  FORMAT_VERSION,
  type IcebergPart,
  type StoredAggregate,
  type StoredOptions,
  type StoredPartial,
  type StoredTask,
} from '../scan/stored/format.js'
import { checkValueOptions } from '../vector/value-options.js'

const ofType =
  (expected: string, fits: (value: unknown) => boolean): OptionCheck =>
  (name, value) => {
    if (!fits(value)) throw invalidArgument(name, expected, value)
  }

const aText = ofType('text', value => typeof value === 'string')
const anId = ofType("a task's id", value => typeof value === 'string' && /^\d{1,15}-/.test(value))
const anInteger = ofType('a whole number', Number.isSafeInteger)
const anObject = ofType('an object', isObject)
const anArray = ofType('an array', Array.isArray)
const aCount = integerFrom(0)

const listOf =
  (check: OptionCheck): OptionCheck =>
  (name, items) => {
    anArray(name, items)
    for (const [i, item] of (items as unknown[]).entries()) check(`${name}[${i}]`, item)
  }

const nullOr =
  (check: OptionCheck): OptionCheck =>
  (name, value) =>
    value === null || check(name, value)

/** A member that is not known is refused, since it may change what the rows are. */
function objectOf<T>(
  required: readonly (keyof T & string)[],
  checks: Record<keyof T & string, OptionCheck>,
): OptionCheck {
  const checkMembers = optionsOf<Record<string, unknown>>(checks)
  return (name, value) => {
    checkMembers(name, value)
    const missing = required.find(key => (value as T)[key] === undefined)
    if (missing) throw new InvalidArgumentError(`${name} lacks ${missing}`)
  }
}

/** For an object whose values are checked where they are used. */
const withOnly = (...members: string[]): OptionCheck =>
  optionsOf(Object.fromEntries(members.map(member => [member, () => {}])))

const aPath = listOf(aText)

const aSchemaElement = withOnly(
  'name',
  'type',
  'typeLength',
  'repetitionType',
  'numChildren',
  'convertedType',
  'scale',
  'precision',
  'fieldId',
  'logicalType',
  'unknownAnnotation',
  'arrow',
)

const aCondition = withOnly('op', 'column', 'value', 'values', 'low', 'high', 'box', 'text', 'operand', 'operands')

/** Does not recurse, since the depth has not been checked yet. */
const aPredicate: OptionCheck = (name, root) => {
  const conditions = [root]
  for (const condition of conditions) {
    aCondition(name, condition)
    const { operand, operands } = condition as Record<string, unknown>
    if (operand !== undefined) conditions.push(operand)
    if (Array.isArray(operands)) for (const member of operands) conditions.push(member)
  }
}

const anAggregate = objectOf<StoredAggregate>(['measures'], {
  measures: listOf(
    objectOf<StoredAggregate['measures'][number]>(['name', 'fn'], {
      name: aText,
      fn: oneOf(...AGGREGATE_FUNCTIONS),
      column: aPath,
    }),
  ),
  groupBy: listOf(aPath),
})

const aDeleteFile = objectOf<Record<string, unknown>>(['kind', 'location', 'size'], {
  kind: oneOf('positions', 'vector', 'equality'),
  location: aText,
  size: anInteger,
  offset: anInteger,
  length: anInteger,
  fieldIds: listOf(anInteger),
})

/** These have an item for each group, of which there may be millions. */
const someCounts = ofType(
  'an array of counts',
  value => Array.isArray(value) && value.every(count => Number.isSafeInteger(count) && count >= 0),
)
const someKeys = ofType(
  'an array of texts',
  value => Array.isArray(value) && value.every(key => key === null || typeof key === 'string'),
)

const someGroups = objectOf<StoredGroups>(['groupCount', 'keys', 'states'], {
  groupCount: aCount,
  keys: listOf(someKeys),
  states: listOf(nullOr(objectOf<StoredMeasure>(['counts'], { counts: someCounts, totals: someKeys }))),
})

const aTask = objectOf<StoredTask>(['id', 'rowGroups', 'schema', 'options'], {
  version: aCount,
  id: anId,
  bytes: aCount,
  file: objectOf<FileStamp>(['location', 'size', 'footerCrc32'], {
    location: aText,
    size: aCount,
    footerCrc32: aCount,
    mtimeMs: anInteger,
    etag: aText,
    lastModified: aText,
  }),
  rowGroups: listOf(aCount),
  schema: listOf(aSchemaElement),
  constants: listOf(anArray),
  rowNumberColumn: aText,
  iceberg: objectOf<IcebergPart>(['partition', 'filledStructs', 'defaults', 'deletes'], {
    origin: aText,
    nameMapping: aText,
    partition: anObject,
    filledStructs: listOf(anInteger),
    defaults: anObject,
    deletes: listOf(aDeleteFile),
    path: aText,
  }),
  select: listOf(aPath),
  where: listOf(aPredicate),
  offset: aCount,
  limit: aCount,
  aggregate: anAggregate,
  answered: someGroups,
  follows: anId,
  isLast: aBoolean,
  options: optionsOf<StoredOptions>({
    values: checkValueOptions,
    limits: checkLimits,
    pushdown: checkPushdown,
    verifyChecksums: aBoolean,
    batchSize: integerFrom(1),
  }),
})

const aPartial = objectOf<StoredPartial>(['id', 'schema', 'aggregate', 'groups'], {
  version: aCount,
  id: anId,
  schema: listOf(aSchemaElement),
  aggregate: anAggregate,
  values: checkValueOptions,
  follows: anId,
  isLast: aBoolean,
  groups: someGroups,
})

function checkVersion(name: string, expected: string, value: unknown): void {
  if (!isObject(value) || !Number.isInteger(value.version)) throw invalidArgument(name, expected, value)
  if (value.version === FORMAT_VERSION) return
  const known = `this release of Marquet reads version ${FORMAT_VERSION}`
  throw new UnsupportedError(`${name} is in version ${value.version} of the format, but ${known}`)
}

function checkFigures(name: string, { groupCount, keys, states }: StoredGroups, aggregate?: StoredAggregate): void {
  const lists = [...keys, ...states.flatMap(state => (state ? [state.counts, state.totals ?? state.counts] : []))]
  const isWhole = keys.length === (aggregate?.groupBy?.length ?? 0) && states.length === aggregate?.measures.length
  if (!isWhole || lists.some(({ length }) => length !== groupCount))
    throw new InvalidArgumentError(`${name} does not have each figure for each group`)
}

export function checkTask(given: unknown): StoredTask {
  checkVersion('task', 'an object that plan() gave, parsed if it was sent as text', given)
  aTask('task', given)
  const task = given as StoredTask
  if (!task.file && task.rowGroups.length > 0) throw new InvalidArgumentError('task lacks file')
  if (task.answered && task.file) throw new InvalidArgumentError('task has both file and answered')
  if (task.answered) checkFigures('task.answered', task.answered, task.aggregate)
  return task
}

export function checkPartial(given: unknown): StoredPartial {
  checkVersion('partial', 'an object that partial() gave, parsed if it was sent as text', given)
  aPartial('partial', given)
  const partial = given as StoredPartial
  checkFigures(`the partial of task ${partial.id}`, partial.groups, partial.aggregate)
  return partial
}
