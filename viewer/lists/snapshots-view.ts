import type { Snapshot, TableMetadata } from '../../src/iceberg/metadata.js'
import { Grid } from '../grid/grid.js'
import { type ListColumn, listModel } from '../grid/model.js'
import { fateCell } from '../map/fates.js'
import { el, fill, propertyList } from '../ui/dom.js'
import { count, counted, moment } from '../ui/format.js'
import { emptyNotice } from '../ui/notice.js'
import { preview } from '../ui/value-text.js'
import type { State, View } from '../ui/view.js'

function countColumn(name: string, key: string): ListColumn<Snapshot> {
  const cellOf = ({ summary }: Snapshot): string =>
    /^\d+$/.test(summary[key] ?? '') ? count(BigInt(summary[key])) : ''
  return { name, isNumeric: true, cellOf }
}

/** A writer need not record any of them. */
const COUNT_COLUMNS = [
  countColumn('Added rows', 'added-records'),
  countColumn('Deleted rows', 'deleted-records'),
  countColumn('Total rows', 'total-records'),
  countColumn('Data files', 'total-data-files'),
]

export class SnapshotsView implements View {
  readonly element: HTMLElement
  readonly #grid: Grid
  readonly #details = el('section', { class: 'details', 'aria-label': "The snapshot's summary", tabindex: 0 })
  /** The latest first. */
  readonly #snapshots: readonly Snapshot[]
  #shownId: bigint | undefined

  constructor({ snapshots, refs }: TableMetadata, onSnapshot: (id: bigint) => void) {
    this.#snapshots = snapshots.toReversed().sort((a, b) => b.timestampMs - a.timestampMs)
    this.#grid = new Grid('Snapshots', {
      onChoose: ({ row }) => onSnapshot(this.#snapshots[row].id),
      onMove: ({ row }) => this.#describe(this.#snapshots[row]),
    })
    const refsOf = (id: bigint): string[] => Object.keys(refs).filter(name => refs[name].snapshotId === id)
    this.#grid.show(
      listModel(this.#snapshots, [
        { name: 'Shown', cellOf: ({ id }) => (id === this.#shownId ? fateCell('read', 'shown') : '') },
        { name: 'Committed', cellOf: ({ timestampMs }) => moment(timestampMs) },
        { name: 'Operation', cellOf: ({ summary }) => preview(summary.operation ?? '') },
        { name: 'Refs', cellOf: ({ id }) => preview(refsOf(id).sort().join(', ')) },
        ...COUNT_COLUMNS.filter(({ cellOf }) => snapshots.some(snapshot => cellOf(snapshot) !== '')),
        { name: 'Snapshot', cellOf: ({ id }) => String(id) },
      ]),
    )
    const hint = el('span', 'muted', 'Pick one to see the table as it was.')
    const toolbar = el('div', 'toolbar', counted(snapshots.length, 'snapshot'), el('span', 'spacer'), hint)
    const overlay = el(
      'div',
      'overlay opaque',
      snapshots.length === 0 && emptyNotice('The table has never been written to.'),
    )
    this.element = el('div', 'stack', toolbar, el('div', 'layered choices', this.#grid.element, overlay), this.#details)
  }

  show({ version }: State): void {
    this.#shownId = version.snapshotId
    const row = this.#snapshots.findIndex(({ id }) => id === this.#shownId)
    if (row >= 0) this.#grid.moveTo({ row })
  }

  close(): void {}

  #describe(snapshot: Snapshot | undefined): void {
    if (!snapshot) return
    const { id, parentId, sequenceNumber, schemaId, summary } = snapshot
    const own = { parent: parentId, 'sequence number': sequenceNumber, schema: schemaId, ...summary }
    const pairs = Object.entries(own).map(
      ([key, value]) => [preview(key), value !== undefined && preview(value)] as const,
    )
    fill(this.#details, el('h2', {}, `Snapshot ${id}`), propertyList(pairs))
  }
}
