// Narrows a row group to the rows of the pages that may pass. Columns break their pages at different rows, so the
// verdicts on their pages meet as ranges of rows.

import { appendRun, countRows, intersection, type RowRanges, union } from '../../base/row-ranges.js'
import { type Condition, type Exclusion, type KeyTest, type Test, testsIn } from '../../expr/filter.js'
import { boundKeys } from '../../expr/key-set.js'
import { factsOfPage } from '../../expr/statistics.js'
import { type ColumnIndex, type PageDirectory, parseColumnIndex } from '../../format/page-index.js'
import type { StoredColumn } from '../../schema/stored-field.js'
import { type Pushdown, trustsTest } from '../pushdown.js'
import { judgeWithin } from './judge.js'
import type { Candidate } from './planning.js'
import type { RowGroupView } from './row-group.js'

/** The rows that might pass, and those among them that must. */
interface Reach {
  readonly might: RowRanges
  readonly must: RowRanges
}

type PageIndex = { directory: PageDirectory; index: ColumnIndex } | undefined

async function loadPageIndex(group: RowGroupView, column: StoredColumn): Promise<PageIndex> {
  if (!group.chunkOf(column).columnIndexOffset) return undefined
  const [directory, bytes] = await Promise.all([group.directoryOf(column), group.readPageIndex(column, 'column index')])
  const index = directory && bytes && parseColumnIndex(bytes, directory.starts.length)
  return directory && index && { directory, index }
}

function reachOfRowNumbers({ keys }: KeyTest, { firstRow, rowCount }: RowGroupView): Reach {
  const cuts = [0, ...boundKeys(keys).map(key => Math.min(Math.max(Number(key) - firstRow, 0), rowCount)), rowCount]
  const rows: number[] = []
  for (let i = keys.startsInside ? 0 : 1; i + 1 < cuts.length; i += 2) appendRun(rows, cuts[i], cuts[i + 1])
  return { might: rows, must: rows }
}

export async function narrowByPages(candidate: Candidate, pushdown: Pushdown): Promise<Candidate> {
  const { group, filter } = candidate
  const indexes = new Map<number, Promise<PageIndex>>()

  async function reachOfTest(test: Test): Promise<Reach | undefined> {
    if (group.isRowNumber(test.column.names[0]) && test.test === 'keys') return reachOfRowNumbers(test, group)
    const provenance = group.provenanceOf(test.column)
    if (!provenance || !trustsTest(test, pushdown)) return undefined
    const { column } = provenance
    if (!indexes.has(column.index)) indexes.set(column.index, loadPageIndex(group, column))
    const pages = await indexes.get(column.index)
    if (!pages) return undefined
    const [might, must]: number[][] = [[], []]
    const { starts, firstRows } = pages.directory
    for (let page = 0; page < starts.length; page++) {
      const [start, end] = [firstRows[page], firstRows[page + 1]]
      const verdict = judgeWithin(pushdown, test, factsOfPage(pages.index, page, end - start, provenance))
      if (verdict !== 'none') appendRun(might, start, end)
      if (verdict === 'all') appendRun(must, start, end)
    }
    return { might, must }
  }

  const tests = testsIn(filter)
  const reaches = new Map((await Promise.all(tests.map(reachOfTest))).map((reach, i) => [tests[i], reach]))
  function reachOf(condition: Condition | Exclusion): Reach {
    if (!('operands' in condition)) return reaches.get(condition as Test) ?? { might: candidate.rows, must: [] }
    const join = condition.test === 'and' ? intersection : union
    return condition.operands
      .map(reachOf)
      .reduce((a, b) => ({ might: join(a.might, b.might), must: join(a.must, b.must) }))
  }

  const ofConjuncts = filter.map(({ condition }) => reachOf(condition))
  const rows = ofConjuncts.reduce((left, { might }) => intersection(left, might), candidate.rows)
  const isSettled = ({ must }: Reach): boolean => countRows(intersection(rows, must)) === countRows(rows)
  return { group, rows, filter: filter.filter((_, i) => !isSettled(ofConjuncts[i])) }
}
