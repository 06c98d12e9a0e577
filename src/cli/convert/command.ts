// Declares `convert`. Its code is loaded only when it is run.

import type { Command } from 'commander'
import { scanCommand, withEncodingFlags, withRowFlags, withValueFlags } from '../flag-groups.js'
import { withManual } from '../manual.js'
import { withConvertFlags } from './flags.js'

export function addConvertCommand(program: Command): void {
  const command = scanCommand(program.command('convert'), 'write Parquet, a table, CSV or JSON as another file', [
    '<files...>',
    'the inputs, then the output; - is standard input or output',
  ])
  withEncodingFlags(withValueFlags(withConvertFlags(withRowFlags(command))))
    .usage('[options] <input...> <output>')
    .action(async (files, flags) => (await import('./convert.js')).convert(files, flags))
  withManual(command, {
    group: 'convert',
    isPaged: true,
    details: `Copies rows into a new file, in the format that its extension names. The last operand is the output, and those before it are sources: Parquet, [CSV or JSON](text-formats.md), or one table. The flags that choose rows are those of \`cat\`. A flag that does not apply to the formats is wrong usage.

The output may be on a disk or in a bucket. It gets its name only when it is whole, so a failure or Ctrl+C leaves no file, and does not harm one that was there. An input is never replaced: not through a link, nor as a file in an input's folder, glob or table.

The inputs' schemas are merged, so the output has every column of any file, in a type that holds all its values. That takes a read of every footer before the first row.

An output that ends in \`/\`, or has a flag for folders, is [a folder of Parquet files](../concepts/writing.md#folders). A failure leaves none of its new files. Text that joins a folder's files is read as strings or doubles wherever those files have such a column.

A copy of Parquet keeps its types and field ids, and gives legacy lists and maps the standard layout. It keeps the key-value metadata on which all inputs agree, as far as that is still true:

- Keys that describe the writer's version, calendar, zone, chunking or partitions are left out, and \`ARROW:schema\` is made anew.
- The schemas of R, Hugging Face, Iceberg, Spark, Avro, Protobuf, Thrift and Pig are left out if the columns or their types change. The last four also go if a list's layout changes, and R's if rows are dropped, reordered or joined from several files.
- \`pandas\` loses the entries of columns that change, and a range index that no longer fits the rows.
- \`geo\` is left out if one of its columns changes, or if the files disagree on its encoding, coordinate system or edges. It loses its \`bbox\` if rows are dropped. The boxes and geometry types of several files are joined.`,
    notes: {
      '--to':
        'The extensions are `.parquet`, `.parq` and `.pq`; `.csv`; `.tsv` and `.tab`; `.json`, which is one array; `.jsonl` and `.ndjson`; `.arrow` and `.feather`; and `.arrows`. Text is gzipped if its name ends in `.gz`. The output `-` needs this flag. Arrow can be written, but not read. In an Arrow file only categoricals have dictionaries, which are held in memory until the last batch.',
      '--sql':
        "The query is in [Marquet's SQL](sql.md). Its `FROM` takes any plain name, which stands for all the inputs. Of the other flags that choose rows, only `--order-by` goes with it, and sorts its result.",
      '--no-merge-schema':
        "Parquet files then give only the first one's columns, and CSV files must all have the same.",
      '--parquet-encoding':
        '`auto` keeps to encodings that [every reader takes](../concepts/writing.md#other-readers). `smallest` also tries deltas and byte-stream split.',
      '--partition-by': "To partition by an expression, name it first, as in `--columns '*, pickup_at::date AS day'`.",
      '--append': 'Without this flag or `--replace`, a folder that has files is refused.',
      '--replace':
        'They are deleted once all the new files are in place. The flag is refused if an input lies in the folder.',
    },
    examples: [
      'marquet convert sales.csv sales.parquet --codec zstd',
      `marquet convert 'logs/*.jsonl.gz' logs.parquet --bloom-filter user_id`,
      `marquet convert trips/ dear.csv.gz --where 'fare_amount > 100'`,
      'marquet convert trips/ by-payment/ --partition-by payment_type',
      'cat sales.csv | marquet convert - - --from csv --to jsonl --types id:string',
    ],
  })
}
