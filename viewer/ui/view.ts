import type { Query } from '../data/query.js'
import type { Source, SourceFile, Version } from '../data/source.js'

export type TabName = 'rows' | 'map' | 'files' | 'snapshots' | 'metadata'

/** What all the views show. A part that has not changed stays the same object. */
export interface State {
  readonly source: Source
  readonly version: Version
  readonly query: Query
  readonly tab: TabName
  /** The one that was picked, for the views of a single file. */
  readonly file?: SourceFile
}

/** How a view asks for another state. */
export type Change = (parts: Partial<Pick<State, 'query' | 'tab' | 'file'>>) => void

/** What one tab shows. It hears of a state only while it is seen, so a hidden one starts no work. */
export interface View {
  readonly element: HTMLElement
  /** `before` is the last state that it heard of. */
  show(state: State, before: State | undefined): void
  /** Stops all its work, for good. */
  close(): void
}

export const differ = (state: State, before: State | undefined, ...parts: (keyof State)[]): boolean =>
  !before || parts.some(part => state[part] !== before[part])
