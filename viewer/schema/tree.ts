// The schema as a tree, of which only the lines in view are in the page.

import type { Field } from '../../src/schema/field.js'
import type { ColumnSizes } from '../data/column-sizes.js'
import type { Samples } from '../data/profiles.js'
import { el, fill, styled } from '../ui/dom.js'
import { moveFor } from '../ui/moves.js'
import { Scroller } from '../ui/scroller.js'
import { TreeLine } from './tree-line.js'

const LINE_PIXELS = 40

export interface TreeNode {
  readonly field: Field
  readonly names: readonly string[]
  readonly parent: TreeNode | undefined
  /** Among its siblings. */
  readonly position: number
  readonly children: readonly TreeNode[]
  isOpen: boolean
  line?: TreeLine
}

function nodeOf(field: Field, position: number, parent?: TreeNode): TreeNode {
  const children: TreeNode[] = []
  const names = [...(parent?.names ?? []), field.name]
  const node = { field, names, parent, position, children, isOpen: names.length === 1 }
  // A variant's children say only how it is stored.
  if (field.type.kind !== 'variant')
    for (const [i, child] of field.children.entries()) children.push(nodeOf(child, i, node))
  return node
}

export class Tree {
  readonly element = el('div', { class: 'tree', role: 'tree', tabindex: 0, 'aria-label': 'Schema' })
  readonly #scroller = new Scroller(this.element, () => this.#draw())
  readonly #roots: readonly TreeNode[]
  readonly #samples: Samples
  readonly #onChoose: (node: TreeNode) => void
  /** Those that are neither inside a closed one nor left out by the search. */
  #listed: TreeNode[] = []
  #active: TreeNode | undefined
  #sizes: ColumnSizes | undefined
  #search = ''

  constructor(fields: readonly Field[], samples: Samples, onChoose: (node: TreeNode) => void) {
    this.#roots = fields.map((field, position) => nodeOf(field, position))
    this.#samples = samples
    this.#onChoose = onChoose
    this.element.addEventListener('keydown', event => this.#onKey(event))
    // Not for a click, which is about to choose a line where it is.
    this.element.addEventListener('focus', () => {
      if (!this.#active && this.#listed.length > 0 && this.element.matches(':focus-visible'))
        this.#activate(this.#listed[0])
    })
    this.element.addEventListener('click', ({ target }) => {
      const node = this.#listed.find(({ line }) => line?.element.contains(target as Node))
      if (node) this.#choose(node)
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
    this.#scroller.redraw()
  }

  /** Chooses a top-level column. */
  pick(name: string): void {
    const node = this.#roots.find(({ field }) => field.name === name)
    if (!node) return
    this.#onChoose(node)
    this.#activate(node)
  }

  #listedFrom(node: TreeNode): TreeNode[] {
    const below = node.isOpen || this.#search ? node.children.flatMap(child => this.#listedFrom(child)) : []
    return below.length > 0 || node.names.join('.').toLowerCase().includes(this.#search) ? [node, ...below] : []
  }

  #list(): void {
    this.#listed = this.#roots.flatMap(root => this.#listedFrom(root))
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
    const leaves = shown.filter(({ children }) => children.length === 0)
    this.#samples.want(new Map(leaves.map(({ names, line }) => [names, sample => line?.showSample(sample)])))
  }

  #lineOf(node: TreeNode): HTMLElement {
    node.line ??= new TreeLine(node.field, node.names)
    node.line.showSize(this.#sizes)
    const { element } = node.line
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

  #choose(node: TreeNode): void {
    if (node.children.length > 0) this.#setOpen(node, !node.isOpen)
    this.#onChoose(node)
    this.#activate(node)
  }

  /** Right opens a field and then enters it. Left closes it and then leaves it. */
  #stepSideways(node: TreeNode, isRight: boolean): void {
    if (node.children.length > 0 && node.isOpen !== isRight) this.#setOpen(node, isRight)
    else this.#activate((isRight ? node.children.at(0) : node.parent) ?? node)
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
