// Tells when jobs have ended. Events are quick but can be lost, so the oldest jobs are also looked up now and then.

import { type ConnectionOptions, type Queue, QueueEvents } from 'bullmq'

const SWEEP_MS = 2000
const JOBS_IN_A_SWEEP = 64

interface RetrySettings {
  readonly maxRetriesPerRequest?: number | null
}

interface IoredisClient {
  readonly options?: RetrySettings
  duplicate(changes: RetrySettings & { lazyConnect: boolean }): ConnectionOptions
}

/** A queue may give up on a request, as an ioredis client does by default. BullMQ refuses that for one that waits for events. */
function patient(connection: ConnectionOptions): ConnectionOptions {
  const given = connection as (IoredisClient & RetrySettings) | undefined
  // `QueueEvents` connects a copy of its own, so this one stays unconnected.
  if (given?.options?.maxRetriesPerRequest) return given.duplicate({ maxRetriesPerRequest: null, lazyConnect: true })
  return given?.maxRetriesPerRequest ? { ...connection, maxRetriesPerRequest: null } : connection
}

export class JobWatcher {
  readonly #queue: Queue
  readonly #events: QueueEvents
  /** Oldest first. */
  readonly #watched = new Map<string, () => void>()
  /** The jobs that are still being added, which a sweep would not find yet. */
  readonly #adding = new Set<string>()
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(queue: Queue) {
    const { connection, prefix, skipVersionCheck } = queue.opts
    this.#queue = queue
    // Events are read from the oldest that is kept, since a job may end before this has connected.
    this.#events = new QueueEvents(queue.name, {
      connection: patient(connection),
      prefix,
      skipVersionCheck,
      lastEventId: '0',
    })
    for (const event of ['completed', 'failed', 'removed'] as const)
      this.#events.on(event, ({ jobId }: { jobId: string }) => this.#notify(jobId))
    // The connection mends itself, and sweeps make up for what was missed.
    this.#events.on('error', () => {})
    this.#sweepAfter(SWEEP_MS)
  }

  /** Resolves once the job has completed, has failed for good, or is gone. `added` resolves once it is in the queue. */
  async ended(id: string, added: Promise<unknown>): Promise<void> {
    const ending = new Promise<void>(resolve => this.#watched.set(id, resolve))
    this.#adding.add(id)
    await added
    this.#adding.delete(id)
    return ending
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer)
    this.#timer = undefined
    await this.#events.close()
  }

  #notify(id: string): void {
    this.#watched.get(id)?.()
    this.#watched.delete(id)
  }

  #sweepAfter(ms: number): void {
    this.#timer = setTimeout(async () => {
      const foundAny = await this.#sweep().catch(() => false)
      if (this.#timer) this.#sweepAfter(foundAny ? 0 : SWEEP_MS)
    }, ms)
  }

  async #sweep(): Promise<boolean> {
    const oldest = [...this.#watched.keys()].slice(0, JOBS_IN_A_SWEEP).filter(id => !this.#adding.has(id))
    const jobs = await Promise.all(oldest.map(id => this.#queue.getJob(id)))
    const ended = oldest.filter((_, i) => !jobs[i] || jobs[i].finishedOn)
    for (const id of ended) this.#notify(id)
    return ended.length > 0
  }
}
