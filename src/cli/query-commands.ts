// Declares the commands that print rows, aggregates, plans, schemas and snapshots.

import { type Command, Option } from 'commander'
import { agg, cat, countRows, explain, head, schema, snapshots, sql } from './commands.js'
import {
  collect,
  computedColumnsOption,
  countFrom,
  formatOption,
  headerOption,
  orderOption,
  queryCommand,
  scanCommand,
  sourceCommand,
  statsOption,
  withAggregateFlags,
  withCatalogFlags,
  withEncodingFlags,
  withEscapeFlags,
  withOrderFlags,
  withOutputFlags,
  withRowFlags,
} from './flag-groups.js'
import { FORMATS, ROW_FORMATS } from './formats.js'
import { withManual } from './manual.js'

const HEAD_ROWS = 10

function addHead(program: Command): void {
  const command = scanCommand(program.command('head'), 'print the first ten rows')
    .option('-n, --limit <rows>', `how many rows to print; ${HEAD_ROWS} unless given`, countFrom(0))
    .addOption(computedColumnsOption())
    .addOption(orderOption())
  withEncodingFlags(withOutputFlags(command, ROW_FORMATS)).action((operands: string[], flags) => {
    // The parser takes the `-5` of `head -5` for an operand.
    const count = operands.findLast(operand => /^-\d+$/.test(operand))
    const sources = operands.filter(operand => operand !== count)
    if (sources.length === 0) command.error("error: missing required argument 'source'")
    return head(sources, { limit: count ? -Number(count) : HEAD_ROWS, ...flags })
  })
  withManual(command, {
    group: 'look',
    isPaged: true,
    details:
      'Prints the first rows as `cat` does, and reads no more than it needs for them. `-5` is short for `-n 5`. It uses the pager only if you ask for more rows than the terminal has lines.',
    examples: ['marquet head trips.parquet', `marquet head trips/ -n 3 -c trip_id,driver.name -w 'tip_amount > 0'`],
  })
}

function addCount(program: Command): void {
  const command = scanCommand(program.command('count'), 'print the number of rows')
    .optionsGroup('Output:')
    .addOption(statsOption())
    .action(countRows)
  withManual(command, {
    group: 'look',
    details:
      "Prints a bare number, on a terminal too. The count comes from footers or a table's metadata where those can give it. With `--where`, the command reads the filter's columns, and only where statistics leave the answer open. A table's deleted rows are not counted.",
    examples: [`marquet count trips.parquet --where 'fare_amount > 100'`, 'marquet count warehouse/db/trips'],
  })
}

function addCat(program: Command): void {
  const command = withRowFlags(scanCommand(program.command('cat'), 'print rows'))
  withEncodingFlags(withOutputFlags(command, ROW_FORMATS)).action(cat)
  withManual(command, {
    group: 'query',
    isPaged: true,
    details: `Prints the rows of its sources, or those that the flags choose.

The flags apply in this order: \`--where\`, \`--columns\`, \`--distinct\`, \`--order-by\`, \`--sample\`, \`--offset\`, \`--limit\` and \`--tail\`. A flag that takes a list or a condition may be repeated. \`head\`, \`convert\`, \`append\`, \`explain\`, \`plan\` and \`profile\` choose rows by the same rules.

In \`--columns\`, an item that is the name of a column means that column, even with spaces or hyphens in it, as in \`unit price\`. Anything else is [SQL](sql.md), as is all of \`--where\` and \`--order-by\`. There such a name needs quotes: \`"unit price" * 2 AS twice\`.

\`--where\` and \`--order-by\` can name computed columns, and columns that are not selected. With \`--distinct\`, the order sees only the selected ones. If a computed column has the name of a stored one, \`--where\` means the stored one, and \`--order-by\` the computed one.`,
    notes: {
      '--columns':
        'A path such as `driver.name` keeps that part of a nested column, and `*` stands for all the columns.',
      '--distinct': 'The rows then come in no particular order.',
      '--sample':
        'Each row is as likely as any other, and the rows keep their order. If there are fewer, you get them all. `plan` cannot take it.',
      '--order-by':
        'Each key is an expression, a name or a position, with `asc` or `desc` and `nulls first` or `nulls last`.',
    },
    examples: [
      `marquet cat trips.parquet -c trip_id,driver -w 'fare_amount > 100'`,
      'marquet cat trips.parquet --sample 100 --seed 42',
      'marquet cat trips.parquet --format csv > trips.csv',
      `marquet cat trips/ -c 'trip_id, tip_amount / fare_amount AS rate' --order-by 'rate desc' -n 10`,
      'marquet cat warehouse/db/trips --as-of 2024-01-31T12:00:00Z',
    ],
  })
}

function addAgg(program: Command): void {
  const command = scanCommand(program.command('agg'), 'compute aggregates, of all rows or of each group')
  withEscapeFlags(withOutputFlags(withOrderFlags(withAggregateFlags(command, true)))).action(agg)
  withManual(command, {
    group: 'query',
    isPaged: true,
    details: `Prints one row of aggregates, or with \`--group-by\` a row for each group. The result has the keys of \`--group-by\`, and then the items of \`--select\`. A key that \`--select\` repeats is given once, and an item without \`AS\` is named as it was typed.

\`--where\` filters the rows, and \`--having\` the groups. \`--order-by\`, \`--offset\`, \`--limit\` and \`--tail\` apply to the groups. A key that is the name of a column means that column, even with spaces in it. Everything else is [SQL](sql.md).`,
    examples: [
      `marquet agg trips/ --select 'count(*)' --group-by payment_type`,
      `marquet agg 'trips/*.parquet' --select 'count(DISTINCT driver.name) AS drivers' \\
  --group-by 'hour(pickup_at) AS hour' --having 'drivers > 1' --order-by 'drivers desc'`,
    ],
  })
}

function addSql(program: Command): void {
  const command = queryCommand(program.command('sql'), 'run a SELECT over one table', [
    '<query>',
    'a SELECT, or with EXPLAIN before it what that reads and skips',
  ]).option(
    '--param <name=text>',
    'the value of $name: text, or after := a literal such as 9.50 or a list for IN',
    collect,
  )
  withEncodingFlags(withOutputFlags(command, ROW_FORMATS)).action(sql)
  withManual(command, {
    group: 'query',
    isPaged: true,
    details: `Runs one query in [Marquet's SQL](sql.md), and prints its rows as \`cat\` does:

\`\`\`text
SELECT [DISTINCT] *, expression [AS name], … FROM source
[WHERE …] [GROUP BY … | ALL] [HAVING …] [ORDER BY …] [LIMIT n] [OFFSET n]
\`\`\`

\`FROM\` takes any source in single quotes, \`'-'\` included, or several as \`['a.parquet', 'b.parquet']\`. A plain name needs no quotes, so with \`--catalog\` it is \`FROM namespace.table\`. The query may have comments, as in \`marquet sql "$(cat report.sql)"\`. With \`EXPLAIN\` before it, the command prints the plan, as text or with \`--format json\`.`,
    notes: {
      '--param': `\`name=007\` is text, whatever it looks like; where it is compared with a column, it is read as that column's type. \`name:=9.50\` and \`"name:=DATE '2024-01-31'"\` are SQL literals, for arithmetic or \`LIMIT\`, and \`name:=1,2,3\` is a list for \`IN ($name)\`. The names \`1\`, \`2\` and so on give \`$1\` and \`?\`. A parameter never becomes text of the query. Put the query in the shell's single quotes, so that the shell leaves \`$name\` alone.`,
    },
    examples: [
      `marquet sql "select median(fare_amount) from 'trips.parquet'"`,
      `marquet sql 'select * from trips where driver.name = $name limit $n' --param name=Ada --param n:=5`,
      `marquet sql "explain select count(*) from 'trips/' where year(pickup_at) = 2024"`,
    ],
  })
}

function addExplain(program: Command): void {
  const command = scanCommand(program.command('explain'), 'show what a query reads and what it skips')
  withAggregateFlags(withRowFlags(command), false)
    .optionsGroup('Output:')
    .addOption(new Option('-f, --format <format>', 'text unless given').choices(['text', 'json']))
    .action(explain)
  withManual(command, {
    group: 'examine',
    isPaged: true,
    details:
      'Shows which files, row groups and pages a `cat` or `agg` with the same flags would read, and what rules out the others. Use it to learn why [a scan](../concepts/scans.md) is slow.',
    examples: [`marquet explain trips/ --where 'fare_amount > 100'`],
  })
}

function addSchema(program: Command): void {
  const formats = ['text', 'typescript', 'json']
  const command = sourceCommand(program.command('schema'), 'print the columns and their types')
    .optionsGroup('Output:')
    .addOption(
      new Option('-f, --format <format>', 'text unless given; typescript is a Row interface for open<Row>()').choices(
        formats,
      ),
    )
    .action(schema)
  withManual(command, {
    group: 'look',
    isPaged: true,
    details:
      "Prints the schema in Parquet's `message {…}` form, as a tree in JSON, or as a TypeScript interface for its rows. A table's columns are shown in their Parquet form, with field ids.",
    examples: [
      'marquet schema trips.parquet',
      'marquet schema trips/ --format typescript > row.ts',
      'gunzip < trips.parquet.gz | marquet schema -',
    ],
  })
}

export function addQueryCommands(program: Command): void {
  for (const add of [addHead, addCount, addSchema, addCat, addAgg, addSql, addExplain]) add(program)
}

export function addSnapshotsCommand(program: Command): void {
  const command = withCatalogFlags(program.command('snapshots'))
    .description("list an Iceberg or Delta table's snapshots")
    .argument('<table>', "the table's folder, metadata file or URL")
    .optionsGroup('Sources:')
    .addOption(headerOption())
    .optionsGroup('Output:')
    .addOption(formatOption(FORMATS))
  withEscapeFlags(command).action(snapshots)
  withManual(command, {
    group: 'tables',
    isPaged: true,
    details: `Prints a row for each snapshot, oldest first. Give its \`snapshot_id\` to \`--snapshot\` to read the table as it was then.

For an Iceberg table, the columns are \`snapshot_id\`, \`parent_id\`, \`sequence_number\`, \`committed_at\`, \`operation\`, \`schema_id\`, \`refs\`, \`added_records\` and \`total_records\`. For a Delta table, the rows are the commits that its log still has, with \`snapshot_id\` (the version), \`committed_at\` and \`operation\`. Every format but \`table\` adds the writer's whole \`summary\`.`,
    examples: [
      'marquet snapshots warehouse/db/trips',
      'marquet snapshots --catalog https://catalog.example.com db.trips',
    ],
  })
}
