// Checks a task or a partial. It has been through a queue or a file, so nothing of its shape is taken for granted.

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
import type { StoredGroups, StoredMeasure } from '../scan/aggregate/state.js'
import { checkPushdown } from '../scan/pushdown.js'
import {
  DELTA_VERSION,
  type DeltaPart,
  type FileStamp,
  type IcebergPart,
  LATEST_VERSION,
  type StoredAggregate,
  type StoredOptions,
  type StoredPartial,
  type StoredTask,
  type StoredVector,
  selectsComputed,
  stagesOf,
} from '../scan/stored/format.js'
import { checkValueOptions } from '../vector/value-options.js'
import { aSchemaElement, checkStages, QUERY_CHECKS } from './check-query.js'
import { aCount, anArray, anInteger, anObject, aText, isText, listOf, nullOr, objectOf, ofType } from './json-shapes.js'

const anId = ofType("a task's id", value => typeof value === 'string' && /^\d{1,15}-/.test(value))

const aDeleteFile = objectOf<Record<string, unknown>>(['kind', 'location', 'size'], {
  kind: oneOf('positions', 'vector', 'equality'),
  location: aText,
  size: anInteger,
  offset: anInteger,
  length: anInteger,
  fieldIds: listOf(anInteger),
})

const aPair = (isValue: (value: unknown) => boolean): OptionCheck =>
  ofType(
    'a name and its value',
    pair => Array.isArray(pair) && pair.length === 2 && isText(pair[0]) && isValue(pair[1]),
  )

const VECTOR_CHECKS = { size: aCount, cardinality: aCount }
const anInlineVector = objectOf<Record<string, unknown>>(['size', 'cardinality'], { ...VECTOR_CHECKS, inline: aText })
const aVectorFile = objectOf<Record<string, unknown>>(['size', 'cardinality', 'location', 'offset'], {
  ...VECTOR_CHECKS,
  location: aText,
  offset: aCount,
})

const aDeltaPart = objectOf<DeltaPart>(['columnMapping', 'partition'], {
  origin: aText,
  columnMapping: oneOf('none', 'name', 'id'),
  physicalNames: listOf(aPair(isText)),
  partition: listOf(aPair(value => value === null || isText(value))),
  vector: (name, vector) => (isObject(vector) && isText(vector.inline) ? anInlineVector : aVectorFile)(name, vector),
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

/** Its children are checked as they are read, by the columns that they must fit. */
export const aVector: OptionCheck = objectOf<StoredVector>(['length'], {
  length: aCount,
  validity: aText,
  offsets: aText,
  values: aText,
  children: anArray,
})

const aTask = objectOf<StoredTask>(['id', 'rowGroups', 'schema', 'options'], {
  ...QUERY_CHECKS,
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
  rowSchema: listOf(aSchemaElement),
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
  delta: aDeltaPart,
  offset: aCount,
  limit: aCount,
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

const aPartial = objectOf<StoredPartial>(['id', 'schema'], {
  ...QUERY_CHECKS,
  version: aCount,
  id: anId,
  values: checkValueOptions,
  limits: checkLimits,
  follows: anId,
  isLast: aBoolean,
  groups: someGroups,
  rows: listOf(anArray),
})

function checkVersion(name: string, expected: string, value: unknown): void {
  if (!isObject(value) || !Number.isInteger(value.version)) throw invalidArgument(name, expected, value)
  const version = value.version as number
  if (version >= 1 && version <= LATEST_VERSION) return
  const known = `this release of Marquet reads versions 1 to ${LATEST_VERSION}`
  throw new UnsupportedError(`${name} is in version ${version} of the format, but ${known}`)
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
  const blocking = checkStages('task', task)
  if (!blocking && !task.rowSchema && stagesOf(task).some(selectsComputed))
    throw new InvalidArgumentError('task lacks rowSchema')
  if (task.delta && task.version < DELTA_VERSION)
    throw new InvalidArgumentError(`task asks for more than version ${task.version} of the format has`)
  if (task.delta && task.iceberg) throw new InvalidArgumentError('task has both iceberg and delta')
  if (!task.file && task.rowGroups.length > 0) throw new InvalidArgumentError('task lacks file')
  if (task.answered && task.file) throw new InvalidArgumentError('task has both file and answered')
  if (task.answered) checkFigures('task.answered', task.answered, task.aggregate)
  return task
}

export function checkPartial(given: unknown): StoredPartial {
  checkVersion('partial', 'an object that partial() gave, parsed if it was sent as text', given)
  aPartial('partial', given)
  const partial = given as StoredPartial
  const blocking = checkStages('partial', partial)
  if (!blocking) throw new InvalidArgumentError('partial lacks aggregate')
  const [needed, other] = blocking.aggregate ? (['groups', 'rows'] as const) : (['rows', 'groups'] as const)
  if (!partial[needed]) throw new InvalidArgumentError(`partial lacks ${needed}`)
  if (partial[other]) throw new InvalidArgumentError(`partial has both groups and rows`)
  if (partial.groups) checkFigures(`the partial of task ${partial.id}`, partial.groups, blocking.aggregate)
  return partial
}
