// Rules out files by their partition values.

import { residual, type Test } from '../expr/filter.js'
import type { Verdict } from '../expr/key-set.js'
import { KeySpace } from '../expr/key-space.js'
import { Matcher } from '../expr/matcher.js'
import type { Planning } from '../scan/plan/planning.js'
import type { DataFile, ListedFile } from '../scan/table.js'
import { Workspace } from '../wasm/workspace.js'

export interface PartitionedFile extends DataFile {
  /** For each column that has one value in the whole file, that value's key as text, or null. */
  readonly constants: ReadonlyMap<string, string | null>
}

export function prunePartitions(
  files: readonly PartitionedFile[],
  { query, observer }: Planning,
): Promise<ListedFile[]> {
  const { filter, impossible } = query
  const isRuledOut = ({ constants }: PartitionedFile): boolean =>
    impossible.some(({ columns }) => columns.every(({ names }) => constants.has(names[0])))
  return Workspace.use(workspace => {
    const matcher = new Matcher(new KeySpace(workspace))
    const judge = (test: Test, { constants }: PartitionedFile): Verdict => {
      const key = constants.get(test.column.names[0])
      return key === undefined ? 'some' : matcher.judgeConstant(test, key)
    }
    return files.flatMap(dataFile => {
      const left = !isRuledOut(dataFile) && residual(filter, test => judge(test, dataFile))
      if (!left) observer?.fileSkipped(dataFile, dataFile.constants.size > 0 ? 'partitions' : 'statistics')
      return left ? { dataFile, filter: left } : []
    })
  })
}
