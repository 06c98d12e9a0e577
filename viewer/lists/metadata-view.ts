import type { FileLayout } from '../../src/inspect/index.js'
import type { SourceFile, Version } from '../data/source.js'
import { type Child, el, fill, propertyList } from '../ui/dom.js'
import { FilePicker, fatesOf } from '../ui/file-picker.js'
import { count, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import { errorNotice, loadingNotice, tryAgain } from '../ui/notice.js'
import { differ, type State, type View } from '../ui/view.js'
import { deletesOn } from './deletes.js'
import { longPair, longText } from './long-text.js'

const MOST_PAIRS = 1000

function pairsSection(title: string, pairs: readonly (readonly [string, string])[]): HTMLElement[] {
  if (pairs.length === 0) return []
  const heading =
    pairs.length > MOST_PAIRS ? `${title}: the first ${count(MOST_PAIRS)} of ${count(pairs.length)}` : title
  return [el('h2', {}, heading), propertyList(pairs.slice(0, MOST_PAIRS).map(longPair))]
}

function tableSections({ facts, properties }: NonNullable<Version['about']>): HTMLElement[] {
  const shown = facts.map(([name, value]) => [name, value && longText(value, 'the value')] as const)
  return [el('h2', {}, 'Table'), propertyList(shown), ...pairsSection('Table properties', Object.entries(properties))]
}

function fileSections({ name }: SourceFile, layout: FileLayout, deletes: Child): HTMLElement[] {
  const { rows, rowGroupCount, bytes, footerBytes, createdBy, columns, keyValues, schema } = layout
  const uncompressed = columns.reduce((sum, column) => sum + (column.uncompressedBytes ?? Number.NaN), 0)
  return [
    el('h2', {}, 'File'),
    propertyList([
      ['Name', longText(name, 'the name')],
      ['Rows', deletes ? `${count(rows)}, before deletes` : count(rows)],
      ['Deletes', deletes],
      ['Row groups', count(rowGroupCount)],
      ['Leaf columns', count(schema.leaves.length)],
      ['Size', bytes < 1000 ? size(bytes) : `${size(bytes)} (${count(bytes)} bytes)`],
      ['Uncompressed', uncompressed > 0 && size(uncompressed)],
      ['Footer', size(footerBytes)],
      ['Codecs', [...new Set(columns.flatMap(({ codecs }) => codecs))].join(', ') || undefined],
      ['Encrypted columns', layout.lockedColumns.join(', ') || undefined],
      ['Written by', createdBy !== null && longText(createdBy, 'the writer')],
    ]),
    ...pairsSection(
      'Key-value metadata',
      keyValues.map(({ key, value = '' }) => [key, value]),
    ),
    el('h2', {}, 'Stored schema'),
    el('pre', {}, String(schema)),
  ]
}

export class MetadataView implements View {
  readonly element: HTMLElement
  readonly #closed = new AbortController()
  readonly #picker: FilePicker
  readonly #table = el('div')
  readonly #file = el('div')
  readonly #work = new Latest()

  constructor(onFile: (file: SourceFile) => void) {
    this.#picker = new FilePicker(onFile, this.#closed.signal)
    this.element = el('div', { class: 'document', tabindex: 0 }, this.#table, this.#picker.element, this.#file)
  }

  show(state: State, before: State | undefined): void {
    if (!differ(state, before, 'version', 'query', 'file')) return
    const { about } = state.version
    if (differ(state, before, 'version')) fill(this.#table, ...(about ? tableSections(about) : []))
    this.#start(state)
  }

  close(): void {
    this.#work.stop()
    this.#closed.abort()
  }

  #start(state: State): void {
    fill(this.#file, loadingNotice('Reading the footer…'))
    const again = tryAgain(() => this.#start(state))
    this.#work.start(
      async signal => {
        const fates = state.source.hasManyFiles ? await fatesOf(state, signal) : undefined
        const open = await this.#picker.open(state, fates, signal)
        const deletes = open && deletesOn(open.file, state.version, fates)
        fill(this.#file, ...(open ? fileSections(open.file, open.view.layout, deletes) : []))
      },
      error => fill(this.#file, errorNotice('The footer cannot be read', error, again)),
    )
  }
}
