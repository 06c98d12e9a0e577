import { viewOf } from '../../../src/base/bytes.js'
import { open } from '../../../src/index.js'
import { encryptedFile, KEYS, ROWS } from '../../encryption/files.js'
import type { Random } from '../../kernels/random.js'
import { concat, littleEndian } from '../../support/writer/index.js'
import type { Target } from '../harness/trial.js'
import { mutateInPlace } from '../mutate/bytes.js'
import { ByteReader, ByteWriter } from '../mutate/streams.js'
import { mutateThrift, readStruct, writeValue } from '../mutate/thrift.js'
import { drawQuery, leavesOf } from '../queries.js'

/** The struct that is never encrypted: a plaintext footer, or what precedes an encrypted one. */
function inPlainStruct(random: Random, file: Uint8Array): Uint8Array {
  const end = file.length - 8
  const start = end - viewOf(file).getUint32(end, true)
  const [input, output] = [new ByteReader(file, start), new ByteWriter()]
  const struct = readStruct(input)
  mutateThrift(random, struct)
  writeValue(output, struct)
  output.raw(file.subarray(input.position, end))
  return concat([file.subarray(0, start), output.bytes, littleEndian(output.length, 4), file.subarray(-4)])
}

function inAnyBytes(random: Random, file: Uint8Array): Uint8Array {
  const at = random.between(0, file.length - 8)
  const damaged = file.slice()
  damaged.set(mutateInPlace(random, file.subarray(at, at + 8)), at)
  return damaged
}

/** Authentication stops most damage early. Lengths, CTR pages and plaintext columns are open to it. */
export const encrypted: Target = {
  share: 2,
  checkedShare: 0.15,
  async prepare(random) {
    const encryption = {
      ctr: random.chance(0.6),
      plaintextFooter: random.chance(0.5),
      aadPrefix: random.pick([undefined, 'a']),
    }
    const file = encryptedFile(encryption, { pageVersion: random.pick([1, 2]), bloomBlocks: 1 }, ROWS.slice(0, 15))
    const leaves = await leavesOf(await open(file, { keys: KEYS }))
    return random => {
      const damaged = (random.chance(0.4) ? inPlainStruct : inAnyBytes)(random, file)
      const query = drawQuery(random, leaves, {})
      const keys = random.chance(0.8) ? KEYS : undefined
      return async () => query(await open(damaged, { keys }))
    }
  },
}
