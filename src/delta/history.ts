// When each commit was made and what it did, and so which version was current at a time.

import { isObject } from '../base/arguments.js'
import { CorruptFileError, InvalidArgumentError } from '../base/errors.js'
import { nestsWithin } from '../base/nesting.js'
import { showTime } from '../table/as-of.js'
import { MemoryBudget } from '../table/memory-budget.js'
import { readLines } from './actions.js'
import { commitName, inOrder, type LogListing, versionsFrom } from './log.js'
import type { LogState } from './snapshot.js'

type Signal = AbortSignal | undefined

/** Writers use two or three levels. */
const MAX_INFO_DEPTH = 64

/** One commit of a Delta table. */
export interface Commit {
  /** The version that it made. */
  readonly version: number
  /**
   * The time that `asOf` goes by, in milliseconds since 1970. It is the in-commit timestamp, if the table had those.
   *
   * Otherwise it is when the commit's file was last written, as in Spark, so copying a table changes it unless the tool
   * keeps those times. Where no listing gives times, as on a web server, it is `commitInfo.timestamp`. Either is moved
   * to at least 1 ms after the commit before.
   */
  readonly timestampMs: number
  /** What it did, such as `WRITE` or `MERGE`, if the writer said. */
  readonly operation: string | undefined
  /** Its `commitInfo` action, which holds whatever the writer chose. */
  readonly info: Readonly<Record<string, unknown>>
}

/** What a commit counts for besides its `commitInfo`. */
const COMMIT_BYTES = 256

const timeIn = (value: unknown): number | undefined => (Number.isSafeInteger(value) ? (value as number) : undefined)

/** The commits that the log still has, up to one version and without a gap. */
export class History {
  readonly #state: LogState
  readonly #listing: LogListing | undefined
  readonly #signal: Signal
  readonly #infos = new Map<number, Commit['info']>()
  readonly #budget: MemoryBudget
  /** The first version that has an in-commit timestamp. */
  readonly #stampedFrom: number

  private constructor(state: LogState, listing: LogListing | undefined, signal: Signal) {
    const { properties } = state.metadata
    const isStamped = properties['delta.enableInCommitTimestamps']?.toLowerCase() === 'true'
    const [since = 0] = /^\d+$/.exec(properties['delta.inCommitTimestampEnablementVersion'] ?? '') ?? []
    this.#state = state
    this.#listing = listing
    this.#signal = signal
    this.#budget = new MemoryBudget("the table's history", state.log.files.limits)
    this.#stampedFrom = isStamped ? Number(since) : state.version + 1
  }

  static async of(state: LogState, signal: Signal): Promise<History> {
    return new History(state, await state.log.list(signal), signal)
  }

  /** The latest `limit` commits, oldest first. */
  async commits(limit: number): Promise<Commit[]> {
    const { version: last } = this.#state
    const from = Math.max(last - limit + 1, 0)
    // A file's time may be moved by those of all the files before it.
    const times = await this.#times(this.#listing && from < this.#stampedFrom ? 0 : from, last)
    const describe = async (version: number): Promise<Commit> => {
      const info = (await this.#infoOf(version)) ?? {}
      const operation = typeof info.operation === 'string' ? info.operation : undefined
      return { version, timestampMs: times.get(version) as number, operation, info }
    }
    const commits: Commit[] = []
    for await (const commit of inOrder(
      [...times.keys()].filter(version => version >= from),
      describe,
    ))
      commits.push(commit)
    return commits
  }

  /** The version that was current at a time. */
  async versionAt(ms: number): Promise<number> {
    const { version: last, log } = this.#state
    // In-commit timestamps only rise, so a few commits tell. One that has been cleaned up counts as early.
    let [low, high] = [this.#stampedFrom, last + 1]
    let found: number | undefined
    let earliest: number | undefined
    while (low < high) {
      const middle = Math.floor((low + high) / 2)
      const time = await this.#timeOf(middle)
      if (time !== undefined && time > ms) [high, earliest] = [middle, time]
      else [low, found] = [middle + 1, time === undefined ? undefined : middle]
    }
    if (low <= this.#stampedFrom) {
      for (const [version, time] of [...(await this.#times(0, Math.min(low - 1, last)))].reverse()) {
        if (time <= ms) return version
        earliest = time
      }
    }
    if (found !== undefined) return found
    const start = earliest === undefined ? 'is empty' : `starts at ${showTime(earliest)}`
    throw new InvalidArgumentError(`the table has no version as of ${showTime(ms)}: its history ${start}`, {
      file: log.name,
    })
  }

  /** By version, oldest first, back to the first commit that is gone. As in Spark, a file's time is at least 1 ms after the last. */
  async #times(first: number, last: number): Promise<Map<number, number>> {
    const stated: number[] = []
    for await (const time of inOrder(versionsFrom(last, first, -1), version => this.#timeOf(version))) {
      if (time === undefined) break
      stated.push(time)
    }
    const times = new Map<number, number>()
    for (const [i, time] of stated.reverse().entries()) {
      const version = last - stated.length + 1 + i
      const least = version < this.#stampedFrom ? (times.get(version - 1) ?? time - 1) + 1 : time
      times.set(version, Math.max(time, least))
    }
    return times
  }

  /** Undefined for a commit that is gone. */
  async #timeOf(version: number): Promise<number | undefined> {
    const isStamped = version >= this.#stampedFrom
    const modified = isStamped ? undefined : await this.#modifiedTimeOf(version)
    if (modified !== undefined) return Math.floor(modified)
    const info = await this.#infoOf(version)
    if (!info) return undefined
    const key = isStamped ? 'inCommitTimestamp' : 'timestamp'
    const time = timeIn(info[key])
    if (time !== undefined) return time
    throw new CorruptFileError(`the commit's time is not known, since it has no commitInfo.${key}`, {
      file: this.#nameOf(version),
    })
  }

  /** Only a store that lists has its files from the writer. A web server's times are those of a copy. */
  async #modifiedTimeOf(version: number): Promise<number | undefined> {
    const { log } = this.#state
    const entry = this.#listing?.commits.get(version)
    if (!entry || entry.size !== undefined) return entry?.modifiedMs
    return (await log.files.storage.open(log.pathOf(commitName(version)), this.#signal)).localFile?.mtimeMs
  }

  /** Undefined for a commit that is gone. */
  async #infoOf(version: number): Promise<Commit['info'] | undefined> {
    const { log } = this.#state
    const signal = this.#signal
    if (this.#infos.has(version) || this.#listing?.commits.has(version) === false) return this.#infos.get(version)
    const bytes = await (this.#listing
      ? log.readCommit(version, signal)
      : log.readIfPresent(commitName(version), signal))
    if (!bytes) return undefined
    let info: Commit['info'] = {}
    await readLines(bytes, { file: this.#nameOf(version), limits: log.files.limits, signal }, action => {
      const { value } = action.get('commitInfo')
      if (!nestsWithin(value, MAX_INFO_DEPTH))
        throw new InvalidArgumentError(`its commitInfo nests more than ${MAX_INFO_DEPTH} levels deep`)
      if (isObject(value)) info = value
      return isObject(value)
    })
    this.#budget.spend(COMMIT_BYTES + JSON.stringify(info).length)
    this.#infos.set(version, info)
    return info
  }

  #nameOf(version: number): string {
    const { log } = this.#state
    return log.files.storage.nameOf(log.pathOf(commitName(version)))
  }
}
