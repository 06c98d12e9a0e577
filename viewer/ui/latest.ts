/** Work of which only the latest matters: each start aborts the one before, whose failure is then not reported. */
export class Latest {
  #controller: AbortController | undefined

  /** The signal stays live after the work is done, for whatever it has left running. */
  start(work: (signal: AbortSignal) => Promise<void>, onError: (error: unknown) => void): void {
    this.stop()
    this.#controller = new AbortController()
    const { signal } = this.#controller
    work(signal).catch(error => signal.aborted || onError(error))
  }

  stop(): void {
    this.#controller?.abort()
  }
}
