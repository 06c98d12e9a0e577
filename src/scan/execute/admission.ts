// Limits how many large jobs the scans of a process decode at once. More would end no sooner, and each holds a workspace.

/** A job goes ahead anyway if none has for this long, since those under way may be waiting for a slow disk. */
const PATIENCE_MS = 1000

export interface Run {
  /** How many may be busy, for this one to join them. */
  readonly mostBusy: number
  /** Whether it has a large job under way. */
  readonly isBusy: boolean
}

export class Admission<Member extends Run> {
  /** The runs whose callers are waiting for a result. One whose caller is slow, or has stalled, holds up no other. */
  readonly awaited: Set<Member> = new Set()
  readonly #queue: { readonly run: Member; readonly admit: () => void }[] = []
  #lastAdmitted = 0
  #timer: ReturnType<typeof setInterval> | undefined

  get hasQueue(): boolean {
    return this.#queue.length > 0
  }

  /** Calls `start` when the run's turn comes, which may be at once. */
  enter(run: Member, start: () => void): Promise<void> | undefined {
    if (!this.hasQueue && this.#hasRoom(run)) return void start()
    return new Promise<void>((resolve, reject) => {
      function admit(): void {
        try {
          resolve(start())
        } catch (error) {
          reject(error)
        }
      }
      // The run's last job may have made room.
      if (this.#queue.push({ run, admit }) > 1) return this.#advance()
      this.#lastAdmitted = performance.now()
      // A caller that does not come back tells nobody.
      this.#timer = setInterval(() => this.#advance(), 2)
    })
  }

  /** For a run that has ended, whether or not it is in the queue. */
  leave(run: Member): void {
    this.awaited.delete(run)
    const position = this.#queue.findIndex(entry => entry.run === run)
    if (position >= 0) this.#admit(position)
    this.#advance()
  }

  #advance(): void {
    while (this.hasQueue && (this.#hasRoom(this.#queue[0].run) || performance.now() - this.#lastAdmitted > PATIENCE_MS))
      this.#admit(0)
  }

  #admit(position: number): void {
    const [{ admit }] = this.#queue.splice(position, 1)
    if (!this.hasQueue) clearInterval(this.#timer)
    this.#lastAdmitted = performance.now()
    admit()
  }

  #hasRoom({ mostBusy }: Member): boolean {
    return [...this.awaited].filter(run => run.isBusy).length < mostBusy
  }
}
