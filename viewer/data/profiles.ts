// Profiles of a table's fields: of the first rows, of all, and what the footers say without any row being read.

import { type ColumnProfile, type ContainerProfile, info, profile } from '../../src/inspect/index.js'
import type { ScanOptions } from '../../src/scan/options.js'
import type { Scan } from '../../src/scan/scan.js'
import type { ScanStats } from '../../src/scan/stats.js'
import type { Field } from '../../src/schema/field.js'
import { formatPath } from '../../src/schema/path.js'
import { type ColumnSizes, columnSizes } from './column-sizes.js'
import { matchesOf, type Query } from './query.js'
import type { Source, Version } from './source.js'

export const SAMPLE_ROWS = 10_000

/** Each is counted in a few milliseconds, between which the page can answer. */
const BATCH_ROWS = 16_384

/** The most that a profile reads unasked, which takes a few seconds. */
const CHEAP = { localBytes: 256 << 20, remoteBytes: 16 << 20, rows: 50_000_000 }

/** A field, nested or not. */
export interface Subject {
  readonly field: Field
  readonly names: readonly string[]
}

/** A query's condition, with the computed columns that it may name. */
export type Filter = Pick<Query, 'filter' | 'columns'>

export const filterOf = ({ filter, columns, sql }: Query): Filter | undefined =>
  filter === undefined || sql !== undefined ? undefined : { filter, columns }

export interface Profiled {
  readonly profile: ColumnProfile | ContainerProfile
  /** Those above the field, with the outermost first. */
  readonly containers: readonly ContainerProfile[]
  readonly rows: number
  /** Whether there may be more rows than those. */
  readonly isSample: boolean
}

/** Of all a table's rows. A figure that not every footer gives is null. */
export interface FooterFigures {
  readonly nulls: { readonly count: number; readonly rows: number } | null
  readonly min: unknown
  readonly max: unknown
}

/** A variant's children say only how it is stored. */
export const childrenOf = ({ type, children }: Field): readonly Field[] => (type.kind === 'variant' ? [] : children)

function leavesOf({ field, names }: Subject): (readonly string[])[] {
  const children = childrenOf(field)
  if (children.length === 0) return [names]
  return children.flatMap(child => leavesOf({ field: child, names: [...names, child.name] }))
}

/** The profiles of one version. Those that were finished are kept, and a failed one is made anew when it is next asked for. */
export class Profiles {
  readonly #version: Version
  readonly #signal: AbortSignal
  readonly #isAtUrl: boolean
  readonly #made = new Map<string, Profiled>()
  #sizes: Promise<ColumnSizes | undefined> | undefined

  constructor({ origin }: Source, version: Version, signal: AbortSignal) {
    this.#version = version
    this.#signal = signal
    this.#isAtUrl = origin.operands.some(operand => operand.includes('://'))
  }

  /** Undefined for text, which does not store its columns apart. */
  sizes(): Promise<ColumnSizes | undefined> {
    if (this.#version.table.text) return Promise.resolve(undefined)
    this.#sizes ??= columnSizes(this.#version, this.#signal).catch(error => {
      this.#sizes = undefined
      throw error
    })
    return this.#sizes
  }

  /** The profile of all the rows that match, if it has been made. */
  known({ names }: Subject, filter?: Filter): Profiled | undefined {
    return this.#made.get(JSON.stringify([names, filter, false]))
  }

  /** Whether a profile of all the rows that match is quick enough to start unasked. Not if its cost cannot be told. */
  async isCheap(subject: Subject, filter: Filter | undefined, signal: AbortSignal): Promise<boolean> {
    try {
      const sizes = await this.sizes()
      const leaf = await this.#smallestLeaf(subject)
      const mostBytes = await this.#mostBytes()
      if (!sizes || (filter !== undefined && sizes.isComplete)) {
        const { read } = await (await this.#scan(leaf, filter, { signal })).explain()
        return read.bytes !== null && read.bytes <= mostBytes
      }
      if (!sizes.isComplete && sizes.isRemote) return false
      const scale = sizes.isComplete ? 1 : (await this.#version.files()).length / sizes.files
      return scale * (sizes.bytes.get(formatPath(leaf)) ?? 0) <= mostBytes && scale * sizes.rows <= CHEAP.rows
    } catch {
      return false
    }
  }

  async whole(subject: Subject, filter: Filter | undefined, options: ScanOptions): Promise<Profiled> {
    return this.#make(subject, await this.#smallestLeaf(subject), filter, false, options)
  }

  /** Of the table's first rows. */
  sample(subject: Subject, signal = this.#signal): Promise<Profiled> {
    return this.#make(subject, leavesOf(subject)[0], undefined, true, { signal })
  }

  /** Of the first rows that match. Undefined if it would not be cheap to find them. */
  async sampleWhere(subject: Subject, filter: Filter, signal: AbortSignal): Promise<Profiled | undefined> {
    const [leaf, mostBytes] = [await this.#smallestLeaf(subject), await this.#mostBytes()]
    const budget = new AbortController()
    const onProgress = ({ bytesRead }: ScanStats): void => void (bytesRead > mostBytes && budget.abort())
    const options = { signal: AbortSignal.any([signal, budget.signal]), onProgress }
    return this.#make(subject, leaf, filter, true, options).catch(error => {
      if (!budget.signal.aborted) throw error
      return undefined
    })
  }

  /** Undefined unless the footers have all been read already, and every file stores the leaf in one type. */
  async fromFooters({ field, names }: Subject, signal: AbortSignal): Promise<FooterFigures | undefined> {
    const sizes = await this.sizes()
    if (field.children.length > 0 || !sizes?.isComplete || sizes.unstored.has(formatPath(names))) return undefined
    const { columns, rows, hasDeletes } = await info(await this.#scan(names, undefined, { signal }))
    if (columns.length !== 1) return undefined
    const [{ nulls, min, max }] = columns
    // Below a list, a footer counts null and empty lists among the nulls. And it counts deleted rows.
    const isExact = nulls !== null && names.length === 1 && !hasDeletes
    return { nulls: isExact ? { count: nulls, rows } : null, min, max }
  }

  async #scan(leaf: readonly string[], filter: Filter | undefined, options: ScanOptions): Promise<Scan> {
    return (await matchesOf(this.#version, filter ?? {}, { ...options, batchSize: BATCH_ROWS })).select(leaf)
  }

  async #mostBytes(): Promise<number> {
    const sizes = await this.sizes().catch(() => undefined)
    return this.#isAtUrl || sizes?.isRemote ? CHEAP.remoteBytes : CHEAP.localBytes
  }

  /** Any leaf tells all of the lists, maps and structs above it. */
  async #smallestLeaf(subject: Subject): Promise<readonly string[]> {
    const sizes = await this.sizes().catch(() => undefined)
    const bytesOf = (names: readonly string[]): number => sizes?.bytes.get(formatPath(names)) ?? 0
    return leavesOf(subject).reduce((least, names) => (bytesOf(names) < bytesOf(least) ? names : least))
  }

  async #make(
    subject: Subject,
    leaf: readonly string[],
    filter: Filter | undefined,
    isLimited: boolean,
    options: ScanOptions,
  ): Promise<Profiled> {
    const { names } = subject
    const made = this.known(subject, filter) ?? this.#made.get(JSON.stringify([names, filter, isLimited]))
    if (made) return made
    const scan = await this.#scan(leaf, filter, options)
    // A map brings its keys and values together.
    const profiles = await profile(isLimited ? scan.limit(SAMPLE_ROWS) : scan)
    const found = profiles.find(({ column }) => column === formatPath(leaf)) as ColumnProfile
    const levels = [...found.containers, found]
    const rows = levels[0].values + levels[0].nulls
    const isSample = isLimited && rows === SAMPLE_ROWS
    const depth = names.length - 1
    const profiled = { profile: levels[depth], containers: found.containers.slice(0, depth), rows, isSample }
    this.#made.set(JSON.stringify([names, filter, isSample]), profiled)
    return profiled
  }
}

/** Samples the fields in view, one at a time, so as to leave room for the grid. */
export class Sampler<Wanted extends Subject> {
  readonly #profiles: Profiles
  readonly #onMade: (subject: Wanted, sample: Profiled) => void
  readonly #tried = new Set<Wanted>()
  #wanted: readonly Wanted[] = []
  #isWorking = false

  constructor(profiles: Profiles, onMade: (subject: Wanted, sample: Profiled) => void) {
    this.#profiles = profiles
    this.#onMade = onMade
  }

  /** In place of those before. Each is tried once: a failure is told to whoever picks that field. */
  want(subjects: readonly Wanted[]): void {
    this.#wanted = subjects
    if (!this.#isWorking) void this.#work()
  }

  /** Gives those that failed another try. The others are still known. */
  retry(): void {
    this.#tried.clear()
    this.want(this.#wanted)
  }

  async #work(): Promise<void> {
    this.#isWorking = true
    for (;;) {
      const subject = this.#wanted.find(subject => !this.#tried.has(subject))
      if (!subject) break
      this.#tried.add(subject)
      await this.#profiles.sample(subject).then(
        sample => this.#onMade(subject, sample),
        () => {},
      )
    }
    this.#isWorking = false
  }
}
