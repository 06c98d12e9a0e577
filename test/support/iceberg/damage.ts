import fc from 'fast-check'

/** Copies of `bytes` with a few of them changed. */
export function arbitraryDamage(bytes: Uint8Array, from = 0): fc.Arbitrary<Uint8Array> {
  const place = fc.noBias(fc.integer({ min: from, max: bytes.length - 1 }))
  return fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1, maxLength: 3 }).map(edits => {
    const damaged = Uint8Array.from(bytes)
    for (const [at, byte] of edits) damaged[at] = byte
    return damaged
  })
}
