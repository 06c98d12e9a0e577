// Matches two schemas by name, and finds the form in which each pair of columns can be compared exactly.

import { type DataType, describeType, type Field, isNested, spatialOf, vectorChildren } from '../../schema/field.js'
import { fieldNamed } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { unitOf } from '../../schema/promotion.js'

/** 0 is the first source, and 1 the second. */
export type Side = 0 | 1
export type Pair<T> = readonly [T, T]

/** Two fields of one name, whose values can be compared. */
export interface Match {
  /** A column of the null type takes the field of the other side. */
  readonly fields: Pair<Field>
  /** Where each stands among the children of its parent. */
  readonly positions: Pair<number>
  readonly form: 'numbers' | 'bytes' | 'struct' | 'list' | 'map' | 'variant'
  readonly children: readonly Match[]
}

export interface ColumnDifference {
  /** Its path and type on each side that has it. */
  readonly columns: Pair<{ readonly name: string; readonly type: string } | undefined>
  readonly isCompared: boolean
}

/** With all that tells two types apart. */
function nameOfType(type: DataType): string {
  if (type.kind === 'time' || type.kind === 'timestamp')
    return `${type.kind}(${type.unit.toLowerCase()}, ${type.utc ? 'UTC' : 'local'})`
  const { edges = 'PLANAR', crs } = spatialOf(type) ?? {}
  const details = [edges === 'PLANAR' ? undefined : edges.toLowerCase(), crs].filter(Boolean).join(', ')
  return type.kind === 'int96' ? type.kind : describeType(type) + (details && `(${details})`)
}

/** Types of one family hold values that can be equal. */
function familyOf(type: DataType): string {
  if (/^(integer|float|decimal)$/.test(type.kind)) return unitOf(type) ? 'duration' : 'number'
  if (/^(date|timestamp|int96)$/.test(type.kind)) return 'instant'
  return /^(string|json|binary|uuid)$/.test(type.kind) ? 'bytes' : type.kind
}

/** For each of `fields`, the position of the other side's field of that name, or else of the only one that differs in case alone. */
function positionsIn(others: readonly Field[], fields: readonly Field[], caseSensitive: boolean): number[] {
  const exact = new Map(others.map(({ name }, position) => [name, position]))
  const spelledLike = (name: string, some: readonly Field[], matched: readonly Field[]): Field[] =>
    some.filter(field => field.name.toLowerCase() === name.toLowerCase() && !fieldNamed(matched, field.name))
  return fields.map(({ name }) => {
    if (exact.has(name) || caseSensitive) return exact.get(name) ?? -1
    const [own, theirs] = [spelledLike(name, fields, others), spelledLike(name, others, fields)]
    return own.length === 1 && theirs.length === 1 ? others.indexOf(theirs[0]) : -1
  })
}

export interface MatchOptions {
  readonly caseSensitive?: boolean
  /** Leaves out a difference of type where the values can be compared. */
  readonly ignoreTypes?: boolean
}

/** `row` matches the sides' rows, as structs. */
export function matchSchemas(
  schemas: Pair<readonly Field[]>,
  { caseSensitive = false, ignoreTypes }: MatchOptions,
): { row: Match; differences: ColumnDifference[] } {
  const differences: ColumnDifference[] = []
  function note(fields: Pair<Field | undefined>, parents: Pair<readonly string[]>, isCompared: boolean): void {
    const [a, b] = fields.map(
      (field, side) => field && { name: formatPath([...parents[side], field.name]), type: nameOfType(field.type) },
    )
    differences.push({ columns: [a, b], isCompared })
  }

  function matchChildren([a, b]: Pair<Field>, parents: Pair<readonly string[]>): Match[] {
    const [left, right] = [a, b].map(vectorChildren)
    const isStruct = a.type.kind === 'struct'
    // Writers name the children of lists and maps as they like.
    const positions = isStruct ? positionsIn(right, left, caseSensitive) : left.map((_, position) => position)
    const matches = positions.flatMap((j, i) => {
      if (j >= 0) return match([left[i], right[j]], [i, j], parents, isStruct) ?? []
      note([left[i], undefined], parents, false)
      return []
    })
    const matched = new Set(positions)
    for (const [j, field] of right.entries()) if (!matched.has(j)) note([undefined, field], parents, false)
    return matches
  }

  function match(
    given: Pair<Field>,
    positions: Pair<number>,
    parents: Pair<readonly string[]>,
    isNamed: boolean,
  ): Match | undefined {
    const [a, b] = given.map((field, side) =>
      field.type.kind === 'null' ? { ...given[1 - side], name: field.name } : field,
    )
    const family = familyOf(a.type)
    const isCompared = family === familyOf(b.type)
    const isRetyped = nameOfType(given[0].type) !== nameOfType(given[1].type)
    if (!isCompared || (isRetyped && !ignoreTypes) || (isNamed && a.name !== b.name)) note(given, parents, isCompared)
    if (!isCompared) return undefined
    const form = isNested(a.type) || family === 'bytes' ? (family as Match['form']) : 'numbers'
    const children = matchChildren([a, b], [parents[0].concat(a.name), parents[1].concat(b.name)])
    return { fields: [a, b], positions, form, children }
  }

  const [a, b] = schemas.map((children): Field => ({ name: '', type: { kind: 'struct' }, nullable: false, children }))
  const children = matchChildren([a, b], [[], []])
  return { row: { fields: [a, b], positions: [0, 0], form: 'struct', children }, differences }
}
