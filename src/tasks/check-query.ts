// Checks the query that a task and its partial both carry: its schema, literals, terms, predicates and stages.

import { aBoolean, isObject, type OptionCheck, oneOf, optionsOf } from '../base/arguments.js'
import { InvalidArgumentError, LimitExceededError } from '../base/errors.js'
import { MOST_LIMITS } from '../base/limits.js'
import type { Term } from '../expr/predicate.js'
import { AGGREGATE_FUNCTIONS } from '../scan/aggregate/functions.js'
import type { OrderKey } from '../scan/order-keys.js'
import type { Slice } from '../scan/query.js'
import {
  isBlocking,
  type Stage,
  type StoredAggregate,
  type StoredQuery,
  stagesOf,
  versionOf,
} from '../scan/stored/format.js'
import type { SchemaElementInit } from '../schema/schema-element.js'
import {
  aCount,
  aNonEmpty,
  anArray,
  anInteger,
  anObject,
  aText,
  isText,
  listOf,
  nullOr,
  objectOf,
  ofType,
} from './json-shapes.js'

const aPath = listOf(aText)

const aDecimal = objectOf<Record<string, unknown>>(['precision', 'scale'], {
  type: aText,
  precision: anInteger,
  scale: anInteger,
})

/** `FileSchema` checks the choices. Whether the columns are the file's is checked once that is open. */
export const aSchemaElement: OptionCheck = optionsOf<SchemaElementInit>({
  name: nullOr(aText),
  type: nullOr(aText),
  typeLength: nullOr(anInteger),
  repetitionType: nullOr(aText),
  numChildren: nullOr(anInteger),
  convertedType: nullOr(aText),
  scale: nullOr(anInteger),
  precision: nullOr(anInteger),
  fieldId: nullOr(anInteger),
  logicalType: nullOr((name, type) => (isObject(type) && type.type === 'DECIMAL' ? aDecimal : anObject)(name, type)),
  unknownAnnotation: nullOr(aText),
  arrow: nullOr(anObject),
})

/** What `toJsonSafe` puts under the key that names a literal's type. */
const TAGGED: Record<string, (value: unknown) => boolean> = {
  bigint: isText,
  float: isText,
  bytes: isText,
  date: Number.isSafeInteger,
  timestamp: parts => Array.isArray(parts) && (parts.length === 2 || (parts.length === 3 && parts[2] === false)),
}

const aLiteral = ofType('a literal', value => {
  if (!isObject(value)) return value === null || /^(string|number|boolean)$/.test(typeof value)
  const [tag, ...more] = Object.keys(value)
  if (more.length === 0) return Object.hasOwn(TAGGED, tag) && TAGGED[tag](value[tag])
  return more.length === 1 && isText(value.text) && ['number', 'date', 'timestamp'].includes(value.spelled as string)
})

const anything: OptionCheck = () => {}

const aColumnPath: OptionCheck = (name, path) => isText(path) || aNonEmpty(aPath)(name, path)

const TERMS: Record<Term['op'], OptionCheck> = {
  column: objectOf<Record<string, unknown>>(['column'], {
    op: anything,
    column: aColumnPath,
  }),
  literal: objectOf<Record<string, unknown>>(['value'], { op: anything, value: aLiteral }),
  call: objectOf<Record<string, unknown>>(['name', 'operands'], { op: anything, name: aText, operands: anArray }),
}

const anOp = oneOf(...Object.keys(TERMS))

/** Far above what a query may have. It ends the walk of an object whose parts are shared, which JSON would not be. */
const MOST_CALLS = 1_000_000

/** Checks a tree a level at a time, since its depth is not known. The binder applies the task's own limit to that. */
function aTree(checkNode: (name: string, node: Record<string, unknown>) => readonly unknown[]): OptionCheck {
  return (name, root) => {
    let [level, parents] = [[root], 0]
    for (let depth = 0; level.length > 0; depth++) {
      if (depth > MOST_LIMITS.filterDepth)
        throw new LimitExceededError(`${name} nests more than ${MOST_LIMITS.filterDepth} levels deep`)
      level = level.flatMap(node => {
        anObject(name, node)
        const children = checkNode(name, node as Record<string, unknown>)
        if (children.length > 0 && ++parents > MOST_CALLS)
          throw new LimitExceededError(`${name} has more than ${MOST_CALLS} parts`)
        return children
      })
    }
  }
}

const aTerm = aTree((name, term) => {
  anOp(`${name}.op`, term.op)
  TERMS[term.op as Term['op']](name, term)
  const { operands = [] } = term as { operands?: unknown[] }
  // The binder checks the operands of every other function, but this one is lowered first.
  if (term.name === 'not' && operands.length !== 1)
    throw new InvalidArgumentError(`${name} has a NOT of ${operands.length} operands`)
  return operands
})

const aCondition = optionsOf<Record<string, unknown>>({
  op: aText,
  column: aColumnPath,
  value: aLiteral,
  values: listOf(aLiteral),
  low: aLiteral,
  high: aLiteral,
  box: anything,
  text: nullOr(aText),
  operand: anObject,
  operands: anArray,
  term: aTerm,
})

/** The member without which each of these would be taken apart before the binder has seen it. */
const PARTS = new Map<unknown, string>([
  ['expression', 'term'],
  ['not', 'operand'],
  ['and', 'operands'],
  ['or', 'operands'],
  ['isIn', 'values'],
])

const aPredicate = aTree((name, condition) => {
  aCondition(name, condition)
  const part = PARTS.get(condition.op)
  if (part && condition[part] === undefined) throw new InvalidArgumentError(`${name} lacks ${part}`)
  const { operand, operands = [] } = condition as { operand?: unknown; operands?: unknown[] }
  return operand === undefined ? operands : [operand, ...operands]
})

const aComputedColumn = objectOf<Record<string, unknown>>(['name', 'term'], { name: aText, term: aTerm })
const aColumn: OptionCheck = (name, value) => (isObject(value) ? aComputedColumn : aPath)(name, value)

const anAggregate = objectOf<StoredAggregate>(['measures'], {
  measures: listOf(
    objectOf<StoredAggregate['measures'][number]>(['name', 'fn'], {
      name: aText,
      fn: oneOf(...AGGREGATE_FUNCTIONS),
      column: aPath,
      term: aTerm,
      where: aPredicate,
    }),
  ),
  groupBy: listOf(aColumn),
})

const STAGE_CHECKS: Record<keyof Stage, OptionCheck> = {
  select: listOf(aColumn),
  where: listOf(aPredicate),
  orderBy: aNonEmpty(
    listOf(
      objectOf<OrderKey>(['term', 'descending', 'nullsFirst'], {
        term: aTerm,
        descending: aBoolean,
        nullsFirst: aBoolean,
      }),
    ),
  ),
  slices: listOf(objectOf<Slice>(['kind', 'rows'], { kind: oneOf('limit', 'offset', 'tail'), rows: aCount })),
  distinct: oneOf(true),
  aggregate: anAggregate,
}

/** Each stage is a generator that awaits the one before. */
const MOST_STAGES = 1000

export const QUERY_CHECKS: Record<keyof StoredQuery, OptionCheck> = {
  ...STAGE_CHECKS,
  stages(name, stages) {
    listOf(optionsOf<Stage>(STAGE_CHECKS))(name, stages)
    if ((stages as Stage[]).length > MOST_STAGES)
      throw new LimitExceededError(`${name} has more than ${MOST_STAGES} items`)
  },
  schema: listOf(aSchemaElement),
  partitionKeys: listOf(aText),
}

/** Gives the stage of which there are partials, if there is one. */
export function checkStages(name: string, query: StoredQuery & { readonly version: number }): Stage | undefined {
  const stages = stagesOf(query)
  if (versionOf(stages) > query.version)
    throw new InvalidArgumentError(`${name} asks for more than version ${query.version} of the format has`)
  for (const { aggregate, distinct, orderBy, slices, select } of stages) {
    if ([aggregate, distinct, orderBy ?? slices].filter(Boolean).length > 1 || (aggregate && select))
      throw new InvalidArgumentError(`${name} has steps in one stage that exclude each other`)
    if (aggregate?.measures.some(({ column, term }) => column && term))
      throw new InvalidArgumentError(`${name} has an aggregate of both a column and a term`)
  }
  return stages.find(isBlocking)
}
