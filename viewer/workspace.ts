// All the views of one source, and the state that they share.

import { isSameQuery } from './data/query.js'
import type { Source, SourceFile, TableHistory } from './data/source.js'
import { FilesView } from './lists/files-view.js'
import { MetadataView } from './lists/metadata-view.js'
import { SnapshotsView } from './lists/snapshots-view.js'
import { MapView } from './map/map-view.js'
import { RowsView } from './rows/rows-view.js'
import { Sidebar } from './schema/sidebar.js'
import { el, fill } from './ui/dom.js'
import { Latest } from './ui/latest.js'
import { errorNotice, tryAgain } from './ui/notice.js'
import { QueryBar } from './ui/query-bar.js'
import { Tabs } from './ui/tabs.js'
import type { Change, State, TabName, View } from './ui/view.js'

export class Workspace {
  readonly element: HTMLElement
  /** Says which snapshot is shown. */
  readonly badge = el('span', { class: 'badge', role: 'status' })
  readonly #query = new QueryBar(query => isSameQuery(query, this.#state.query) || this.#change({ query }))
  readonly #rows: RowsView = new RowsView(name => this.#sidebar.pick(name))
  readonly #sidebar = new Sidebar(name => this.#rows.revealColumn(name))
  readonly #trouble = el('div')
  readonly #travelling = new Latest()
  readonly #tabs: Tabs
  #state: State

  constructor(source: Source) {
    this.#state = { source, version: source.start, query: {}, tab: 'rows' }
    const change: Change = parts => this.#change(parts)
    const onFile = (file: SourceFile): void => change({ file })
    const views: [TabName, View][] = [
      ['rows', this.#rows],
      ['map', new MapView(onFile)],
    ]
    if (source.hasManyFiles) views.push(['files', new FilesView(file => change({ file, tab: 'map' }))])
    const { history } = source
    if (history) views.push(['snapshots', new SnapshotsView(history, id => this.#travel(history, id))])
    views.push(['metadata', new MetadataView(onFile)])
    this.#tabs = new Tabs(views, change)
    const body = el('div', 'beside', this.#sidebar.element, this.#tabs.element)
    this.element = el('div', 'stack', this.#query.element, this.#trouble, body)
    void this.#query.queryFor(this.#state.version)
    this.#show(undefined)
  }

  focusRows(): void {
    this.#rows.focus()
  }

  focusFilter(): void {
    this.#query.filter.focus()
  }

  close(): void {
    this.#travelling.stop()
    for (const part of [this.#query, this.#sidebar, this.#tabs]) part.close()
  }

  /** A query that does not fit the snapshot's schema is told as any wrong one is, and does not apply. */
  #travel(history: TableHistory, snapshotId: bigint): void {
    this.#travelling.stop()
    if (snapshotId === this.#state.version.snapshotId) return
    this.#travelling.start(
      async signal => {
        const version = await history.version(snapshotId, signal)
        signal.throwIfAborted()
        this.#change({ version, query: (await this.#query.queryFor(version)) ?? {}, file: undefined })
      },
      error =>
        fill(
          this.#trouble,
          errorNotice(
            'That snapshot cannot be read',
            error,
            tryAgain(() => this.#travel(history, snapshotId)),
          ),
        ),
    )
  }

  #change(parts: Partial<State>): void {
    const before = this.#state
    this.#state = { ...before, ...parts }
    this.#show(before)
  }

  #show(before: State | undefined): void {
    fill(this.#trouble)
    fill(this.badge, this.#state.version.label ?? false)
    this.#tabs.show(this.#state)
    this.#sidebar.show(this.#state, before)
  }
}
