import { open } from '../../../src/index.js'
import { times } from '../../kernels/random.js'
import { drawFilter } from '../../scan/random-filter.js'
import { drawTable } from '../../scan/random-table.js'
import type { Target } from '../harness/trial.js'
import { mutateText } from '../mutate/text.js'

const VOCABULARY = [
  ...'( ) , . - + = <> != < >= % _ : T Z e E 1e999 1e-999 1e999999999 0x1 .5 9999999999999999999999999999999999999999999 f0 f1'.split(
    ' ',
  ),
  ...[
    'NOT',
    'AND',
    'OR',
    'IN',
    'IS',
    'NULL',
    'LIKE',
    'BETWEEN',
    'DISTINCT FROM',
    'TRUE',
    'DATE',
    'TIME',
    'TIMESTAMP',
  ].map(word => ` ${word} `),
  ...[
    "''",
    "'NaN'",
    "'-Infinity'",
    "'2024-02-30'",
    "'+999999-12-31T24:00:00+99:99'",
    '""',
    'NOT (',
    'intersects(',
    'intersects(f0, 1, 2, 3, 4) OR ',
    '+14:00',
  ],
]

/** Damaged text is parsed, bound to a sound file's schema, and run. */
export const filterText: Target = {
  share: 25,
  checkedShare: 0.1,
  async prepare(random) {
    const { root, files, options } = drawTable(random, 4)
    const dataset = await open(files[0], options)
    const texts = times(20, () => drawFilter(random, root).sql)
    return random => {
      const text = mutateText(random, random.pick(texts), VOCABULARY)
      return () => dataset.scan({ threads: 1 }).where(text).select('f0').toArray()
    }
  },
}
