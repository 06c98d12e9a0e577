// Writes docs/reference/command.md from the command's definitions. With --check, fails if that page is stale.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { build } from 'esbuild'

const PAGE = 'docs/reference/command.md'

async function loadDefinitions() {
  const contents = "export * from './manual.js'; export * from './program.js'"
  const withoutActions = {
    name: 'without-actions',
    setup: ({ onResolve }) =>
      onResolve({ filter: /./ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : null)),
  }
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: 'src/cli' },
    bundle: true,
    write: false,
    format: 'esm',
    platform: 'node',
    alias: { commander: import.meta.resolve('commander') },
    external: ['file:*'],
    plugins: [withoutActions],
  })
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)
}

const { createProgram, flagsByHeading, fullName, groupsOf, manualOf, noteOf, SHARED_HEADINGS } = await loadDefinitions()
const program = createProgram()

const code = text => `\`${text}\``
const anchorOf = heading => `#${heading.toLowerCase().replaceAll(' ', '-')}`
const linkTo = command => `[${code(command.name())}](${anchorOf(fullName(command))})`
const escaped = text => text.replace(/[*_<$\\]/g, '\\$&')
const sentence = text => `${escaped(text.replace(/^[a-z](?=[a-z]*\b)/, letter => letter.toUpperCase()))}.`
const row = cells => `| ${cells.map(cell => cell.replaceAll('|', '\\|')).join(' | ')} |`
const table = (names, rows) => [names, names.map(() => '---'), ...rows].map(row).join('\n')
const withSubcommands = command => [command, ...command.commands.flatMap(withSubcommands)]

function flagRow(option) {
  const choices = option.argChoices && `One of ${option.argChoices.map(code).join(', ')}.`
  const [first, ...rest] = option.description.split(' ')
  const startsWithChoice = option.argChoices?.includes(first)
  const description = startsWithChoice
    ? `It is ${code(first)} ${escaped(rest.join(' '))}.`
    : sentence(option.description)
  const meaning = [choices, description, option.mandatory && 'It is required.', noteOf(option)]
  return [code(option.flags), meaning.filter(Boolean).join(' ')]
}

const groups = groupsOf(program)
const commands = groups.flatMap(group => group.commands).flatMap(withSubcommands)
const undescribed = withSubcommands(program)
  .slice(1)
  .filter(command => !commands.includes(command) || manualOf(command).examples.length === 0)
if (undescribed.length > 0) console.warn(`These need a group and an example: ${undescribed.map(fullName).join(', ')}`)

/** The rows, by flag, that most commands with this heading have. Any other flag is in its command's own table. */
function sharedRows(heading) {
  const lists = commands.flatMap(flagsByHeading).flatMap(([name, options]) => (name === heading ? [options] : []))
  const rows = lists.flat().map(option => [option.flags, flagRow(option)])
  const isUsual = ([, row]) => rows.filter(([, other]) => String(other) === String(row)).length > lists.length / 2
  return new Map(rows.filter(isUsual))
}
const shared = new Map(SHARED_HEADINGS.map(heading => [heading, sharedRows(heading)]))
const isShared = option => String(shared.get(option.helpGroupHeading)?.get(option.flags)) === String(flagRow(option))
const titleOf = heading => `Flags for ${heading.slice(0, -1).replace(/^(?!Iceberg)./, letter => letter.toLowerCase())}`

function sharedFlagsOf(command) {
  const links = flagsByHeading(command).flatMap(([heading, options]) => {
    const taken = options.filter(isShared)
    if (taken.length === 0) return []
    const all = [...shared.get(heading).keys()]
    const lacking = all.filter(flags => !options.some(option => option.flags === flags))
    const names = list => list.map(flags => code(/--[\w-]+/.exec(flags)[0])).join(', ')
    const some = lacking.length < taken.length ? `not ${names(lacking)}` : `only ${names(taken.map(one => one.flags))}`
    const link = `[${titleOf(heading).slice('Flags for '.length)}](${anchorOf(titleOf(heading))})`
    return lacking.length > 0 ? `${link} (${some})` : link
  })
  return links.length > 0 && `It also takes the flags for ${new Intl.ListFormat('en-GB').format(links)}.`
}

function sectionOf(command) {
  const { details, examples } = manualOf(command)
  const operands = command.registeredArguments.map(operand => [code(operand.name()), sentence(operand.description)])
  const own = flagsByHeading(command).flatMap(([, options]) => options.filter(option => !isShared(option)))
  const rows = [...operands, ...own.map(flagRow)]
  return [
    `### ${fullName(command)}`,
    code(`${fullName(command)} ${command.usage()}`),
    details ?? sentence(command.description()),
    examples.length > 0 && `\`\`\`sh\n${examples.join('\n')}\n\`\`\``,
    rows.length > 0 && table(['Argument', 'Meaning'], rows),
    sharedFlagsOf(command),
  ]
}

const summaries = groups.flatMap(group => group.commands).map(one => [linkTo(one), sentence(one.description())])
const parts = [
  '<!-- Made from the definitions in src/cli by `npm run reference`. Edit those, not this page. -->',
  '# The command',
  program.description(),
  table(['Command', 'What it does'], summaries),
  manualOf(program).details,
  ...groups.flatMap(group => [`## ${group.title}`, ...group.commands.flatMap(withSubcommands).flatMap(sectionOf)]),
  '## Flags that commands share',
  ...[...shared]
    .filter(([, rows]) => rows.size > 0)
    .flatMap(([heading, rows]) => [`### ${titleOf(heading)}`, table(['Flag', 'Meaning'], [...rows.values()])]),
]
const page = `${parts.filter(Boolean).join('\n\n')}\n`

if (!process.argv.includes('--check')) {
  mkdirSync(dirname(PAGE), { recursive: true })
  writeFileSync(PAGE, page)
} else if (undescribed.length > 0 || readFileSync(PAGE, 'utf8') !== page) {
  console.error(`${PAGE} does not match the command's definitions. Run npm run reference.`)
  process.exitCode = 1
}
