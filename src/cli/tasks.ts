import { addAbortSignal } from 'node:stream'
import { InvalidArgumentError, MarquetError } from '../base/errors.js'
import { type Batch, type PartialAggregate, runTask, type ScanTask, type TaskRun } from '../index.js'
import { addStats, noStats, type ScanStats } from '../scan/stats.js'
import { checkPartial } from '../tasks/check.js'
import { mergeAll } from '../tasks/merge-partials.js'
import { checkEscaping, type Flags, headersOf, refuseFlags } from './flags.js'
import { keysOf } from './keys.js'
import { outputEnded, print, withStats } from './output.js'
import { batchSizeFor, columnNames, formatFor, formatOf, printBatches } from './print-rows.js'
import { queryOf } from './query.js'
import { Reporter } from './reporter.js'
import { openParquet } from './sources.js'
import { linked, type TaskLinks, TaskTally } from './task-links.js'

const STANDARD_INPUT = '<stdin>'

export interface JsonLine {
  /** From 1. */
  readonly line: number
  readonly json: unknown
}

/** Windows PowerShell redirects output as UTF-16, with a byte order mark. */
const encodingOf = ([first]: Uint8Array): string =>
  first === 0xff ? 'utf-16le' : first === 0xfe ? 'utf-16be' : 'utf-8'

/** `readline` would read on however far behind its consumer is. */
async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string, void, void> {
  let decoder: TextDecoder | undefined
  let unended = ''
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(encodingOf(chunk))
    const lines = decoder.decode(chunk, { stream: true }).split('\n')
    lines[0] = unended + lines[0]
    unended = lines.pop() as string
    yield* lines
  }
  yield unended + (decoder?.decode() ?? '')
}

export async function* jsonLinesOf(input: NodeJS.ReadStream): AsyncGenerator<JsonLine, void, void> {
  if (input.isTTY) throw new InvalidArgumentError('standard input is a terminal: pipe in what marquet plan prints')
  let line = 0
  for await (const text of linesOf(input)) {
    line++
    const trimmed = text.trim()
    if (trimmed === '') continue
    let json: unknown
    try {
      json = JSON.parse(trimmed)
    } catch {
      const reason = 'it is not JSON; each line must be a whole task, as marquet plan prints it'
      throw new InvalidArgumentError(reason, { file: STANDARD_INPUT, line })
    }
    yield { line, json }
  }
}

const printJson = (value: unknown): Promise<void> => print(`${JSON.stringify(value)}\n`)

type PlanFlags = Flags & { readonly targetBytes?: number }

async function* tasksOf(operands: readonly string[], flags: PlanFlags): AsyncGenerator<ScanTask, void, void> {
  if (flags.select !== undefined || flags.groupBy !== undefined)
    refuseFlags(flags, ['columns'], 'applies only to a plan of rows')
  const { scan, request: aggregates } = await queryOf(await openParquet(operands, flags), flags, {})
  const request = { ...aggregates, targetBytes: flags.targetBytes }
  yield* scan.plan(request as Pick<typeof request, 'targetBytes'>)
}

export async function plan(operands: readonly string[], flags: PlanFlags): Promise<void> {
  try {
    for await (const task of linked(tasksOf(operands, flags))) await printJson(task)
  } catch (error) {
    // The exit status does not reach `run` through a pipe or a file, so the output has to carry the failure.
    if (!process.stdout.isTTY && !outputEnded.aborted) await printJson({ planFailed: true }).catch(() => {})
    throw error
  }
}

/** A line of the input. */
type Item = { readonly line: number } & (Task | { readonly partial: PartialAggregate })

interface Task {
  readonly task: TaskLinks
  readonly run: TaskRun
}

const givesRows = (item: Item): item is Item & Task & { run: { isAggregate: false } } =>
  'run' in item && !item.run.isAggregate

const misfit = (reason: string, { line }: Item): InvalidArgumentError =>
  new InvalidArgumentError(reason, { file: STANDARD_INPUT, line })

async function* itemsOf(
  lines: AsyncIterable<JsonLine>,
  flags: Flags,
  total: ScanStats,
): AsyncGenerator<Item, void, void> {
  const access = { headers: headersOf(flags), keys: keysOf(flags) }
  const options = {
    signal: outputEnded,
    threads: flags.threads,
    batchSize: batchSizeFor(flags),
    onStats: (stats: ScanStats) => addStats(total, stats),
  }
  for await (const { line, json } of lines) {
    let item: Item
    try {
      if (json instanceof Object && 'planFailed' in json)
        throw new InvalidArgumentError('marquet plan failed here, so tasks are missing')
      const isPartial = json instanceof Object && ('groups' in json || 'rows' in json)
      item = isPartial
        ? { line, partial: checkPartial(json) }
        : { line, run: runTask(json as ScanTask, access, options), task: json as TaskLinks }
    } catch (error) {
      throw error instanceof MarquetError ? error.at({ file: STANDARD_INPUT, line }) : error
    }
    yield item
  }
}

const note = (reason: string, line?: number): void =>
  new Reporter(false, false).note(reason, { file: STANDARD_INPUT, line })

/** One output has one set of columns. */
async function* batchesOf(
  items: AsyncIterable<Item>,
  schema: string,
  tally: TaskTally,
): AsyncGenerator<Batch, void, void> {
  for await (const item of items) {
    if (!givesRows(item))
      throw misfit('it is part of an aggregate, a top-N or distinct rows, but the first task gives rows', item)
    if (String(item.run.schema) !== schema) throw misfit("the task's columns are not those of the first", item)
    if (tally.admit(item.task)) yield* item.run.batches()
    else note(`task ${item.task.id} is repeated, and was run only once`, item.line)
  }
}

async function* partialsOf(items: AsyncIterable<Item>): AsyncGenerator<PartialAggregate, void, void> {
  for await (const item of items) {
    if (givesRows(item)) throw misfit('the task gives rows, and is not part of an aggregate', item)
    yield 'run' in item ? item.run.partial() : item.partial
  }
}

async function* resumed<T>(first: T, rest: AsyncIterable<T>): AsyncGenerator<T, void, void> {
  yield first
  yield* rest
}

/** Partials that do not add up are no wrong usage of the command. */
function blameInput(error: unknown): never {
  throw error instanceof InvalidArgumentError ? error.at({ file: STANDARD_INPUT }) : error
}

type RunFlags = Flags & { readonly partials?: boolean; readonly whole?: boolean; readonly share?: boolean }

/** A scheduler's share looks like a plan that has lost tasks, so only a flag can tell which this is. */
function reportMissing(reason: string | undefined, { whole, share, partials }: RunFlags): void {
  if (reason === undefined || share || partials) return
  if (whole) throw new InvalidArgumentError(reason, { file: STANDARD_INPUT })
  note(`${reason}; give --share if that is meant, or --whole to make it a failure`)
}

async function printResults(first: Item, items: AsyncIterable<Item>, flags: RunFlags): Promise<void> {
  if (flags.partials) {
    for await (const partial of partialsOf(items)) await printJson(partial)
  } else if (givesRows(first)) {
    const { schema } = first.run
    const tally = new TaskTally()
    await printBatches(columnNames(schema), batchesOf(items, String(schema), tally), flags)
    reportMissing(tally.missing(flags.whole === true), flags)
  } else {
    const { result } = await mergeAll(partialsOf(items)).catch(blameInput)
    await printBatches(result.names, result.batches(), flags)
  }
}

async function runItems(items: AsyncGenerator<Item, void, void>, flags: RunFlags): Promise<void> {
  try {
    const { value: first } = await items.next()
    if (first) return await printResults(first, resumed(first, items), flags)
    reportMissing('there are no tasks', flags)
    if (flags.format === 'json') await print(formatFor([], flags).end())
  } finally {
    await items.return()
  }
}

export async function run(flags: RunFlags): Promise<void> {
  checkEscaping(formatOf(flags), flags)
  const stats = noStats()
  const items = itemsOf(jsonLinesOf(addAbortSignal(outputEnded, process.stdin)), flags, stats)
  await withStats(flags, () => stats, runItems(items, flags))
}
