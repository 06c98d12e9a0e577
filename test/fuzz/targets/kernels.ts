// The kernels that parse bytes, each called directly with ranges of exactly the size that it is promised. The others
// take only operands that have been checked, and are reached through the scans of the other targets.

import { type Decompressor, decompressorFor, loadCodec } from '../../../src/codec/codecs.js'
import { PageStream } from '../../../src/decode/page-stream.js'
import type { Codec } from '../../../src/format/metadata.js'
import { CorruptFileError } from '../../../src/index.js'
import { type Address, DECODER_STATE_BYTES } from '../../../src/wasm/kernels.js'
import { Workspace } from '../../../src/wasm/workspace.js'
import { KINDS } from '../../kernels/compressible.js'
import { Random, times } from '../../kernels/random.js'
import { drawBlock, drawShortPairs } from '../../kernels/snappy-blocks.js'
import * as w from '../../support/writer/index.js'
import { windowedFrame } from '../../support/zstd-frames.js'
import type { Target } from '../harness/trial.js'
import { mutateBytes } from '../mutate/bytes.js'

interface Specimen {
  readonly encoded: Uint8Array
  readonly expected: Uint8Array
  /** Throws a `CorruptFileError` for damage. `random` chooses how to go about it. */
  decode(workspace: Workspace, encoded: Uint8Array, random: Random): Uint8Array
}

function kernelTarget(share: number, draw: (random: Random) => Specimen): Target {
  return {
    share,
    checkedShare: 1,
    async prepare(random) {
      const { encoded, expected, decode } = draw(random)
      return random => {
        const damaged = mutateBytes(random, encoded)
        const [seed, checksRecovery] = [random.uint32(), random.chance(0.25)]
        const run = (workspace: Workspace, input: Uint8Array) => decode(workspace, input, new Random(seed))
        return () =>
          Workspace.use(workspace => {
            try {
              return run(workspace, damaged)
            } finally {
              if (checksRecovery) checkFit(() => run(workspace, encoded), expected)
            }
          }, true)
      }
    },
  }
}

function checkFit(decodeSound: () => Uint8Array, expected: Uint8Array): void {
  try {
    if (Buffer.compare(decodeSound(), expected) === 0) return
  } catch (error) {
    if (!(error instanceof CorruptFileError)) throw error
  }
  throw new Error('after damaged input, the instance gets sound input wrong')
}

function sound(succeeded: number | boolean): void {
  if (!succeeded) throw new CorruptFileError('the kernel refused its input')
}

const room = (workspace: Workspace, bytes: number): Address => workspace.region().reserve(bytes)

await loadCodec('LZ4')

/** A codec that can work in steps does so for some inputs. */
function compressed(name: Codec, encoded: Uint8Array, expected: Uint8Array): Specimen {
  const { whole, stepper } = decompressorFor(name) as Required<Decompressor>
  const size = expected.length
  function decode(workspace: Workspace, input: Uint8Array, random: Random): Uint8Array {
    const output = workspace.region()
    const unpackWhole = (): Address => whole(workspace, workspace.region().loadArray(input), input.length, output, size)
    if (!stepper || size === 0 || random.chance(0.75)) return workspace.copyOut(Uint8Array, unpackWhole(), size)
    const stored = {
      length: input.length,
      copyTo: (target: Uint8Array, start: number) => target.set(input.subarray(start, start + target.length)),
    }
    const stream = new PageStream(
      workspace,
      { stored, size, stepper },
      { input: workspace.region(), output },
      unpackWhole,
    )
    stream.reach(size)
    const plain = workspace.copyOut(Uint8Array, stream.start, size)
    stream.finish()
    return plain
  }
  return { encoded, expected, decode }
}

const drawPlain = (random: Random): Uint8Array =>
  random.pick(KINDS)(random, random.between(1, random.pick([100, 1500, 6000])))

function snappySpecimen(random: Random): Specimen {
  if (random.chance(0.4)) {
    const plain = drawPlain(random)
    return compressed('SNAPPY', w.CODECS.snappy.compress(plain), plain)
  }
  const { block, plain } = random.pick([drawBlock, drawShortPairs])(random)
  return plain.length > 6000
    ? snappySpecimen(random)
    : compressed('SNAPPY', Uint8Array.from(block), Uint8Array.from(plain))
}

function lz4Specimen(random: Random): Specimen {
  const { name, compress } = random.pick([w.CODECS.lz4Raw, w.CODECS.lz4Raw, w.CODECS.lz4Hadoop, w.CODECS.lz4Frame])
  const plain = drawPlain(random)
  return compressed(name, compress(plain), plain)
}

function zstdSpecimen(random: Random): Specimen {
  const parts = times(random.pick([1, 1, 1, 2]), () => drawPlain(random))
  return compressed(
    'ZSTD',
    w.concat(parts.map(part => windowedFrame(part, random.pick([1, 3, 9, 19])))),
    w.concat(parts),
  )
}

/** Decodes `count` values of `width` bytes a few at a time, each step to a range of its own. */
function inSteps(
  workspace: Workspace,
  random: Random,
  count: number,
  width: number,
  read: (target: Address, step: number) => number,
): Uint8Array {
  const first = random.size(count)
  const parts = [first, count - first].map(step => {
    const target = room(workspace, step * width)
    sound(read(target, step))
    return workspace.copyOut(Uint8Array, target, step * width)
  })
  return w.concat(parts)
}

function hybridSpecimen(random: Random): Specimen {
  const bits = random.between(0, 32)
  const width = random.pick([1, 2, 4].filter(bytes => 8 * bytes >= bits))
  const values = times(random.between(1, 30), () =>
    new Array(random.pick([1, 1, 1, 20])).fill(Number(random.bits(bits))),
  ).flat()
  const skipped = random.size(values.length)
  return {
    encoded: w.hybrid(values, bits, { shortestRun: random.pick([1, 8]) }),
    expected: w.concat(values.slice(skipped).map(value => w.littleEndian(value, width))),
    decode(workspace, input, random) {
      const { kernels } = workspace
      const state = room(workspace, DECODER_STATE_BYTES)
      kernels.hybridOpen(state, workspace.region().loadArray(input), input.length, bits)
      sound((skipped > 0 && kernels.hybridPassRun(state, values[0], skipped)) || kernels.hybridSkip(state, skipped))
      return inSteps(workspace, random, values.length - skipped, width, (target, step) =>
        kernels.hybridRead(state, target, width, step),
      )
    },
  }
}

function deltaSpecimen(random: Random): Specimen {
  const width = random.pick([4, 8])
  const bits = random.between(0, 8 * width - 1)
  const values = times(1 + random.size(400), () => random.bits(bits))
  return {
    encoded: w.deltaBinaryPacked(values, 8 * width, {
      deltaBlock: random.pick([
        [128, 4],
        [128, 1],
        [256, 8],
      ]),
    }),
    expected: w.concat(values.map(value => w.littleEndian(value, width))),
    decode(workspace, input, random) {
      const { kernels } = workspace
      const [state, source] = [room(workspace, DECODER_STATE_BYTES), workspace.region().loadArray(input)]
      sound(kernels.deltaOpen(state, source, input.length))
      if (kernels.deltaEnd(state) > source + input.length) throw new Error('the deltas end past their range')
      return inSteps(workspace, random, values.length, width, (target, step) =>
        kernels.deltaRead(state, target, width, step),
      )
    },
  }
}

function byteArraySpecimen(random: Random): Specimen {
  const values = times(random.between(1, 30), () => random.bytes(random.size(300)))
  return {
    encoded: w.concat(values.map(w.lengthPrefixed)),
    expected: w.concat(values),
    decode(workspace, input) {
      const { kernels } = workspace
      const source = workspace.region().loadArray(input)
      const offsets = workspace.region().loadArray(new Int32Array(values.length + 1))
      sound(kernels.measurePlainByteArrays(source, input.length, offsets, values.length) === values.length)
      const length = workspace.view.getUint32(offsets + 4 * values.length, true)
      const target = room(workspace, length)
      kernels.copyPlainByteArrays(source, offsets, target, values.length)
      return workspace.copyOut(Uint8Array, target, length)
    },
  }
}

export const KERNEL_TARGETS: Record<string, Target> = {
  snappy: kernelTarget(90, snappySpecimen),
  lz4: kernelTarget(60, lz4Specimen),
  zstd: kernelTarget(170, zstdSpecimen),
  hybrid: kernelTarget(60, hybridSpecimen),
  delta: kernelTarget(60, deltaSpecimen),
  'byte-arrays': kernelTarget(20, byteArraySpecimen),
}
