// Finds the field that a user's path means.

import { InvalidArgumentError } from '../base/errors.js'
import type { Field } from './field.js'
import { suggestion } from './nearest-name.js'
import { formatPath, type Path, parsePath } from './path.js'

/** The part of a field that look-up and pruning need. Parquet's fields and Iceberg's both have it. */
export interface FieldNode {
  readonly name: string
  readonly type: { readonly kind: string }
  readonly children: readonly FieldNode[]
}

/** The fields from a top-level column down to the one that a path names. */
export type FieldChain = readonly Field[]

export const namesOf = (chain: FieldChain): string[] => chain.map(field => field.name)

const byName = new WeakMap<readonly Field[], Map<string, Field>>()

/** By exact name, in constant time, so that work on thousands of columns stays linear. */
export function fieldNamed<F extends Field>(fields: readonly F[], name: string): F | undefined {
  if (fields.length <= 8) return fields.find(field => field.name === name)
  const index = byName.get(fields) ?? new Map(fields.map(field => [field.name, field]))
  byName.set(fields, index)
  return index.get(name) as F | undefined
}

/** The field at a path of exact names. */
export function fieldAt<F extends Field>(fields: readonly F[], names: readonly string[]): F | undefined {
  let field = fieldNamed(fields, names[0])
  for (let i = 1; field && i < names.length; i++) field = fieldNamed(field.children as readonly F[], names[i])
  return field
}

function matchName(
  fields: readonly Field[],
  name: string,
  caseSensitive: boolean,
  parents: FieldChain,
): Field | undefined {
  const exact = fieldNamed(fields, name)
  if (exact || caseSensitive) return exact
  const matches = fields.filter(field => field.name.toLowerCase() === name.toLowerCase())
  if (matches.length <= 1) return matches[0]
  const candidates = matches.map(field => formatPath(namesOf([...parents, field])))
  throw new InvalidArgumentError(`the name ${name} is ambiguous: it could be ${candidates.join(' or ')}`)
}

/** The middle level of a standard list or map, which a printed schema shows and a path need not. */
const WRAPPERS: Record<string, string> = { list: 'list', map: 'key_value' }

function follow(fields: readonly Field[], names: readonly string[], caseSensitive: boolean): FieldChain | undefined {
  const chain: Field[] = []
  for (let index = 0; index < names.length; index++) {
    const parent = chain.at(-1)
    if (parent?.type.kind === 'variant') {
      const variant = formatPath(namesOf(chain))
      throw new InvalidArgumentError(`there is no column ${formatPath(names)}: the variant ${variant} is read whole`)
    }
    const asStored = parent?.children.find(({ storedAs }) => storedAs?.every((name, i) => name === names[index + i]))
    if (!asStored && parent && WRAPPERS[parent.type.kind] === names[index] && index < names.length - 1) continue
    const field = asStored ?? matchName(parent?.children ?? fields, names[index], caseSensitive, chain)
    if (!field) return undefined
    chain.push(field)
    index += (asStored?.storedAs?.length ?? 1) - 1
  }
  return chain
}

const pathsIn = (fields: readonly FieldNode[], parents: readonly string[]): string[] =>
  fields.flatMap(({ name, type, children }) => {
    const path = [...parents, name]
    return [formatPath(path), ...(type.kind === 'variant' ? [] : pathsIn(children, path))]
  })

export const noSuchColumn = (fields: readonly FieldNode[], names: readonly string[]): InvalidArgumentError =>
  new InvalidArgumentError(`there is no column ${formatPath(names)}${suggestion(pathsIn(fields, []), names.join('.'))}`)

/** Whether some names read as several columns rather than as a path: the first has no fields, or each is a column. */
function areColumns(fields: readonly Field[], names: readonly string[]): boolean {
  const columns = names.map(name => fieldNamed(fields, name.split('.')[0]))
  return columns[0]?.children.length === 0 || columns.every(Boolean)
}

/** Names match exactly first, then without case unless `caseSensitive`. Throws, suggesting the nearest, if none does. */
export function lookUp(fields: readonly Field[], path: Path, caseSensitive: boolean): FieldChain {
  const names = parsePath(path)
  // Text such as `sepal.length` may be one name, where it is no path.
  const chain =
    follow(fields, names, caseSensitive) ?? (typeof path === 'string' && follow(fields, [path], caseSensitive))
  if (chain) return chain
  if (path === '*') throw new InvalidArgumentError('there is no column *; for all columns or rows, name none')
  if (names === path && names.length > 1 && areColumns(fields, names))
    throw new InvalidArgumentError(
      `there is no column ${formatPath(names)}: an array is one path, so to name ${names.length} columns, write '${names.join("', '")}' without its brackets`,
    )
  throw noSuchColumn(fields, names)
}

/** As `lookUp`, for a field that has one value in each row. `purpose` completes "… cannot be". */
export function lookUpPerRow(
  fields: readonly Field[],
  path: Path,
  caseSensitive: boolean,
  purpose: string,
): FieldChain {
  const chain = lookUp(fields, path, caseSensitive)
  const container = chain.slice(0, -1).findIndex(field => field.type.kind !== 'struct')
  if (container < 0) return chain
  const [whole, outer] = [chain, chain.slice(0, container + 1)].map(some => formatPath(namesOf(some)))
  throw new InvalidArgumentError(
    `${whole} cannot be ${purpose}: it lies in the ${chain[container].type.kind} ${outer}, and so has many values in a row`,
  )
}
