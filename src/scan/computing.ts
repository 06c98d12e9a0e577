// The engine's way to `compute/`, which is loaded only for a query that has a function.

import { type Lazy, lazy } from '../base/lazy.js'
import { Evaluator, matchersFor } from '../expr/evaluator.js'
import type { Call, ColumnRef, Filter, Value } from '../expr/expression.js'
import type { Verdict } from '../expr/key-set.js'
import { KeySpace } from '../expr/key-space.js'
import type { ColumnStats } from '../expr/statistics.js'
import type { StoredField } from '../schema/stored-field.js'
import type { Workspace } from '../wasm/workspace.js'

export const compute: Lazy<typeof import('../compute/runtime.js')> = lazy(async () => {
  const runtime = await import('../compute/runtime.js')
  await runtime.start()
  return runtime
})

export const callJudge =
  (statsOf: (column: ColumnRef) => ColumnStats) =>
  (call: Call): Verdict =>
    compute.loaded.judgeCall(call, statsOf)

export const callsIn = ({ filter, outputs }: { filter: Filter; outputs: readonly Value[] }): Call[] =>
  [...filter.map(({ condition }) => condition), ...outputs].filter(expression => expression.op === 'call')

/** `fields` are those of the file that is being read. */
export async function evaluatorFor(
  query: { filter: Filter; outputs: readonly Value[] },
  workspace: Workspace,
  fields: readonly StoredField[],
): Promise<Evaluator> {
  const matchers = await matchersFor(query.filter, workspace)
  const calls = callsIn(query)
  if (calls.length === 0) return new Evaluator(new KeySpace(workspace), fields, matchers)
  await compute.load()
  return compute.loaded.Computer.open(calls, workspace, fields, matchers)
}
