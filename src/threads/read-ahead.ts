// One budget, for the whole process, of the bytes that work may get ahead of its callers.

const PROCESS_BYTES = 192 << 20
const MOST_BYTES = 64 << 20
/** Every run has this much, so that stalled ones cannot starve it. */
const LEAST_BYTES = 2 << 20

interface Lease {
  bytes: number
}

let leasedBytes = 0

function resize(lease: Lease, bytes: number): number {
  leasedBytes += bytes - lease.bytes
  lease.bytes = bytes
  return bytes
}

const dropped = new FinalizationRegistry<Lease>(lease => resize(lease, 0))

/** One run's part of the budget. It goes back at the end, or when a dropped run is collected. */
export class ReadAhead {
  readonly #lease: Lease = { bytes: 0 }

  constructor() {
    dropped.register(this, this.#lease)
  }

  /** How far the run may get ahead from now on: at most half of what the others leave. */
  renew(): number {
    const left = PROCESS_BYTES - leasedBytes + this.#lease.bytes
    return resize(this.#lease, Math.max(LEAST_BYTES, Math.min(MOST_BYTES, Math.floor(left / 2))))
  }

  end(): void {
    resize(this.#lease, 0)
  }
}
