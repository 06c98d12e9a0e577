// The decoders that browsers use in place of zlib's. They must stop at the size given, and never differ from zlib in what both read.

import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import * as browserBrotli from '../../../src/codec/brotli.browser.js'
import * as nodeBrotli from '../../../src/codec/brotli.js'
import * as browserGzip from '../../../src/codec/gzip.browser.js'
import * as nodeGzip from '../../../src/codec/gzip.js'
import type { LibraryCodec } from '../../../src/codec/library-codec.js'
import * as browserAvro from '../../../src/iceberg/avro/inflate.browser.js'
import * as nodeAvro from '../../../src/iceberg/avro/inflate.js'
import { CorruptFileError } from '../../../src/index.js'
import { KINDS } from '../../kernels/compressible.js'
import { type Random, times } from '../../kernels/random.js'
import { concat } from '../../support/writer/index.js'
import type { Target } from '../harness/trial.js'
import { mutateBytes } from '../mutate/bytes.js'

/** Words of Brotli's own dictionary, in forms that its transforms give. */
const PROSE = 'The information about International Development, which is <a href="http://www.example.com/">available'

function drawPlain(random: Random): Uint8Array {
  const plain = random.pick(KINDS)(random, random.between(1, random.pick([100, 1500, 6000, 80_000])))
  return random.chance(0.3) ? concat([Buffer.from(PROSE), plain]) : plain
}

function orUndefined(codec: LibraryCodec, input: Uint8Array, size: number): Uint8Array | undefined {
  try {
    return codec(input, size)
  } catch {
    return undefined
  }
}

function codecTarget(
  load: () => Promise<[browser: LibraryCodec, zlib: LibraryCodec]>,
  compress: (plain: Uint8Array, random: Random) => Uint8Array,
): Target {
  return {
    share: 20,
    checkedShare: 0,
    async prepare(random) {
      const [decode, reference] = await load()
      const plain = drawPlain(random)
      const encoded = compress(plain, random)
      return random => {
        const input = random.chance(0.05) ? encoded : mutateBytes(random, encoded)
        const size = random.chance(0.8) ? plain.length : 1 + random.size(2 * plain.length)
        return async () => {
          const expected = orUndefined(reference, input, size)
          let output: Uint8Array
          try {
            output = decode(input, size)
          } catch (cause) {
            if (input === encoded && expected) throw cause
            throw new CorruptFileError('the decoder refused its input', { cause })
          }
          if (output.length > size) throw new Error(`it gave ${output.length} bytes, for a page of ${size}`)
          if (expected && Buffer.compare(output, expected) !== 0) throw new Error('it gave other bytes than zlib')
        }
      }
    },
  }
}

const drawDeflating = (random: Random) => ({
  level: random.pick([0, 1, 6, 9]),
  strategy: random.pick([constants.Z_DEFAULT_STRATEGY, constants.Z_FIXED, constants.Z_HUFFMAN_ONLY]),
})

function gzip(plain: Uint8Array, random: Random): Uint8Array {
  if (random.chance(0.2)) return deflateSync(plain, drawDeflating(random))
  const part = Math.ceil(plain.length / random.pick([1, 1, 3]))
  const members = times(Math.ceil(plain.length / part), i => plain.subarray(i * part, (i + 1) * part))
  return concat(members.map(member => gzipSync(member, drawDeflating(random))))
}

const brotli = (plain: Uint8Array, random: Random): Uint8Array =>
  brotliCompressSync(plain, {
    params: {
      [constants.BROTLI_PARAM_QUALITY]: random.pick([0, 1, 5, 9, 11]),
      [constants.BROTLI_PARAM_LGWIN]: random.pick([10, 16, 22, 24]),
    },
  })

export const BROWSER_CODEC_TARGETS: Record<string, Target> = {
  'web-brotli': codecTarget(() => Promise.all([browserBrotli.loadUnbrotli(), nodeBrotli.loadUnbrotli()]), brotli),
  'web-gzip': codecTarget(async () => [browserGzip.gunzip, nodeGzip.gunzip], gzip),
  'web-deflate': codecTarget(
    async () => [browserAvro.inflate, nodeAvro.inflate],
    (plain, random) => deflateRawSync(plain, drawDeflating(random)),
  ),
}
