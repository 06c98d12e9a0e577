// What a command's definition says about it beyond its one line. `--help`, `marquet help` and the reference are made of this.

import type { Command, Option } from 'commander'

/** The groups of `marquet --help`, in order. Each command of a common group is shown with an example. */
export const GROUPS = {
  look: { title: 'Look at a file', isCommon: true },
  query: { title: 'Query', isCommon: true },
  convert: { title: 'Convert and compare', isCommon: true },
  examine: { title: 'Examine files and queries', isCommon: false },
  tables: { title: 'Work with lake tables', isCommon: false },
  tasks: { title: 'Spread a query over machines', isCommon: false },
  setup: { title: 'Get help', isCommon: false },
} as const

/** Sentences about flags, by their long names, such as `--types`. */
export type FlagNotes = Readonly<Record<`--${string}`, string>>

/** Its text is Markdown that also reads well as plain text. Links are relative to `docs/reference/`. */
export interface Manual {
  /** A subcommand has none. */
  readonly group?: keyof typeof GROUPS
  /** Paragraphs that say what the command is for, and then its rules. */
  readonly details?: string
  readonly notes?: FlagNotes
  /** Command lines, the simplest first. The test of the docs runs each, in order. */
  readonly examples: readonly string[]
  /** Whether it can print much, and so uses the pager on a terminal. */
  readonly isPaged?: boolean
}

const manuals = new Map<Command, Manual>()
const notes = new Map<Option, string>()

/** Adds notes to flags that the command already has. */
export function withNotes(command: Command, flagNotes: FlagNotes): Command {
  for (const [name, note] of Object.entries(flagNotes)) {
    const option = command.options.find(({ long }) => long === name)
    if (!option) throw new Error(`${command.name()} has no flag ${name}`)
    notes.set(option, note)
  }
  return command
}

/** Call it once the command has its flags. */
export function withManual(command: Command, manual: Manual): Command {
  manuals.set(command, manual)
  return withNotes(command, manual.notes ?? {})
}

export const manualOf = (command: Command): Manual => manuals.get(command) ?? { examples: [] }

export const noteOf = (option: Option): string | undefined => notes.get(option)

/** The commands of each group, in the order in which they were defined. */
export function groupsOf(program: Command): { title: string; isCommon: boolean; commands: Command[] }[] {
  return Object.entries(GROUPS)
    .map(([name, group]) => ({ ...group, commands: program.commands.filter(one => manualOf(one).group === name) }))
    .filter(({ commands }) => commands.length > 0)
}

/** Flags under these headings mean the same in many commands, so `--help` only names them, and the reference has them once. */
export const SHARED_HEADINGS: readonly string[] = [
  'Values:',
  'Sources:',
  'Reading:',
  'Text input:',
  'Time travel:',
  'Iceberg catalogs:',
  'Encrypted files:',
]

/** A command's flags under their headings: its own first, and then the shared ones. */
export function flagsByHeading({ options }: Command): [heading: string, options: Option[]][] {
  const headingOf = (option: Option): string => option.helpGroupHeading ?? 'Options:'
  const visible = options.filter(option => !option.hidden)
  return [...new Set(visible.map(headingOf))]
    .sort((a, b) => SHARED_HEADINGS.indexOf(a) - SHARED_HEADINGS.indexOf(b))
    .map(heading => [heading, visible.filter(option => headingOf(option) === heading)])
}

/** Such as `marquet inspect pages`. */
export const fullName = (command: Command): string =>
  command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name()
