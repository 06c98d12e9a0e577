// Many tasks test against one table of deleted keys, so a worker keeps the latest.

/** Beside the last one. */
const KEPT_BYTES = 128 << 20

const kept = new Map<number, { readonly bytes: Promise<Uint8Array>; length: number }>()

export async function keptTable(id: number, ask: () => Promise<Uint8Array>): Promise<Uint8Array> {
  // Another run may be asking for it, and be cancelled meanwhile.
  const known = kept.has(id) && (await kept.get(id)?.bytes.catch(() => undefined))
  const table = { bytes: known ? Promise.resolve(known) : ask(), length: 0 }
  kept.delete(id)
  kept.set(id, table)
  table.length = (await table.bytes).length
  let total = 0
  for (const [older, { length }] of [...kept].reverse()) {
    if (total > KEPT_BYTES) kept.delete(older)
    total += length
  }
  return table.bytes
}
