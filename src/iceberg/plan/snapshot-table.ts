// A snapshot as a `Table`: from a query to the data files that must be read, a manifest at a time.

import { onAbort } from '../../base/abort.js'
import { CorruptFileError, locate } from '../../base/errors.js'
import { limitsOf } from '../../base/limits.js'
import { pace } from '../../base/pace.js'
import { Evaluator } from '../../expr/evaluator.js'
import { KeySpace } from '../../expr/key-space.js'
import type { DataFile, ListedFile, ListRequest, Table } from '../../scan/table.js'
import { mapColumns } from '../../table/column-mapping.js'
import { Workspace } from '../../wasm/workspace.js'
import { DeleteIndex, onlyFileOf } from '../deletes/delete-index.js'
import { FILE_PATH_ID } from '../deletes/position-deletes.js'
import type { ManifestEntry } from '../manifests/manifest.js'
import type { ManifestFile } from '../manifests/manifest-list.js'
import type { StoredSnapshot, TableMetadata } from '../metadata.js'
import type { ReadOptions } from '../options.js'
import type { Schema } from '../schema/schema.js'
import type { Storage } from '../storage.js'
import { Columns, tableSchemaOf } from './columns.js'
import { describeFile } from './describe-file.js'
import { ManifestReader, type OpenManifest } from './manifest-reader.js'
import { mappingRules } from './mapping-rules.js'
import { Partitioning } from './partitioning.js'
import { Pruner } from './pruner.js'
import { openParquet, refuseUnreadable, type SnapshotView, withRowCount } from './snapshot.js'
import { initialValue } from './values.js'

const ENTRIES_BETWEEN_PAUSES = 1024

class Lister {
  readonly #view: SnapshotView
  readonly #request: ListRequest
  readonly #pruner: Pruner
  readonly #reader: ManifestReader
  readonly #deletes: DeleteIndex

  constructor(view: SnapshotView, request: ListRequest, workspace: Workspace, signal: AbortSignal) {
    const { query, keeper } = request
    this.#view = view
    this.#request = request
    this.#pruner = new Pruner(query, view.columns, new Evaluator(new KeySpace(workspace)))
    this.#reader = new ManifestReader(view, keeper.stats, signal)
    this.#deletes = new DeleteIndex(view, keeper.stats)
  }

  async *files(isBackwards: boolean): AsyncGenerator<ListedFile, void, void> {
    const { snapshot } = this.#view
    const all = snapshot ? await this.#reader.list(snapshot) : []
    const data = all.filter(manifest => !manifest.holdsDeletes && this.#isWanted(manifest))
    if (data.length === 0) return
    // Partitions rule out no manifest of deletes, since a delete that names its data file applies from any partition.
    const deletes = all.filter(({ holdsDeletes, liveFiles }) => holdsDeletes && liveFiles !== 0)
    const { metricIds } = this.#pruner
    for await (const manifest of this.#reader.open(deletes, [...metricIds, FILE_PATH_ID])) {
      for await (const _ of this.#sift(manifest, false, entry => this.#noteDelete(entry, manifest.spec)));
    }
    for await (const manifest of this.#reader.open(isBackwards ? data.reverse() : data, metricIds)) {
      yield* this.#sift(manifest, isBackwards, entry => this.#listed(entry, manifest.spec))
    }
  }

  #isWanted(manifest: ManifestFile): boolean {
    const { query, observer } = this.#request
    const spec = this.#view.specs.get(manifest.specId ?? -1)
    const isWanted = query.impossible.length === 0 && this.#pruner.mayMatch(manifest, spec)
    observer?.manifestMet(isWanted, manifest.liveFiles)
    return isWanted
  }

  async *#sift(
    { name, entries }: OpenManifest,
    isBackwards: boolean,
    take: (entry: ManifestEntry) => ListedFile | undefined,
  ): AsyncGenerator<ListedFile, void, void> {
    let count = 0
    try {
      for (const entry of isBackwards ? [...entries].reverse() : entries) {
        if (count++ % ENTRIES_BETWEEN_PAUSES === 0) await pace(this.#request.signal)
        const file = take(entry)
        if (file) yield file
      }
    } catch (error) {
      throw locate(error, { file: name })
    }
  }

  #noteDelete(entry: ManifestEntry, spec: Partitioning): undefined {
    if (entry.content === 'data') throw new CorruptFileError('a manifest of delete files lists a data file')
    const filter = onlyFileOf(entry) === undefined ? this.#pruner.byPartition(entry, spec) : []
    if (filter && this.#pruner.byMetrics(entry, filter)) this.#deletes.add(entry, spec)
  }

  #listed(entry: ManifestEntry, spec: Partitioning): ListedFile | undefined {
    if (entry.content !== 'data') throw new CorruptFileError('a manifest of data files lists a delete file')
    const left = this.#pruner.byPartition(entry, spec)
    const filter = left && this.#pruner.byMetrics(entry, left)
    if (filter) return { dataFile: this.#dataFile(entry, spec), filter }
    this.#request.observer?.fileSkipped(sized(entry), left ? 'statistics' : 'partitions')
    return undefined
  }

  #dataFile(entry: ManifestEntry, spec: Partitioning): DataFile {
    const view = this.#view
    const { nameMapping, initialDefault } = view.columns
    refuseUnreadable(entry, view)
    const deletes = this.#deletes.of(entry, spec)
    const trustedRows = this.#request.query.pushdown.statistics ? entry.recordCount : undefined
    return {
      path: entry.path,
      deletes,
      summary: deletes ? undefined : this.#pruner.summaryOf(entry, spec),
      size: () => entry.size,
      open: async (signal, scan) => withRowCount(await openParquet(entry.path, view, signal, scan), trustedRows),
      fieldsOf: (file, touched) =>
        mapColumns(
          file,
          touched,
          mappingRules({
            partitionValue: ({ id }) => spec.constantOf(id, entry.partition),
            fillsStruct: ({ id }) => spec.fillsStruct(id, entry.partition),
            nameMapping,
            lastResort: field => initialValue(field, initialDefault),
          }),
        ),
      icebergPart: fields => describeFile({ view, entry, spec, deletes }, fields),
    }
  }
}

/** Holds on to nothing else of the entry. */
const sized = ({ path, size }: ManifestEntry): Pick<DataFile, 'path' | 'size'> => ({ path, size: () => size })

async function* listFiles(
  view: SnapshotView,
  request: ListRequest,
  isBackwards: boolean,
): AsyncGenerator<ListedFile, void, void> {
  view.columns.refuseUnknownTypes(request.query.checked)
  const workspace = await Workspace.acquire()
  const over = new AbortController()
  const unlisten = onAbort(request.signal, () => over.abort(request.signal?.reason))
  try {
    yield* new Lister(view, request, workspace, over.signal).files(isBackwards)
  } finally {
    unlisten()
    over.abort()
    workspace.release()
  }
}

export interface SnapshotChoice {
  readonly metadata: TableMetadata
  readonly snapshot: StoredSnapshot | undefined
  readonly schema: Schema
  readonly storage: Storage
  readonly options: ReadOptions
}

/** One snapshot, as the scan engine takes any table. */
export function snapshotTable({ metadata, snapshot, schema, storage, options }: SnapshotChoice): Table {
  const { values, caseSensitive = false, verifyChecksums = true } = options
  const limits = limitsOf(options.limits)
  const columns = new Columns(schema, metadata)
  const specs = new Map(metadata.specs.map(spec => [spec.id, new Partitioning(spec, columns)]))
  const view: SnapshotView = { snapshot, columns, specs, storage, verifyChecksums, limits, precedent: {} }
  return {
    fields: columns.fields,
    hiddenFields: columns.dropped,
    values: { ...values },
    caseSensitive,
    verifyChecksums,
    limits,
    checksLazily: true,
    schemaOf: tableSchemaOf,
    isPartitionedBy: column => [...specs.values()].some(spec => spec.isIdentityOf(columns.idOf(column))),
    list: (planning, isBackwards) => listFiles(view, planning, isBackwards),
  }
}
