import { InvalidArgumentError } from '../../base/errors.js'
import { describeType, type Field, type ScalarType } from '../../schema/field.js'
import { lookUp, namesOf } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import type { StoredColumn, StoredField } from '../../schema/stored-field.js'
import { offersFor } from '../encode/encodings.js'
import type { ColumnOptions, WriteOptions } from '../options.js'

/** A column that has chunks, and how the user wants it written. */
export interface Leaf {
  /** The fields from a top-level one down to the leaf. */
  readonly chain: readonly StoredField[]
  /** The position of each among its siblings. */
  readonly positions: readonly number[]
  readonly type: ScalarType
  readonly column: StoredColumn
  readonly maxDefinition: number
  readonly maxRepetition: number
  /** Whether Arrow knows it as a dictionary, and its encoding allows for one. */
  readonly isCategorical: boolean
  readonly options: ColumnOptions
}

function optionsFor(
  chain: readonly StoredField[],
  given: ReadonlyMap<Field, ColumnOptions>,
  defaults: ColumnOptions,
): ColumnOptions {
  const said = chain.flatMap(field => Object.entries(given.get(field) ?? {})).filter(([, value]) => value !== undefined)
  const options: ColumnOptions = { ...defaults, ...Object.fromEntries(said) }
  const leaf = chain[chain.length - 1]
  const refusal = (reason: string): InvalidArgumentError =>
    new InvalidArgumentError(reason, { column: formatPath(namesOf(chain)) })

  const offers = offersFor(leaf.column as StoredColumn)
  if (!offers[options.encoding ?? 'auto']) {
    const known = Object.keys(offers).join(', ')
    throw refusal(`the encoding ${options.encoding} is not for ${describeType(leaf.type)} values; they take ${known}`)
  }
  // The format defines none for booleans, and DuckDB looks halves up as floats, so that it would miss rows.
  const { type } = leaf
  if (type.kind !== 'boolean' && !(type.kind === 'float' && type.bits === 16)) return options
  if (given.get(leaf)?.bloomFilter) throw refusal(`a ${describeType(type)} cannot have a Bloom filter`)
  return { ...options, bloomFilter: false }
}

/** In the order of a row group's chunks. */
export function leavesOf(fields: readonly StoredField[], { columns = {}, encoding }: WriteOptions): Leaf[] {
  const given = new Map(
    Object.entries(columns).map(([path, options]) => [lookUp(fields, path, false).at(-1) as Field, options]),
  )

  function under(siblings: readonly StoredField[], parents: readonly StoredField[], places: readonly number[]): Leaf[] {
    return siblings.flatMap((field, position) => {
      const [chain, positions] = [
        [...parents, field],
        [...places, position],
      ]
      const { type, column, definedLevel: maxDefinition, depth: maxRepetition } = field
      if (!column) return under(field.children, chain, positions)
      const options = optionsFor(chain, given, { encoding })
      const mayIndex =
        type.kind !== 'boolean' && ['auto', 'smallest', 'dictionary'].includes(options.encoding ?? 'auto')
      const isCategorical = mayIndex && field.arrow?.dictionary !== undefined
      return {
        chain,
        positions,
        type: type as ScalarType,
        column,
        maxDefinition,
        maxRepetition,
        isCategorical,
        options,
      }
    })
  }
  return under(fields, [], [])
}
