// The text of `--help`, which is short, and of `marquet help COMMAND`, which has all that the reference has.

import type { Command, Help, Option } from 'commander'
import { InvalidArgumentError } from '../base/errors.js'
import { flagsByHeading, fullName, groupsOf, manualOf, noteOf, SHARED_HEADINGS, withManual } from './manual.js'
import { print } from './output.js'

const MAX_WIDTH = 100

const widthOf = ({ helpWidth = 80 }: Help): number => Math.min(helpWidth, MAX_WIDTH)
const indented = (text: string, indent: string): string => text.replace(/^(?=.)/gm, indent)
const sentence = (text: string): string => `${text[0].toUpperCase()}${text.slice(1)}.`
const joined = (parts: readonly (string | false | undefined)[]): string => `${parts.filter(Boolean).join('\n\n')}\n`

/** Markdown as plain text: a link becomes its words, and a fenced block is indented. */
function plain(markdown: string): string {
  return markdown
    .replace(/^```.*\n([\s\S]*?)\n```$/gm, (_, code) => indented(code, '  '))
    .replace(/\[([^\]]*)\]\([^)\s]*\)/g, '$1')
    .replace(/^#+ (.*)/gm, '$1:')
}

function list(heading: string, items: readonly (readonly [term: string, text: string])[], help: Help): string | false {
  const termWidth = Math.max(0, ...items.map(([term]) => term.length))
  return (
    items.length > 0 &&
    [heading, ...items.map(([term, text]) => help.formatItem(term, termWidth, text, help))].join('\n')
  )
}

function overview(program: Command, help: Help): string {
  const groups = groupsOf(program)
  const nameWidth = Math.max(
    ...groups.flatMap(group => (group.isCommon ? group.commands : [])).map(one => one.name().length),
  )
  const entry = (command: Command): string =>
    `  ${command.name().padEnd(nameWidth)}  ${command.description()}\n${' '.repeat(nameWidth + 6)}${manualOf(command).examples[0]}`
  const others = groups
    .filter(group => !group.isCommon)
    .map(({ title, commands }) => [title, commands.map(command => command.name()).join(', ')] as const)
  return joined([
    `Usage: marquet [--version] [--no-pager] <command> [options]\n${program.description()}`,
    ...groups
      .filter(group => group.isCommon)
      .map(({ title, commands }) => [`${title}:`, ...commands.map(entry)].join('\n')),
    list('More commands:', others, help),
    'Examples and flags: marquet <command> --help. The rules: marquet help [command].',
  ])
}

function flagItem(option: Option, isFull: boolean): [string, string] {
  const choices = option.argChoices ? ` (${option.argChoices.join(', ')})` : ''
  const note = isFull ? noteOf(option) : undefined
  return [
    option.flags,
    option.description + choices + (option.mandatory ? '; required' : '') + (note ? `. ${plain(note)}` : ''),
  ]
}

function commandHelp(command: Command, help: Help, isFull: boolean): string {
  const { details, examples } = manualOf(command)
  const wrapped = (text: string, indent = ''): string =>
    indented(help.boxWrap(text, widthOf(help) - indent.length), indent)
  const headings = flagsByHeading(command)
  const isListed = ([heading]: (typeof headings)[number]): boolean => isFull || !SHARED_HEADINGS.includes(heading)
  const named = headings
    .filter(heading => !isListed(heading))
    .map(([heading, options]) => [heading, options.map(option => option.long).join(' ')] as const)
  const helpCommand = fullName(command).replace('marquet', 'marquet help')
  return joined([
    `Usage: ${fullName(command)} ${command.usage()}`,
    wrapped(isFull && details ? plain(details) : sentence(command.description())),
    examples.length > 0 && `Examples:\n${indented(examples.join('\n'), '  ')}`,
    list(
      'Arguments:',
      command.registeredArguments.map(one => [one.name(), one.description]),
      help,
    ),
    list(
      'Parts:',
      command.commands.map(part => [part.name(), part.description()]),
      help,
    ),
    ...headings.filter(isListed).map(([heading, options]) =>
      list(
        heading,
        options.map(one => flagItem(one, isFull)),
        help,
      ),
    ),
    list(`More flags, which ${helpCommand} explains:`, named, help),
    !isFull && named.length === 0 && `For its rules, see ${helpCommand}.`,
  ])
}

export function shortHelp(command: Command, help: Help): string {
  help.helpWidth = widthOf(help)
  return command.parent ? commandHelp(command, help, false) : overview(command, help)
}

function fullHelp(program: Command, names: readonly string[]): string {
  const command = names.reduce((parent, name) => {
    const found = parent.commands.find(one => one.name() === name)
    if (!found)
      throw new InvalidArgumentError(`${fullName(parent)} has no command ${name}; see ${fullName(parent)} --help`)
    return found
  }, program)
  const help = program.createHelp()
  help.helpWidth = Math.min(process.stdout.columns || 80, MAX_WIDTH)
  if (command !== program) return commandHelp(command, help, true)
  return `${overview(program, help)}\n${help.boxWrap(plain(manualOf(program).details ?? ''), help.helpWidth)}\n`
}

export function addHelpCommand(program: Command): void {
  const command = program
    .command('help')
    .description("print a command's rules and all its flags")
    .argument('[command...]', 'a command, or none for the rules that all of them share')
    .action((names: string[]) => print(fullHelp(program, names)))
  withManual(command, { group: 'setup', isPaged: true, examples: ['marquet help cat', 'marquet help inspect pages'] })
}
