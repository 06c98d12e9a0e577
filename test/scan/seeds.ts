import fc from 'fast-check'
import { Random } from '../kernels/random.js'

/** As `forSeeds`. For a longer hunt, set MARQUET_TEST_SEED, and MARQUET_TEST_RUNS to multiply the cases. */
export function forSeedsAsync(runs: number, check: (random: Random) => Promise<void>): Promise<void> {
  const { MARQUET_TEST_SEED = 1, MARQUET_TEST_RUNS = 1 } = process.env
  const property = fc.asyncProperty(fc.noShrink(fc.noBias(fc.integer())), seed => check(new Random(seed)))
  return fc.assert(property, { seed: Number(MARQUET_TEST_SEED), numRuns: runs * Number(MARQUET_TEST_RUNS) })
}
