// pandas' footer metadata, which gives each column's dtype and says which of them are the index.

import { isSameJson } from '../../base/json.js'
import { FileSchema } from '../../schema/file-schema.js'
import { fieldNamed } from '../../schema/lookup.js'
import { SchemaElement } from '../../schema/schema-element.js'
import { type StoredField, shapeOf } from '../../schema/stored-field.js'
import type { Copy } from '../../write/options.js'

interface PandasColumn {
  readonly field_name?: string
  readonly name: string | null
  readonly pandas_type: string
  readonly numpy_type?: string
  readonly metadata?: { readonly num_categories?: number; readonly ordered?: boolean } | null
}

interface RangeIndex {
  readonly start: number
  readonly stop: number
  readonly step: number
}

interface PandasMetadata {
  /** The name of a stored column, or the bounds of a range of row numbers. */
  readonly index_columns: readonly (string | RangeIndex)[]
  readonly columns: readonly PandasColumn[]
  readonly column_indexes?: readonly object[]
  readonly attributes?: object
}

const nameOf = (column: PandasColumn): string => column.field_name ?? String(column.name)
const isCategorical = (column: PandasColumn): boolean => column.pandas_type === 'categorical'

function parse(text: string | undefined): PandasMetadata | undefined {
  try {
    const parsed: PandasMetadata = JSON.parse(text ?? '')
    return Array.isArray(parsed.index_columns) && parsed.columns.every(column => column.pandas_type)
      ? parsed
      : undefined
  } catch {
    return undefined
  }
}

/** The text itself where nothing has changed, since JSON's numbers may not survive parsing. */
function rewritten(text: string, changes: Partial<PandasMetadata>): string {
  const before = JSON.parse(text)
  const after = JSON.stringify({ ...before, ...changes })
  return after === JSON.stringify(before) ? text : after
}

/** Narrows pandas' metadata to the columns that are written unchanged. Undefined for text that is not such metadata. */
export function narrowPandasMetadata(
  text: string,
  stored: readonly StoredField[],
  written: readonly StoredField[],
  hasSameRows: boolean,
): string | undefined {
  const pandas = parse(text)
  if (!pandas) return undefined
  function isIntact(name: string): boolean {
    const [before, after] = [fieldNamed(stored, name), fieldNamed(written, name)]
    // INT96 becomes an instant, whatever pandas took it for.
    return !!before && !!after && before.type.kind !== 'int96' && shapeOf(before) === shapeOf(after)
  }
  return rewritten(text, {
    index_columns: pandas.index_columns.filter(index => (typeof index === 'string' ? isIntact(index) : hasSameRows)),
    columns: pandas.columns.filter(column => isIntact(nameOf(column))),
  })
}

/** The count of a categorical's categories, and so the width of its codes, is settled once the rows are written. */
const dtypeOf = (column: PandasColumn): object =>
  isCategorical(column) ? { ...column, numpy_type: undefined, metadata: column.metadata?.ordered } : column

/** A range holds of two files only if the second goes on where the first stops. */
function joinedIndex(a: string | RangeIndex, b: string | RangeIndex | undefined): (string | RangeIndex)[] {
  if (typeof a === 'string' || typeof b !== 'object') return a === b ? [a] : []
  const next = a && b && { ...a, start: a.start + a.step * Math.ceil((a.stop - a.start) / a.step), stop: b.stop }
  return next && isSameJson(next, b) ? [{ ...a, stop: b.stop }] : []
}

/** What holds of one file's rows followed by another's. */
export function commonPandasMetadata(first: string, second: string): string | undefined {
  const [a, b] = [parse(first), parse(second)]
  if (!a || !b) return undefined
  const dtypes = new Map(b.columns.map(column => [nameOf(column), dtypeOf(column)]))
  const agreed = <Key extends keyof PandasMetadata>(key: Key) => (isSameJson(a[key], b[key]) ? a[key] : undefined)
  const columns = a.columns.filter(column => isSameJson(dtypeOf(column), dtypes.get(nameOf(column))))
  return rewritten(first, {
    index_columns: a.index_columns
      .flatMap((index, level) => joinedIndex(index, b.index_columns[level]))
      .filter(index => typeof index !== 'string' || columns.some(column => nameOf(column) === index)),
    columns,
    column_indexes: agreed('column_indexes'),
    attributes: agreed('attributes'),
  })
}

/** Marks the categoricals that only pandas' metadata names, as in fastparquet's files, so that they get dictionaries. */
export function withPandasCategoricals(schema: FileSchema, text: string | undefined): FileSchema {
  const categoricals = new Map(
    parse(text)
      ?.columns.filter(isCategorical)
      .map(column => [nameOf(column), column]),
  )
  const topLevel = new Set(schema.root.children.map(({ element }) => element))
  return FileSchema.fromFooter(
    schema.toSchemaElements().map(element => {
      const column = topLevel.has(element) && !element.arrow?.dictionary && categoricals.get(element.name ?? '')
      if (!column) return element
      const dictionary = { bits: 32, signed: true, ordered: column.metadata?.ordered === true }
      return new SchemaElement({ ...element, arrow: { ...element.arrow, dictionary } })
    }),
  )
}

/** fastparquet reads a categorical's indices as its codes, so a column is called one only if they are. */
export const amendPandasCategoricals: Copy['amend'] = (metadata, categoriesOf) => {
  const text = metadata.get('pandas')
  const pandas = parse(text)
  if (!text || !pandas) return
  const columns = pandas.columns.map(column => {
    if (!isCategorical(column)) return column
    const { count, isAsDeclared = false } = categoriesOf(nameOf(column)) ?? {}
    if (count === undefined) return { ...column, pandas_type: 'object', numpy_type: 'object', metadata: null }
    const codeBits = count < 2 ** 7 ? 8 : count < 2 ** 15 ? 16 : 32
    const ordered = column.metadata?.ordered === true && isAsDeclared
    return { ...column, numpy_type: `int${codeBits}`, metadata: { ...column.metadata, num_categories: count, ordered } }
  })
  metadata.set('pandas', rewritten(text, { columns }))
}
