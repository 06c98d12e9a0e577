// Declares `diff`. Its code is loaded only when it is run.

import { type Command, Option } from 'commander'
import { countFrom, join, scanCommand } from '../flag-groups.js'
import { withManual } from '../manual.js'
import { exitStatus } from '../output.js'

const TROUBLE = 2

const DETAILS = `Compares the columns of two sources, and then their rows. It shows the first differences, with \`-\` for the first source and
\`+\` for the second, and then counts them all. The exit status is 0 if the sources are the same, 1 if they differ, and 2 for any trouble.
Each source is anything that \`cat\` reads, and flags such as \`--columns\` and \`--where\` apply to both. A flag that suits only one
of them, such as \`--delimiter\` for CSV or \`--snapshot\` for a table, applies to that one. With \`--catalog\`,
\`--header\` goes to the catalog alone.

Rows are compared by position, counted from 0, unless you give \`--key\` or \`--any-order\`. Those sort both sources, in
[bounded memory](sql.md#order), unless the rows turn out to be the same by position.

It compares what the data means. Codecs, encodings, row groups, metadata, the order of columns and whether a column is required make no
difference. Columns and the fields of structs match by name. Null equals null, NaN equals NaN, and \`-0\` equals \`0\`. The order of a map's
entries and the encoding of a variant do not count. Text, JSON and geometries are compared byte for byte.

A column whose type has changed is a difference, but its values are still compared where that can be done exactly:

- Integers, decimals and floats compare by value. The double 0.1 equals the decimal 0.10, but not the 32-bit float that is nearest to it.
- Dates and timestamps compare in any unit, and so do times and durations. A date is its midnight, and a local time is taken for UTC.
- Text, binary and UUIDs compare by their bytes. Beside text, a UUID is its usual spelling in small letters.`

export function addDiffCommand(program: Command): void {
  const command = scanCommand(program.command('diff'), 'compare the columns and rows of two sources', [
    '<a>',
    'a file, folder, glob, URL or table; - is standard input',
  ])
    .argument('<b>', 'the one to compare it with')
    .option('-c, --columns <columns>', "compare only these, such as 'fare, round(tip, 2) AS tip'", join)
    .option('-k, --key <columns>', 'pair rows by these columns, not by position', join)
    .addOption(new Option('--any-order', 'compare whole rows in any order, where there is no key').conflicts('key'))
    .option('--ignore-types', 'let a column change its type, if its values can still be compared')
    .option('--snapshot-a <id>', 'read this snapshot or version of the first table, whatever other flags say')
    .option('--snapshot-b <id>', 'the same for the second')
    .optionsGroup('Output:')
    .addOption(new Option('-f, --format <format>', 'text unless given').choices(['text', 'jsonl']))
    .option('-n, --limit <rows>', 'the most rows to show; 10 in text, and all in jsonl, unless given', countFrom(0))
    .option('-q, --quiet', 'print nothing, and stop at the first difference')
    .optionsGroup('Values:')
    .option('--binary-as-string', 'read unannotated binary as UTF-8 text instead of showing its bytes')
    .option('--time-as-integer', 'read a TIME as its stored count since midnight, which may lie outside a day')
    .option('--int96-zone <zone>', 'the time zone of a writer that stored INT96 timestamps as local time')
    .action(async (a, b, flags) => {
      process.exitCode = exitStatus.failure = TROUBLE
      await (await import('./diff.js')).diff([a, b], flags)
    })
  withManual(command, {
    group: 'convert',
    isPaged: true,
    details: DETAILS,
    notes: {
      '--key': `A key may be null and may repeat. Among the rows of one key, equal rows pair off in any order. If one row is then left on
each side, it has changed. Otherwise each row that is left is only in its source.`,
      '--format': `In \`jsonl\`, each line has a \`kind\`. A \`column\` has its name and type in \`a\` and \`b\`. A row that is \`changed\`,
\`removed\` or \`added\` has its \`row\` or \`key\`, and the values that differ in \`a\` and \`b\`. The last line is the \`summary\`.`,
    },
    examples: [
      'marquet diff trips.parquet trips/ --key trip_id',
      "marquet diff trips.parquet trips/ --columns fare_amount --where 'fare_amount > 20'",
      'marquet diff trips.parquet trips/ --any-order --ignore-types --format jsonl',
    ],
  })
}
