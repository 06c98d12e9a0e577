// One field's line in the schema tree.

import { describeType, type Field } from '../../src/schema/field.js'
import { formatPath } from '../../src/schema/path.js'
import type { ColumnSizes } from '../data/column-sizes.js'
import type { Profiled } from '../data/profiles.js'
import { el, fill, styled } from '../ui/dom.js'
import { share, size } from '../ui/format.js'
import { preview } from '../ui/value-text.js'
import { bar, sparkline } from './charts.js'

const INDENT_PIXELS = 14

let lines = 0

export class TreeLine {
  readonly element: HTMLElement
  readonly #path: string
  readonly #spark = el('span', { class: 'spark', 'aria-hidden': true })
  readonly #size = el('span', 'size')

  constructor(field: Field, names: readonly string[]) {
    this.#path = formatPath(names)
    const name = el('span', { class: 'name', title: this.#path }, preview(field.name))
    const type = el('span', 'type', `${describeType(field.type)}${field.nullable ? '' : ' · required'}`)
    const looks = { id: `field-${lines++}`, role: 'treeitem', 'aria-level': names.length }
    this.element = styled(el('div', looks, name, type, this.#spark, this.#size), {
      paddingLeft: `${8 + names.length * INDENT_PIXELS}px`,
    })
  }

  showSize(sizes: ColumnSizes | undefined): void {
    const bytes = sizes?.bytes.get(this.#path)
    if (!sizes || !bytes || this.#size.hasChildNodes()) return
    this.#size.title = `${share(bytes, sizes.total)} of all columns`
    fill(this.#size, size(bytes), bar(bytes, sizes.largest))
  }

  showSample({ profile }: Profiled): void {
    fill(this.#spark, sparkline(profile))
  }
}
