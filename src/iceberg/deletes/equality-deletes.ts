import { CorruptFileError } from '../../base/errors.js'
import { countAtOrBelow } from '../../base/search.js'
import type { ColumnRef, Conjunct } from '../../expr/expression.js'
import { KeyTableBuilder } from '../../expr/key-table.js'
import { formatPath } from '../../schema/path.js'
import { descend } from '../../vector/assemble.js'
import type { ManifestEntry } from '../manifests/manifest.js'
import type { KeyColumns } from '../plan/key-columns.js'
import { type DeleteReading, readDeletes } from './read-deletes.js'

let lastId = 0

/**
 * The equality deletes that share a partition and key columns. They make one table, in which a key's rank stands for
 * the latest sequence number that deleted it, so a row is looked up once however many delete files there are.
 */
export class EqualityDeletes {
  /** Identifies the key table. Workers cache tables by id, so no id is reused. */
  readonly id = ++lastId
  readonly entries: ManifestEntry[] = []
  readonly #keyIds: readonly number[]
  readonly #columns: KeyColumns
  #sorted: Float64Array | undefined

  constructor(keyIds: readonly number[], columns: KeyColumns) {
    this.#keyIds = keyIds
    this.#columns = columns
  }

  /** The condition that a data file's rows must meet, or undefined if no delete is later. Add no entry after this. */
  conditionFor({ sequenceNumber }: ManifestEntry): Conjunct | undefined {
    const rank = this.#rankOf(sequenceNumber) + 1
    if (rank > this.entries.length) return undefined
    const columns = this.#keys()
    return {
      shown: `not deleted by (${columns.map(({ names }) => formatPath(names)).join(', ')})`,
      condition: { op: 'notDeleted', columns, keyTable: this.id, rank },
    }
  }

  async read(reading: DeleteReading): Promise<Uint8Array> {
    const keys = this.#keys()
    const fields = this.#columns.holding(keys)
    const table = new KeyTableBuilder()
    await readDeletes(this.entries, { fields, nameMapping: this.#columns.nameMapping }, reading, (batch, entry) => {
      const vectors = keys.map(({ names: [name, ...inner] }) => {
        const position = fields.findIndex(field => field.name === name)
        return descend({ field: fields[position], vector: batch.contents.vectors[position] }, inner)
      })
      table.add(vectors, this.#rankOf(entry.sequenceNumber))
    })
    return table.toBytes()
  }

  #rankOf(sequenceNumber: number): number {
    this.#sorted ??= Float64Array.from(this.entries, entry => entry.sequenceNumber).sort()
    return countAtOrBelow(this.#sorted, sequenceNumber)
  }

  #keys(): ColumnRef[] {
    return this.#keyIds.map(id => {
      const column = this.#columns.leaf(id)
      if (column) return column
      throw new CorruptFileError(
        `an equality delete goes by the field ${id}, which no schema has as a primitive outside lists and maps`,
      )
    })
  }
}
