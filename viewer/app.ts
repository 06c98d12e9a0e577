// The frame of the page: it opens one source after another, and keeps the address and what is shown in step.

import { SourceError } from '../src/base/errors.js'
import { compute } from '../src/scan/computing.js'
import {
  type Address,
  addressOfUrl,
  formatSettings,
  isSameSource,
  parseAddress,
  parseSettings,
  type SourceAddress,
} from './address.js'
import { byteCache } from './data/byte-cache.js'
import { nameOfPicked, openPicked, type Picked } from './data/open-picked.js'
import { openServed } from './data/open-served.js'
import { openUrl } from './data/open-url.js'
import type { Keys, Source } from './data/source.js'
import { openAsking, SurveyMeter } from './opening/open-asking.js'
import { type Opener, SessionHistory, type Step } from './session-history.js'
import { adviceOnUrl, type Openers, type StartOptions, startPage } from './start.js'
import { button, el, fill } from './ui/dom.js'
import { size } from './ui/format.js'
import { Latest } from './ui/latest.js'
import { confirmations, errorNotice, infoNotice, loadingNotice, tryAgain } from './ui/notice.js'
import { themeButton } from './ui/theme.js'
import { preview } from './ui/value-text.js'
import { Workspace } from './workspace.js'

const ON_REDACTED =
  'This link leaves out the login or query of its URL, which may be secret, so it cannot be reopened by itself. Paste the whole URL to get the same view.'

interface OpenSource {
  readonly opener: Opener
  readonly source: Source
  readonly workspace: Workspace
  /** What has been read of it. */
  readonly tally: { bytes: number }
}

const lastName = (title: string): string => title.replace(/.*[/\\](?=.)/, '')

const urlOpener = (url: string, from: 'typed' | 'link'): Opener => ({
  address: addressOfUrl(url, from),
  url,
  open: (signal, opening) => openUrl(url, signal, opening),
})

export class App implements Openers {
  readonly element: HTMLElement
  readonly #title = el('h1')
  readonly #badge = el('span', 'badge-place')
  readonly #meter = el('span', { class: 'meter muted', title: 'All that this page has read of the source' })
  readonly #another = button('Open another', () => this.#chooseAnother())
  readonly #content = el('div', 'layered')
  /** The start page or the wait for a source. What is open stays below it. */
  readonly #cover = el('div', 'cover layered')
  readonly #opening = new Latest()
  readonly #history = new SessionHistory()
  #openingTally = { bytes: 0 }
  #open: OpenSource | undefined
  /** An address whose source the user has been asked for. */
  #awaited: Address | undefined

  constructor() {
    const brand = el('span', 'brand', 'Marquet')
    const parts = [brand, this.#title, this.#badge, el('span', 'spacer'), this.#meter, this.#another, themeButton()]
    const layers = el('div', { class: 'layered', tabindex: -1 }, this.#content, this.#cover)
    this.element = el('div', 'app stack', el('header', 'top', ...parts), layers, confirmations)
    this.#cover.addEventListener('keydown', ({ key }) => key === 'Escape' && this.#resume())
    byteCache.onRead = bytes => {
      const tally = this.#cover.hidden && this.#open ? this.#open.tally : this.#openingTally
      tally.bytes += bytes
      this.#showTally()
    }
  }

  /** Shows what the address says. */
  followAddress(): void {
    this.#opening.stop()
    this.#awaited = undefined
    const address = parseAddress(location.hash)
    const opener = this.#history.opener ?? this.#openerFor(address.source)
    const open = this.#open
    if (!opener && (address.source.url || address.source.picked)) this.#askFor(address)
    else if (!opener) this.#showStart()
    else if (opener !== open?.opener || address.settings !== formatSettings(open.source.origin.settings)) {
      // A link may have come with a secret, which must not stay while the source is opened.
      this.#history.write({ ...address, source: opener.address }, opener, 'replace')
      this.#load(opener, address, 'replace')
    } else if (this.#history.isChoosing) this.#showStart()
    else {
      open.workspace.go(address.place)
      this.#uncover(open)
      this.#record('replace')
    }
  }

  picked(picked: Picked | Promise<Picked>): void {
    this.#showWait(() => this.#giveUp({}))
    this.#opening.start(
      async signal => {
        const files = await picked
        signal.throwIfAborted()
        this.#openChosen({ address: { picked: nameOfPicked(files) }, open: (...rest) => openPicked(files, ...rest) })
      },
      error => this.#showStart({ notice: errorNotice('That cannot be opened', error) }),
    )
  }

  url(url: string): void {
    this.#openChosen(urlOpener(url, 'typed'))
  }

  focusFilter(): void {
    if (this.#cover.hidden) this.#open?.workspace.focusFilter()
  }

  #openerFor(source: SourceAddress): Opener | undefined {
    if (this.#open && isSameSource(source, this.#open.opener.address)) return this.#open.opener
    if (source.isRedacted || source.picked) return undefined
    if (source.url) return urlOpener(source.url, 'link')
    return document.documentElement.hasAttribute('data-served') ? { address: {}, open: openServed } : undefined
  }

  #askFor(address: Address): void {
    const { url, picked } = address.source
    const source: SourceAddress = url ? { ...addressOfUrl(url, 'link'), isRedacted: true } : { picked }
    this.#awaited = { ...address, source }
    this.#history.write(this.#awaited, undefined, 'replace')
    const text = picked
      ? `Choose or drop ${preview(picked)} again to get the same view. A page cannot reopen a local file by itself.`
      : ON_REDACTED
    this.#showStart({ url: source.url, notice: infoNotice(text) })
  }

  #openChosen(opener: Opener): void {
    const awaited = this.#awaited
    const { url, picked } = opener.address
    if (awaited && awaited.source.url === url && awaited.source.picked === picked)
      this.#load(opener, awaited, 'replace')
    else this.#load(opener, { place: {} }, this.#history.isChoosing ? 'replace' : 'push')
  }

  /** What is open stays so until the new source has opened. Keys last as long as their source is open. */
  #load(opener: Opener, wanted: Omit<Address, 'source'>, step: Step, newKeys?: Keys): void {
    const { url } = opener
    const isReopening = opener === this.#open?.opener
    const keys = newKeys ?? (isReopening ? this.#open?.source.keys : undefined)
    const cancel = (): void => (isReopening && !this.#history.isChoosing ? this.#resume() : this.#giveUp({ url }))
    const progress = new SurveyMeter()
    this.#showWait(cancel, progress.element)
    this.#openingTally = { bytes: 0 }
    this.#opening.start(
      async signal => {
        const opening = { settings: parseSettings(wanted.settings), keys, onProgress: progress.show }
        const asking = openAsking(how => opener.open(signal, how), opening, signal)
        // With the functions at hand, a query is checked before the next event can change it. A failure shows when one is used.
        const [source] = await Promise.all([asking, compute.load().catch(() => {})])
        signal.throwIfAborted()
        if (!source) return cancel()
        this.#open?.workspace.close()
        const workspace: Workspace = new Workspace(source, {
          onStep: step => this.#cover.hidden && this.#record(step),
          reopen: ({ settings = {}, keys }) =>
            this.#load(opener, { settings: formatSettings(settings), place: workspace.place }, 'push', keys),
        })
        this.#open = { opener, source, workspace, tally: { ...this.#openingTally } }
        fill(this.#content, workspace.element)
        workspace.go(wanted.place)
        this.#uncover(this.#open)
        this.#record(step)
      },
      error => {
        const advice = url === undefined ? undefined : adviceOnUrl(error)
        const withDefaults = (): void => this.#load(opener, { place: wanted.place }, step)
        const notice = errorNotice(
          'That cannot be opened',
          error,
          advice && el('p', {}, advice),
          error instanceof SourceError && tryAgain(() => this.#load(opener, wanted, step, keys)),
          wanted.settings !== undefined && button('Open it without the settings', withDefaults),
        )
        this.#giveUp({ url, notice })
      },
    )
  }

  /** The address goes back to the source that is still open. With none open, it stays, so that a reload tries again. */
  #giveUp(options: StartOptions): void {
    this.#opening.stop()
    if (!this.#history.isChoosing && !this.#awaited) this.#record('replace')
    this.#showStart(options)
  }

  #chooseAnother(): void {
    this.#history.pushChoosing()
    this.#showStart()
  }

  #resume(): void {
    if (!this.#open) return
    this.#opening.stop()
    if (this.#history.isChoosing) history.back()
    else {
      this.#uncover(this.#open)
      this.#record('push')
    }
  }

  #record(step: Step): void {
    if (!this.#open) return
    const { opener, source, workspace } = this.#open
    const settings = formatSettings(source.origin.settings)
    this.#history.write({ source: opener.address, settings, place: workspace.place }, opener, step)
  }

  #showStart(options: StartOptions = {}): void {
    const title = this.#open && lastName(preview(this.#open.source.title))
    const back = title && button(`← Back to ${title}`, () => this.#resume(), { class: 'back' })
    this.#showCover(startPage(this, { ...options, back }))
  }

  #showWait(cancel: () => void, progress = loadingNotice('Opening…')): void {
    this.#showCover(el('main', 'start', el('div', 'waiting', progress, button('Cancel', cancel))))
  }

  #showCover(content: HTMLElement): void {
    // A modal dialog would keep the user from the cover.
    for (const dialog of document.querySelectorAll('dialog')) dialog.close()
    this.#showFrameOf(undefined)
    fill(this.#cover, content)
    content.querySelector<HTMLElement>('button:not(.back)')?.focus()
  }

  #uncover(open: OpenSource): void {
    this.#awaited = undefined
    if (this.#cover.hidden) return
    fill(this.#cover)
    this.#showFrameOf(open)
    open.workspace.focus()
  }

  #showFrameOf(open: OpenSource | undefined): void {
    const title = open && preview(open.source.title)
    document.title = title ? `${lastName(title)} · Marquet` : 'Marquet'
    this.#cover.hidden = Boolean(open)
    for (const part of [this.#content, this.#another, this.#meter]) part.hidden = !open
    fill(this.#title, title && el('bdi', { title }, title))
    fill(this.#badge, open?.workspace.badge)
    this.#showTally()
  }

  #showTally(): void {
    const bytes = this.#open?.tally.bytes ?? 0
    fill(this.#meter, bytes > 0 && `${size(bytes)} read`)
  }
}
