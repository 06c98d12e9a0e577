// All the views of one source, and the state that they share.

import { InvalidArgumentError } from '../src/base/errors.js'
import type { Place } from './address.js'
import { isSameQuery, type Query } from './data/query.js'
import type { Opening, Source, SourceFile, Version } from './data/source.js'
import { FilesView } from './lists/files-view.js'
import { MetadataView } from './lists/metadata-view.js'
import { SnapshotsView } from './lists/snapshots-view.js'
import { MapView } from './map/map-view.js'
import { SourceBar } from './opening/source-bar.js'
import { RowsView } from './rows/rows-view.js'
import { Sidebar } from './schema/sidebar.js'
import type { Step } from './session-history.js'
import { Collapsible } from './ui/collapsible.js'
import { button, type Child, el, fill } from './ui/dom.js'
import { Latest } from './ui/latest.js'
import { errorNotice, infoNotice, loadingNotice, tryAgain } from './ui/notice.js'
import { QueryBar } from './ui/query-bar.js'
import { Tabs } from './ui/tabs.js'
import { preview } from './ui/value-text.js'
import type { Change, State, TabName, View } from './ui/view.js'

export interface WorkspaceListeners {
  /** The user has changed `place`. */
  onStep(step: Step): void
  /** Opens the same source in another way, at the same place. */
  reopen(opening: Opening): void
}

/** After a pause this long, typing starts a new step. */
const TYPING_PAUSE_MS = 5000

export class Workspace {
  readonly element: HTMLElement
  /** Says which snapshot is shown. */
  readonly badge = el('span', { class: 'badge', role: 'status' })
  readonly #source: Source
  readonly #listeners: WorkspaceListeners
  readonly #query = new QueryBar(
    (query, isTyped) => this.#onQuery(query, isTyped),
    () => this.focus(),
  )
  readonly #rows: RowsView = new RowsView(
    name => this.#pickColumn(name),
    parts => this.#change(parts),
  )
  readonly #sidebar = new Sidebar(name => this.#rows.revealColumn(name))
  readonly #side = new Collapsible(this.#sidebar, 'Show the columns')
  readonly #notices = el('div', 'notices')
  readonly #views: HTMLElement
  readonly #going = new Latest()
  readonly #bar: SourceBar
  readonly #tabs: Tabs
  /** What was asked for. Where the source lacks a part of it, `#state` has the default, and a notice says so. */
  #place: Place = {}
  #state: State | undefined
  /** The snapshots that the user has picked here, and needs no word about. */
  readonly #picked = new Set<string | undefined>()
  /** When typing last changed the query, if that step may still go on. */
  #typedAt: number | undefined

  constructor(source: Source, listeners: WorkspaceListeners) {
    this.#source = source
    this.#listeners = listeners
    const change: Change = parts => this.#change(parts)
    const onFile = (file: SourceFile): void => change({ file })
    const isParquet = !source.start.table.text
    const views: [TabName, View][] = [['rows', this.#rows]]
    if (isParquet) views.push(['map', new MapView(onFile)])
    if (source.hasManyFiles) views.push(['files', new FilesView(file => change({ file, tab: 'map' }))])
    if (source.history) views.push(['snapshots', new SnapshotsView(source.history, id => this.#travel(String(id)))])
    if (isParquet) views.push(['metadata', new MetadataView(onFile)])
    this.#bar = new SourceBar(source, listeners.reopen)
    this.#tabs = new Tabs(views, change, this.#side.toggle)
    this.#views = el('div', { class: 'views beside', hidden: '' }, this.#sidebar.element, this.#tabs.element)
    this.element = el(
      'div',
      { class: 'stack', tabindex: -1 },
      this.#query.element,
      this.#bar.element,
      this.#notices,
      this.#views,
    )
    this.#query.element.addEventListener('focusin', () => {
      this.#typedAt = undefined
    })
  }

  /** It always names the snapshot, so that a link shows the same rows after the table has moved on. */
  get place(): Place {
    return { ...this.#place, snapshot: this.#place.snapshot ?? this.#source.start.snapshotId?.toString() }
  }

  /** Shows what an address names. No other snapshot stands in for one that cannot be read. */
  go(place: Place): void {
    this.#place = place
    this.#typedAt = undefined
    if (!this.#state) fill(this.#notices, loadingNotice('Opening…'))
    this.#going.start(
      async signal => this.#arrive(await this.#versionOf(place.snapshot, signal), signal),
      error => {
        const title = place.snapshot === undefined ? 'What the address names' : `Snapshot ${preview(place.snapshot)}`
        const retry = !(error instanceof InvalidArgumentError) && tryAgain(() => this.go(place))
        const leave = button('Show the source as it is now', () => this.#stepTo({ query: place.query, tab: place.tab }))
        const actions = el('div', 'actions', retry, leave)
        this.#showViews(false)
        fill(this.#notices, errorNotice(`${title} cannot be shown`, error, actions))
      },
    )
  }

  focus(): void {
    if (this.#views.hidden) this.element.focus()
    else if (this.#state?.tab === 'rows' && !this.#side.isCovering) this.#rows.focus()
    else this.#tabs.focus()
  }

  focusFilter(): void {
    this.#query.focus()
  }

  close(): void {
    this.#going.stop()
    for (const part of [this.#query, this.#bar, this.#side, this.#tabs]) part.close()
  }

  async #versionOf(snapshot: string | undefined, signal: AbortSignal): Promise<Version> {
    const { start, history } = this.#source
    if (snapshot === undefined) return start
    const known = [this.#state?.version, start].find(version => version?.snapshotId?.toString() === snapshot)
    if (known) return known
    if (!history) throw new InvalidArgumentError('this source is no table, and has no snapshots')
    if (!/^-?\d{1,20}$/.test(snapshot)) throw new InvalidArgumentError("a snapshot's id is a whole number")
    return history.version(BigInt(snapshot), signal)
  }

  /** Shows `#place` in a version, and says which of its parts that version lacks. */
  async #arrive(version: Version, signal: AbortSignal): Promise<void> {
    const files = this.#place.file === undefined ? [] : await version.files()
    signal.throwIfAborted()
    const { query: asked = {} } = this.#place
    const query = (await this.#query.show(version, asked)) ? asked : {}
    signal.throwIfAborted()
    const { file: name, tab = 'rows' } = this.#place
    const before = this.#state
    const isWaiting = this.#views.hidden
    this.#showViews(true)
    this.#show({
      source: this.#source,
      version,
      query: before && isSameQuery(before.query, query) ? before.query : query,
      tab: this.#tabs.named(tab) ?? 'rows',
      file: files.find(file => file.name === name && file.content === 'data'),
    })
    if (isWaiting && document.activeElement === this.element) this.focus()
  }

  /** The snapshot that is shown stays, if the one that was picked cannot be read. */
  #travel(snapshot: string): void {
    this.#going.start(
      async signal => {
        const version = await this.#versionOf(snapshot, signal)
        signal.throwIfAborted()
        this.#picked.add(snapshot)
        if (version !== this.#state?.version) this.#place = { ...this.#place, snapshot, file: undefined }
        this.#listeners.onStep('push')
        await this.#arrive(version, signal)
      },
      error => {
        const retry = tryAgain(() => this.#travel(snapshot))
        fill(this.#notices, errorNotice('That snapshot cannot be read', error, retry))
      },
    )
  }

  #stepTo(place: Place): void {
    this.go(place)
    this.#listeners.onStep('push')
  }

  /** All that is typed in one go is one step, so that Back does not spell it backwards. */
  #onQuery(query: Query, isTyped: boolean): void {
    const goesOn = this.#typedAt !== undefined && performance.now() - this.#typedAt < TYPING_PAUSE_MS
    const isNew = !isSameQuery(query, this.#place.query ?? {})
    if (isNew) this.#change({ query }, goesOn ? 'replace' : 'push')
    this.#typedAt = isTyped && (isNew || goesOn) ? performance.now() : undefined
  }

  #change(parts: Parameters<Change>[0], step?: Step): void {
    if (!this.#state) return
    const state = { ...this.#state, ...parts }
    const { query = this.#place.query, tab = this.#place.tab } = parts
    this.#place = { ...this.#place, query, tab, file: 'file' in parts ? parts.file?.name : this.#place.file }
    this.#typedAt = undefined
    if (parts.tab) this.#side.makeRoom()
    // A query from a view, such as a header's sort, is one that the bar has not seen.
    if (parts.query && step === undefined) void this.#query.show(state.version, parts.query)
    this.#show(state)
    this.#listeners.onStep(step ?? 'push')
  }

  #pickColumn(name: string): void {
    this.#side.open()
    this.#sidebar.pick(name)
  }

  #showViews(isShown: boolean): void {
    if (!isShown && this.element.contains(document.activeElement)) this.element.focus()
    for (const part of [this.#views, this.#query.element, this.badge]) part.hidden = !isShown
  }

  #show(state: State): void {
    this.#state = state
    const { label = '' } = state.version
    fill(this.#notices, ...this.#departuresOf(state))
    if (this.badge.title !== label) Object.assign(this.badge, { textContent: label, title: label })
    this.#tabs.show(state)
    this.#side.show(state)
  }

  /** Says where what is shown may not be what the reader takes it for. */
  #departuresOf({ version, query, tab, file }: State): Child[] {
    const place = this.#place
    const { start } = this.#source
    const offer = (text: string, parts: Place): HTMLElement => button(text, () => this.#stepTo({ ...place, ...parts }))
    const usual = start.snapshotId === undefined ? 'the empty table' : `snapshot ${start.snapshotId}`
    return [
      !this.#picked.has(place.snapshot) &&
        version.snapshotId !== start.snapshotId &&
        infoNotice(
          `The address keeps you on snapshot ${version.snapshotId}. Without it, the table opens on ${usual}.`,
          offer('Show that instead', { snapshot: undefined, file: undefined }),
        ),
      !isSameQuery(query, place.query ?? {}) &&
        infoNotice(
          'The query does not fit, and is not applied: these are all the rows.',
          offer('Clear the query', { query: {} }),
        ),
      place.file !== undefined &&
        !file &&
        infoNotice(
          `The address names the file ${preview(place.file)}, which is not among these files.`,
          offer('Dismiss', { file: undefined }),
        ),
      place.tab !== undefined && place.tab !== tab && infoNotice(`This source has no tab "${preview(place.tab)}".`),
    ]
  }
}
