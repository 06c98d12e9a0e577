// Surveyed text as a table of the engine.

import { UnsupportedError } from '../base/errors.js'
import { limitsOf } from '../base/limits.js'
import { intersection, type RowRanges } from '../base/row-ranges.js'
import { countAtOrBelow } from '../base/search.js'
import {
  type ConstantColumn,
  fieldsByName,
  partitionColumns,
  partitionValuesOf,
  storedBesideFolders,
} from '../dataset/partitions.js'
import { constantVector } from '../expr/constants.js'
import { hasChanged, isSameVersion } from '../io/byte-source.js'
import type { FoundFile } from '../io/store.js'
import { StatsKeeper } from '../scan/stats.js'
import type { Table, TextRequest, TextRows } from '../scan/table.js'
import type { Field } from '../schema/field.js'
import { type FileSchema, schemaOfFields } from '../schema/file-schema.js'
import { fieldNamed } from '../schema/lookup.js'
import { type StoredField, storedFields } from '../schema/stored-field.js'
import { Batch, RowView } from '../vector/batch.js'
import { noNulls, type VectorBatch } from '../vector/vector.js'
import { type PlannedInput, readPieces, type WantedPiece } from './batches.js'
import type { ImportOptions } from './options.js'
import type { ColumnPlan } from './vectors.js'

/** All that the survey has found. */
export interface TextSurvey {
  readonly schema: FileSchema
  readonly columns: readonly ColumnPlan[]
  readonly inputs: readonly PlannedInput[]
}

export const notParquet = (file: string): UnsupportedError =>
  new UnsupportedError('it is text, and this needs the row groups and footers of Parquet; convert it first', { file })

/** The plans of some fields, which may be pruned. */
function plansOf(plans: readonly ColumnPlan[], fields: readonly Field[]): ColumnPlan[] {
  const byName = new Map(plans.map(plan => [plan.name, plan]))
  return fields.map(({ name, children }) => {
    const plan = byName.get(name) as ColumnPlan
    if ('fields' in plan) return { name, fields: plansOf(plan.fields, children) }
    return 'element' in plan && children.length > 0 ? { name, element: plansOf([plan.element], children)[0] } : plan
  })
}

/** The columns that the folders of the surveyed files give. */
function keysOf(
  { inputs }: TextSurvey,
  found: readonly FoundFile[],
  stored: readonly StoredField[],
  { partitions = true }: ImportOptions,
): ConstantColumn[] {
  if (!partitions) return []
  const columns = partitionColumns(found, partitions === true ? {} : partitions, stored, new Map())
  for (const { field, keys } of columns) {
    if (!fieldNamed(stored, field.name)) continue
    const stray = inputs.find(({ csv }, i) => keys[i] === undefined && (!csv || csv.names.includes(field.name)))
    if (stray) throw storedBesideFolders(stray.input.name, field.name)
  }
  return columns
}

/** `found` has the file of each of the survey's inputs. */
export function textTable(survey: TextSurvey, found: readonly FoundFile[], options: ImportOptions): Table {
  const { schema, columns, inputs } = survey
  const { encoding, nulls, namesFlags } = options
  const reading = { encoding, nulls: nulls && [...nulls], namesFlags }
  const stored = storedFields(schema)
  const partitionKeys = keysOf(survey, found, stored, options)
  const fields = [...fieldsByName(stored, partitionKeys).values()]
  const positions = new Map(inputs.map((planned, i) => [planned, i]))
  const pieces = inputs.flatMap(planned => planned.pieces.map(piece => ({ planned, piece })))
  /** The position of each piece's first row, and then the number of rows. */
  const starts = [0]
  for (const [i, { piece }] of pieces.entries()) starts.push(starts[i] + piece.rows)
  const rowCount = starts[pieces.length]

  function piecesWith(rows: RowRanges): WantedPiece[] {
    const wanted: (WantedPiece & { rows: number[] })[] = []
    for (let run = 0; run < rows.length; run += 2) {
      const range = rows.slice(run, run + 2)
      for (let i = countAtOrBelow(starts, range[0]) - 1; i < pieces.length && starts[i] < range[1]; i++) {
        const own = intersection(range, starts.slice(i, i + 2)).map(row => row - starts[i])
        const last = wanted.at(-1)
        if (last?.piece === pieces[i].piece) last.rows.push(...own)
        else if (own.length > 0) wanted.push({ ...pieces[i], rows: own })
      }
    }
    return wanted
  }

  async function* read(request: TextRequest): AsyncGenerator<VectorBatch, void, void> {
    // The survey alone may answer a scan. As with Parquet, a remote file is not asked before it is read.
    for (const { input } of inputs) {
      const { source, name } = input
      if (source.localFile && !isSameVersion(source, await input.reopen(request.signal))) throw hasChanged(name)
    }
    const keys = request.fields.map(({ name }) => partitionKeys.find(({ field }) => field.name === name))
    const plans = plansOf(
      columns,
      request.fields.filter((_, i) => !keys[i]),
    )
    for await (const [batch, planned] of readPieces(piecesWith(request.rows), plans, { ...request, ...reading })) {
      const { length } = batch
      const file = positions.get(planned) as number
      let next = 0
      const vectors = keys.map(key =>
        key ? constantVector(key.keys[file] ?? null, key.field, noNulls(length)) : batch.vectors[next++],
      )
      yield { length, vectors }
    }
  }

  async function* sparseBatches({
    threads,
    signal,
    onProgress,
    onStats,
  }: Parameters<TextRows['sparseBatches']>[0]): AsyncGenerator<Batch, void, void> {
    const keeper = new StatsKeeper(onProgress)
    const view = new RowView(fields, {})
    try {
      for await (const batch of read({ fields, rows: [0, rowCount], keeper, threads, signal, mayBeSparse: true })) {
        keeper.advance(batch.length)
        yield new Batch(view, batch, {})
      }
    } finally {
      onStats?.({ ...keeper.stats })
    }
  }

  function amountOf(rows: RowRanges): { files: number; bytes: number } {
    const sizes = new Map<PlannedInput, number>()
    for (const { planned, piece } of piecesWith(rows)) {
      const { textStart, input } = planned
      sizes.set(planned, textStart !== undefined ? (sizes.get(planned) ?? 0) + piece.length : input.source.size)
    }
    return { files: sizes.size, bytes: [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0) }
  }

  return {
    fields,
    limits: limitsOf(options.limits),
    values: { ...options.values },
    caseSensitive: options.caseSensitive ?? false,
    verifyChecksums: true,
    checksLazily: true,
    schemaOf: some => schemaOfFields(some, schema, stored),
    partitionValues: partitionValuesOf(partitionKeys),
    isPartitionedBy: () => false,
    text: { rowCount, read, amountOf, sparseBatches },
    list() {
      throw notParquet(inputs[0].input.name)
    },
  }
}
