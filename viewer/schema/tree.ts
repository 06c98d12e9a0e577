// The schema as a tree, of which only the lines in view are in the page.

import type { Field } from '../../src/schema/field.js'
import { formatPath } from '../../src/schema/path.js'
import type { ColumnSizes } from '../data/column-sizes.js'
import { childrenOf, type Profiled, type Profiles, Sampler, type Subject } from '../data/profiles.js'
import { el, fill, styled } from '../ui/dom.js'
import { moveFor } from '../ui/moves.js'
import { Scroller } from '../ui/scroller.js'
import { TreeLine } from './tree-line.js'

const LINE_PIXELS = 40

interface TreeNode extends Subject {
  readonly parent: TreeNode | undefined
  /** Among its siblings, as they are listed. */
  position: number
  readonly children: readonly TreeNode[]
  isOpen: boolean
  line?: TreeLine
}

function nodeOf(field: Field, position: number, parent?: TreeNode): TreeNode {
  const children: TreeNode[] = []
  const names = [...(parent?.names ?? []), field.name]
  const node = { field, names, parent, position, children, isOpen: names.length === 1 }
  for (const [i, child] of childrenOf(field).entries()) children.push(nodeOf(child, i, node))
  return node
}

export interface TreeListeners {
  onChoose(subject: Subject): void
  /** Hears whether any listed field's chart is of a sample. */
  onDrawn(hasSamples: boolean): void
}

export class Tree {
  readonly element = el('div', { class: 'tree', role: 'tree', tabindex: 0, 'aria-label': 'Schema' })
  readonly #scroller = new Scroller(this.element, () => this.#draw())
  readonly #roots: readonly TreeNode[]
  readonly #sampler: Sampler<TreeNode>
  readonly #listeners: TreeListeners
  /** Those that are neither inside a closed one nor left out by the search. */
  #listed: TreeNode[] = []
  #active: TreeNode | undefined
  #chosen: TreeNode | undefined
  #sizes: ColumnSizes | undefined
  #search = ''
  #isBySize = false

  constructor(fields: readonly Field[], profiles: Profiles, listeners: TreeListeners) {
    this.#roots = fields.map((field, position) => nodeOf(field, position))
    this.#sampler = new Sampler(profiles, (node, sample) => this.showProfile(node, sample))
    this.#listeners = listeners
    this.element.addEventListener('keydown', event => this.#onKey(event))
    // Not for a click, which is about to choose a line where it is.
    this.element.addEventListener('focus', () => {
      if (!this.#active && this.#listed.length > 0 && this.element.matches(':focus-visible'))
        this.#activate(this.#listed[0])
    })
    this.element.addEventListener('click', ({ target, clientX }) => {
      const node = this.#listed.find(({ line }) => line?.element.contains(target as Node))
      if (node && node.children.length > 0 && node.line?.isOnArrow(clientX)) this.#setOpen(node, !node.isOpen)
      else if (node) this.#choose(node)
    })
    this.#list()
  }

  /** Leaves the fields whose paths hold the text, and those above them. */
  search(text: string): void {
    this.#search = text.trim().toLowerCase()
    this.#list()
    this.#scroller.scrollTo(0, 0)
  }

  showSizes(sizes: ColumnSizes): void {
    this.#sizes = sizes
    this.#list()
  }

  /** Lists the fields at each level with the largest first, or as the schema has them. */
  order(isBySize: boolean): void {
    this.#isBySize = isBySize
    this.#list()
    this.#scroller.scrollTo(0, 0)
  }

  /** The subject is one that this tree has chosen. */
  showProfile(subject: Subject, profiled: Profiled): void {
    this.#lineFor(subject as TreeNode).showProfile(profiled)
    this.#scroller.redraw()
  }

  retrySamples(): void {
    this.#sampler.retry()
  }

  /** Chooses a top-level column. */
  pick(name: string): void {
    const node = this.#roots.find(({ field }) => field.name === name)
    if (!node) return
    this.#listeners.onChoose(node)
    this.#activate(node)
  }

  #inOrder(siblings: readonly TreeNode[]): readonly TreeNode[] {
    const bytesOf = ({ names }: TreeNode): number => this.#sizes?.bytes.get(formatPath(names)) ?? 0
    const ordered = this.#isBySize ? siblings.toSorted((a, b) => bytesOf(b) - bytesOf(a)) : siblings
    for (const [position, node] of ordered.entries()) node.position = position
    return ordered
  }

  #listedFrom(node: TreeNode): TreeNode[] {
    const below =
      node.isOpen || this.#search ? this.#inOrder(node.children).flatMap(child => this.#listedFrom(child)) : []
    return below.length > 0 || node.names.join('.').toLowerCase().includes(this.#search) ? [node, ...below] : []
  }

  #list(): void {
    this.#listed = this.#inOrder(this.#roots).flatMap(root => this.#listedFrom(root))
    this.#scroller.resize(0, this.#listed.length * LINE_PIXELS)
    this.#scroller.redraw()
  }

  #draw(): void {
    const { top, view } = this.#scroller
    const first = Math.floor(top / LINE_PIXELS)
    const shown = this.#listed.slice(first, Math.ceil((top + this.element.clientHeight) / LINE_PIXELS))
    const lines = shown.map((node, i) => styled(this.#lineOf(node), { top: `${(first + i) * LINE_PIXELS - top}px` }))
    // A line that is put back between a press and its release would get no click.
    if (lines.length === 0) fill(view, el('p', 'notice', this.#search ? 'No column matches.' : 'There are no columns.'))
    else if (lines.length !== view.children.length || lines.some((line, i) => line !== view.children[i]))
      fill(view, ...lines)
    this.element.setAttribute('aria-activedescendant', view.querySelector('[aria-selected=true]')?.id ?? '')
    this.#sampler.want(shown)
    this.#listeners.onDrawn(this.#listed.some(({ line }) => line?.isSampled))
  }

  #lineFor(node: TreeNode): TreeLine {
    node.line ??= new TreeLine(node.field, node.names)
    return node.line
  }

  #lineOf(node: TreeNode): HTMLElement {
    const line = this.#lineFor(node)
    line.showSize(this.#sizes)
    const { element } = line
    element.setAttribute('aria-selected', String(node === this.#active))
    element.setAttribute('aria-posinset', String(node.position + 1))
    element.setAttribute('aria-setsize', String((node.parent?.children ?? this.#roots).length))
    if (node.children.length > 0) element.setAttribute('aria-expanded', String(node.isOpen || this.#search !== ''))
    return element
  }

  #activate(node: TreeNode): void {
    const row = this.#listed.indexOf(node)
    this.#active = node
    if (row >= 0) this.#scroller.reveal(new DOMRect(0, row * LINE_PIXELS, 0, LINE_PIXELS), { x: 0, y: 0 })
  }

  #setOpen(node: TreeNode, isOpen: boolean): void {
    node.isOpen = isOpen
    this.#list()
  }

  /** Opens a nested field, and closes it only when it is chosen a second time. */
  #choose(node: TreeNode): void {
    if (node.children.length > 0) this.#setOpen(node, !node.isOpen || node !== this.#chosen)
    this.#chosen = node
    this.#listeners.onChoose(node)
    // The profile takes room, which should not hide that the field is open.
    if (node.children.length > 0 && node.isOpen) this.#activate(this.#inOrder(node.children)[0])
    this.#activate(node)
  }

  /** Right opens a field and then enters it. Left closes it and then leaves it. */
  #stepSideways(node: TreeNode, isRight: boolean): void {
    if (node.children.length > 0 && node.isOpen !== isRight) this.#setOpen(node, isRight)
    else this.#activate((isRight ? this.#inOrder(node.children).at(0) : node.parent) ?? node)
  }

  #onKey(event: KeyboardEvent): void {
    const { key } = event
    const row = this.#active ? this.#listed.indexOf(this.#active) : -1
    const node: TreeNode | undefined = this.#listed[row]
    const pageLines = Math.max(Math.floor(this.element.clientHeight / LINE_PIXELS), 1)
    const target = moveFor(event, { row, column: 0 }, { row: this.#listed.length, column: 1 }, pageLines)
    if (node && (key === 'Enter' || key === ' ')) this.#choose(node)
    else if (!target || this.#listed.length === 0) return
    else if (node && (key === 'ArrowLeft' || key === 'ArrowRight')) this.#stepSideways(node, key === 'ArrowRight')
    else this.#activate(this.#listed[target.row])
    event.preventDefault()
  }
}
