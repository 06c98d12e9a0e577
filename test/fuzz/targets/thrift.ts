import { parseBloomHeader } from '../../../src/file/bloom-filter.js'
import { parseColumnIndex } from '../../../src/format/indexes.js'
import { parsePageHeader } from '../../../src/format/page-header.js'
import type { Target } from '../harness/trial.js'
import { mutateBytes } from '../mutate/bytes.js'
import { ByteWriter } from '../mutate/streams.js'
import { copyOf, itemsAt, mutateThrift, type Node, writeValue } from '../mutate/thrift.js'
import { drawSpecimen } from '../parquet/specimens.js'

type Parse = (bytes: Uint8Array) => unknown

/** Small structs, parsed without a file around them, which is many times as quick. */
export const thrift: Target = {
  share: 80,
  checkedShare: 0,
  seedsPerSpecimen: 500,
  async prepare(random) {
    const structs = (await drawSpecimen(random)).chunks.flatMap(({ pages, columnIndex, bloom }) => {
      const found: [Node | undefined, Parse][] = [
        [pages[0]?.header, parsePageHeader],
        [pages.at(-1)?.header, parsePageHeader],
        [columnIndex, bytes => parseColumnIndex(bytes, itemsAt(columnIndex, 1).length)],
        [bloom?.header, parseBloomHeader],
      ]
      return found.filter((pair): pair is [Node, Parse] => pair[0] !== undefined)
    })
    return random => {
      const [original, parse] = random.pick(structs)
      const [struct, output] = [copyOf(original), new ByteWriter()]
      const damagesFields = random.chance(0.6)
      if (damagesFields) mutateThrift(random, struct)
      writeValue(output, struct)
      const bytes = damagesFields ? output.bytes : mutateBytes(random, output.bytes)
      return async () => parse(bytes)
    }
  },
}
