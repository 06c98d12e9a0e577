// The schema as a tree, in which a line is made only when its parent is first open.

import { describeType, type Field } from '../../src/schema/field.js'
import { formatPath } from '../../src/schema/path.js'
import type { ColumnSizes } from '../data/column-sizes.js'
import type { Samples } from '../data/profiles.js'
import { el, fill, styled } from '../ui/dom.js'
import { share, size } from '../ui/format.js'
import { moveFor } from '../ui/moves.js'
import { preview } from '../ui/value-text.js'
import { bar, sparkline } from './charts.js'

const INDENT_PIXELS = 14
const PAGE_LINES = 10

export interface TreeNode {
  readonly field: Field
  readonly names: readonly string[]
  readonly parent: TreeNode | undefined
  readonly children: readonly TreeNode[]
  isOpen: boolean
  line?: HTMLElement
}

function nodeOf(field: Field, parent: TreeNode | undefined): TreeNode {
  const children: TreeNode[] = []
  const names = [...(parent?.names ?? []), field.name]
  const node = { field, names, parent, children, isOpen: names.length === 1 }
  // A variant's children say only how it is stored.
  if (field.type.kind !== 'variant') for (const child of field.children) children.push(nodeOf(child, node))
  return node
}

let lines = 0

export class Tree {
  readonly element = el('div', { class: 'tree', role: 'tree', tabindex: 0, 'aria-label': 'Schema' })
  readonly #roots: readonly TreeNode[]
  readonly #samples: Samples
  readonly #onChoose: (node: TreeNode) => void
  readonly #nodes = new Map<Element, TreeNode>()
  readonly #watcher = new IntersectionObserver(entries => this.#onSight(entries), { root: this.element })
  #shown: TreeNode[] = []
  #active: TreeNode | undefined
  #sizes: ColumnSizes | undefined
  #search = ''

  constructor(fields: readonly Field[], samples: Samples, onChoose: (node: TreeNode) => void) {
    this.#roots = fields.map(field => nodeOf(field, undefined))
    this.#samples = samples
    this.#onChoose = onChoose
    this.element.addEventListener('keydown', event => this.#onKey(event))
    this.element.addEventListener('click', ({ target }) => {
      const node = this.#nodes.get((target as Element).closest('[role=treeitem]') as Element)
      if (node) this.#choose(node)
    })
    this.#draw()
  }

  /** Leaves the fields whose paths hold the text, and those above them. */
  search(text: string): void {
    this.#search = text.trim().toLowerCase()
    this.#draw()
  }

  showSizes(sizes: ColumnSizes): void {
    this.#sizes = sizes
    for (const node of this.#nodes.values()) this.#drawSize(node)
  }

  /** Chooses a top-level column. */
  pick(name: string): void {
    const node = this.#roots.find(({ field }) => field.name === name)
    if (!node) return
    this.#activate(node)
    this.#onChoose(node)
  }

  #visible(node: TreeNode): TreeNode[] {
    const below = node.isOpen || this.#search ? node.children.flatMap(child => this.#visible(child)) : []
    return below.length > 0 || node.names.join('.').toLowerCase().includes(this.#search) ? [node, ...below] : []
  }

  #draw(): void {
    this.#shown = this.#roots.flatMap(root => this.#visible(root))
    fill(this.element, this.#shown.length === 0 && el('p', 'notice', 'No column matches.'))
    for (const node of this.#shown) {
      node.line ??= this.#lineOf(node)
      if (node.children.length > 0) node.line.setAttribute('aria-expanded', String(node.isOpen || this.#search !== ''))
      this.element.append(node.line)
    }
  }

  #lineOf(node: TreeNode): HTMLElement {
    const { field, names } = node
    const name = el('span', { class: 'name', title: formatPath(names) }, preview(field.name))
    const type = el('span', 'type', `${describeType(field.type)}${field.nullable ? '' : ' · required'}`)
    const looks = { id: `field-${lines++}`, role: 'treeitem', 'aria-level': names.length }
    node.line = el('div', looks, name, type, el('span', { class: 'spark', 'aria-hidden': true }), el('span', 'size'))
    this.#nodes.set(node.line, node)
    this.#drawSize(node)
    if (node.children.length === 0) this.#watcher.observe(node.line)
    return styled(node.line, { paddingLeft: `${8 + names.length * INDENT_PIXELS}px` })
  }

  #drawSize({ line, names }: TreeNode): void {
    const [place, bytes] = [line?.querySelector('.size'), this.#sizes?.bytes.get(formatPath(names))]
    if (!place || !bytes || !this.#sizes) return
    place.setAttribute('title', `${share(bytes, this.#sizes.total)} of all columns`)
    fill(place, size(bytes), bar(bytes, this.#sizes.total))
  }

  /** Only the columns in view are sampled. */
  #onSight(entries: readonly IntersectionObserverEntry[]): void {
    for (const { target, isIntersecting } of entries) {
      const { names } = this.#nodes.get(target) as TreeNode
      if (!isIntersecting) this.#samples.queue(names, undefined)
      else {
        this.#samples.queue(names, ({ profile }) => {
          this.#watcher.unobserve(target)
          fill(target.querySelector('.spark') as Element, sparkline(profile))
        })
      }
    }
  }

  #activate(node: TreeNode): void {
    this.#active?.line?.removeAttribute('aria-selected')
    this.#active = node
    node.line?.setAttribute('aria-selected', 'true')
    node.line?.scrollIntoView({ block: 'nearest' })
    this.element.setAttribute('aria-activedescendant', node.line?.id ?? '')
  }

  #setOpen(node: TreeNode, isOpen: boolean): void {
    const { scrollTop } = this.element
    node.isOpen = isOpen
    this.#draw()
    this.element.scrollTop = scrollTop
  }

  #choose(node: TreeNode): void {
    if (node.children.length > 0) this.#setOpen(node, !node.isOpen)
    this.#onChoose(node)
    this.#activate(node)
  }

  #onKey(event: KeyboardEvent): void {
    const row = this.#active ? this.#shown.indexOf(this.#active) : -1
    const node: TreeNode | undefined = this.#shown[row]
    const target = moveFor(event, { row, column: 0 }, { row: this.#shown.length, column: 1 }, PAGE_LINES)
    const isBranch = node !== undefined && node.children.length > 0
    if (node && (event.key === 'Enter' || event.key === ' ')) this.#choose(node)
    else if (!target || this.#shown.length === 0) return
    else if (node && event.key === 'ArrowRight' && isBranch)
      node.isOpen ? this.#activate(node.children[0]) : this.#setOpen(node, true)
    else if (node && event.key === 'ArrowLeft')
      isBranch && node.isOpen ? this.#setOpen(node, false) : this.#activate(node.parent ?? node)
    else this.#activate(this.#shown[target.row])
    event.preventDefault()
  }
}
