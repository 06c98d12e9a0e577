// One field's line in the schema tree.

import { describeType, type Field } from '../../src/schema/field.js'
import { formatPath } from '../../src/schema/path.js'
import type { ColumnSizes } from '../data/column-sizes.js'
import type { Profiled } from '../data/profiles.js'
import { el, fill, styled } from '../ui/dom.js'
import { counted, share, size } from '../ui/format.js'
import { preview } from '../ui/value-text.js'
import { bar, sparkline } from './charts.js'

const INDENT_PIXELS = 14

let lines = 0

export class TreeLine {
  readonly element: HTMLElement
  /** Whether its chart is of the first rows only. Undefined while it has none. */
  isSampled: boolean | undefined
  readonly #field: Field
  readonly #path: string
  readonly #spark = el('span', { class: 'spark', 'aria-hidden': true })
  readonly #size = el('span', 'size')

  constructor(field: Field, names: readonly string[]) {
    this.#field = field
    this.#path = formatPath(names)
    const name = el('span', { class: 'name', title: this.#path }, preview(field.name))
    const type = el('span', 'type', `${describeType(field.type)}${field.nullable ? '' : ' · required'}`)
    const looks = { id: `field-${lines++}`, role: 'treeitem', 'aria-level': names.length }
    this.element = styled(el('div', looks, name, type, this.#spark, this.#size), {
      paddingLeft: `${8 + names.length * INDENT_PIXELS}px`,
    })
  }

  /** Whether a point lies on the arrow before the name. */
  isOnArrow(clientX: number): boolean {
    return clientX < this.element.children[0].getBoundingClientRect().left
  }

  showSize(sizes: ColumnSizes | undefined): void {
    const bytes = sizes?.bytes.get(this.#path)
    if (!sizes || !bytes || this.#size.hasChildNodes()) return
    this.#size.title = `${share(bytes, sizes.total)} of all columns`
    fill(this.#size, size(bytes), bar(bytes, sizes.largest))
  }

  /** A sample never replaces a chart of all rows. */
  showProfile({ profile, containers, rows, isSample }: Profiled): void {
    if (this.isSampled === false) return
    this.isSampled = isSample
    const elements = containers.some(({ lengths }) => lengths) ? 'the elements in ' : ''
    this.#spark.title = `Of ${elements}${isSample ? 'the first' : 'all'} ${counted(rows, 'row')}`
    this.#spark.classList.toggle('of-sample', isSample)
    fill(this.#spark, ...sparkline(profile, this.#field, isSample))
  }
}
