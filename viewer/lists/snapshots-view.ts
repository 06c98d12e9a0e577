import type { ListedSnapshot, TableHistory } from '../data/source.js'
import { Grid } from '../grid/grid.js'
import { type ListColumn, listModel } from '../grid/model.js'
import { fateCell } from '../map/fates.js'
import { el, fill, propertyList } from '../ui/dom.js'
import { count, counted, moment } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import { emptyNotice, errorNotice, loadingNotice, tryAgain } from '../ui/notice.js'
import { preview } from '../ui/value-text.js'
import type { State, View } from '../ui/view.js'
import { longPair } from './long-text.js'

function countColumn(name: string, key: string): ListColumn<ListedSnapshot> {
  const cellOf = ({ summary }: ListedSnapshot): string =>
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

const REFS: ListColumn<ListedSnapshot> = {
  name: 'Refs',
  cellOf: ({ refs }) => (refs.length > 0 ? { text: preview(refs.join(', ')), value: refs.join(', ') } : ''),
}

export class SnapshotsView implements View {
  readonly element: HTMLElement
  readonly #history: TableHistory
  readonly #grid: Grid
  readonly #count = el('span')
  readonly #overlay = el('div', 'overlay opaque')
  readonly #details = el('section', { class: 'details', 'aria-label': "The snapshot's summary", tabindex: 0 })
  readonly #work = new Latest()
  /** The latest first. A Delta table's take a request each, so they are read only once they are to be shown. */
  #snapshots: readonly ListedSnapshot[] = []
  #isAsked = false
  #shownId: bigint | undefined

  constructor(history: TableHistory, onSnapshot: (id: bigint) => void) {
    this.#history = history
    this.#grid = new Grid('Snapshots', {
      onChoose: ({ row }) => onSnapshot(this.#snapshots[row].id),
      onMove: ({ row }) => this.#describe(this.#snapshots[row]),
    })
    const hint = el('span', 'muted', 'Pick one to see the table as it was.')
    const toolbar = el('div', 'toolbar', this.#count, el('span', 'spacer'), hint)
    const choices = el('div', 'layered choices', this.#grid.element, this.#overlay)
    this.element = el('div', 'stack', toolbar, choices, this.#details)
  }

  show({ version }: State): void {
    this.#shownId = version.snapshotId
    this.#moveToShown()
    if (!this.#isAsked) this.#start()
  }

  close(): void {
    this.#work.stop()
  }

  #start(): void {
    this.#isAsked = true
    fill(this.#overlay, loadingNotice('Reading the history…'))
    this.#work.start(
      async () => this.#list(await this.#history.snapshots()),
      error => {
        this.#isAsked = false
        fill(
          this.#overlay,
          errorNotice(
            'The history cannot be read',
            error,
            tryAgain(() => this.#start()),
          ),
        )
      },
    )
  }

  #list(snapshots: readonly ListedSnapshot[]): void {
    this.#snapshots = snapshots.toReversed()
    this.#grid.show(
      listModel(this.#snapshots, [
        { name: 'Shown', cellOf: ({ id }) => (id === this.#shownId ? fateCell('read', 'shown') : '') },
        { name: 'Committed', cellOf: ({ timestampMs }) => moment(timestampMs) },
        { name: 'Operation', cellOf: ({ summary }) => preview(summary.operation ?? '') },
        ...[REFS, ...COUNT_COLUMNS].filter(({ cellOf }) => snapshots.some(snapshot => cellOf(snapshot) !== '')),
        { name: 'Snapshot', cellOf: ({ id }) => String(id) },
      ]),
    )
    this.#count.textContent = counted(snapshots.length, 'snapshot')
    fill(this.#overlay, snapshots.length === 0 && emptyNotice('The table has no snapshots.'))
    this.#moveToShown()
  }

  #moveToShown(): void {
    const row = this.#snapshots.findIndex(({ id }) => id === this.#shownId)
    if (row >= 0) this.#grid.moveTo({ row })
  }

  #describe(snapshot: ListedSnapshot | undefined): void {
    if (!snapshot) return
    const { refs, summary } = snapshot
    const pairs = Object.entries(refs.length > 0 ? { refs: refs.join(', '), ...summary } : summary).map(longPair)
    fill(this.#details, el('h2', {}, `Snapshot ${snapshot.id}`), propertyList(pairs))
  }
}
