import { InvalidArgumentError } from '../../base/errors.js'
import { describeType, type Field, type ScalarType } from '../../schema/field.js'
import { lookUp, namesOf } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import type { StoredColumn, StoredField } from '../../schema/stored-field.js'
import { OFFERS } from '../encode/encodings.js'
import type { Leaf } from '../leaf.js'
import type { ColumnOptions, WriteOptions } from '../options.js'

function optionsFor(chain: readonly StoredField[], given: ReadonlyMap<Field, ColumnOptions>): ColumnOptions {
  const said = chain.flatMap(field => Object.entries(given.get(field) ?? {})).filter(([, value]) => value !== undefined)
  const options: ColumnOptions = Object.fromEntries(said)
  const leaf = chain[chain.length - 1]
  const { physicalType } = leaf.column as StoredColumn
  const refusal = (reason: string): InvalidArgumentError =>
    new InvalidArgumentError(reason, { column: formatPath(namesOf(chain)) })

  const offers = OFFERS[physicalType]
  if (!offers[options.encoding ?? 'auto']) {
    const known = Object.keys(offers).join(', ')
    throw refusal(`the encoding ${options.encoding} is not for ${describeType(leaf.type)} values; they take ${known}`)
  }
  if (physicalType !== 'BOOLEAN') return options
  if (given.get(leaf)?.bloomFilter) throw refusal('a boolean cannot have a Bloom filter')
  return { ...options, bloomFilter: false }
}

/** In the order of a row group's chunks. */
export function leavesOf(fields: readonly StoredField[], { columns = {} }: WriteOptions): Leaf[] {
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
      const options = optionsFor(chain, given)
      return { chain, positions, type: type as ScalarType, column, maxDefinition, maxRepetition, options }
    })
  }
  return under(fields, [], [])
}
