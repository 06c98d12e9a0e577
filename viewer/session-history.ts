// The browser's history of this page: each entry is an address, and the way to open its source.

import { type Address, formatAddress, type SourceAddress } from './address.js'
import type { Opening, Source } from './data/source.js'

/** Whether a change gets an entry of its own. */
export type Step = 'push' | 'replace'

/** A way to open one source. It holds what an address cannot: the files that were picked, or a URL with its secrets. */
export interface Opener {
  readonly address: SourceAddress
  readonly url?: string
  open(signal: AbortSignal, opening: Opening): Promise<Source>
}

/** The browser may keep it on disk, so it holds no secret. */
interface HistoryEntry {
  /** Tells apart two sources that have the same address, such as two picked files of one name. */
  readonly openerId?: number
  /** Whether "Open another" led to it. */
  readonly isChoosing?: boolean
}

const currentEntry = (): HistoryEntry => history.state ?? {}

export class SessionHistory {
  readonly #openers = new Map<number | undefined, Opener>()

  /** That of the current entry, unless the entry was typed or made before a reload. */
  get opener(): Opener | undefined {
    return this.#openers.get(currentEntry().openerId)
  }

  get isChoosing(): boolean {
    return currentEntry().isChoosing ?? false
  }

  /** Adds an entry for the start page, so that Back leads from there to what is open. */
  pushChoosing(): void {
    history.pushState({ ...currentEntry(), isChoosing: true }, '')
  }

  /** No entry is added that equals the current one. */
  write(address: Address, opener: Opener | undefined, step: Step): void {
    const url = new URL(location.href)
    url.hash = formatAddress(address)
    const entry: HistoryEntry = { openerId: opener && this.#idOf(opener) }
    const isNew = url.href !== location.href || entry.openerId !== currentEntry().openerId
    history[step === 'push' && isNew ? 'pushState' : 'replaceState'](entry, '', url)
  }

  /** Random, since the entries outlive the page. */
  #idOf(opener: Opener): number {
    const id = [...this.#openers].find(([, known]) => known === opener)?.[0] ?? Math.random()
    this.#openers.set(id, opener)
    return id
  }
}
