import type { SchemaElement } from '../schema/schema-element.js'

/** A key of the options that no user can give. */
export const DIALECT: unique symbol = Symbol('dialect')

/** How to write another library's kind of file. Its schema keeps its shape, so a bare REPEATED field does not become a list. */
export interface Dialect {
  /** Of data pages. Without a dialect it is 1, which every reader but the oldest parquetjs can decompress. */
  readonly pageVersion: 1 | 2
  /** Has the last word on the footer's schema. */
  annotate(elements: SchemaElement[]): SchemaElement[]
}
