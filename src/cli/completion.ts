// Scripts with which shells complete the command. Each holds all that it offers, so that pressing Tab never waits for Node.

import { Argument, type Command, type Option } from 'commander'
import { fullName, withManual } from './manual.js'
import { print } from './output.js'

/** What can follow the words that name a command. */
interface Level {
  /** Such as `marquet inspect`. */
  readonly path: string
  readonly flags: readonly Flag[]
  /** Its subcommands, or the choices of its operand. */
  readonly words: readonly Word[]
  readonly takesFiles: boolean
}

interface Word {
  readonly name: string
  readonly description: string
}

interface Flag {
  readonly names: readonly string[]
  readonly description: string
  /** What its value can be: some words, a file, or with no words anything. It is undefined if the flag takes no value. */
  readonly value?: readonly string[] | 'file'
}

const COMMON_FLAGS: readonly Flag[] = [{ names: ['-h', '--help'], description: 'show the help' }]

function flagOf({ short, long, description, required, argChoices, flags }: Option): Flag {
  const value = argChoices ?? (flags.endsWith('<path>') ? 'file' : [])
  return { names: [short ?? [], long ?? []].flat(), description, value: required ? value : undefined }
}

const wordOf = (command: Command): Word => ({ name: command.name(), description: command.description() })

function levelsOf(command: Command, program: Command): Level[] {
  // The first subcommand is the default one, whose flags and files can follow its parent's name.
  const { options, registeredArguments } = (command !== program && command.commands[0]) || command
  const choices = registeredArguments.flatMap(operand => operand.argChoices ?? [])
  const commands = command.name() === 'help' ? program.commands : command.commands
  const everywhere = command === program ? [] : program.options.filter(option => option.long === '--no-pager')
  const level = {
    path: fullName(command),
    flags: [...[...options, ...everywhere].filter(option => !option.hidden).map(flagOf), ...COMMON_FLAGS],
    words: [...commands.map(wordOf), ...choices.map(name => ({ name, description: '' }))],
    takesFiles: registeredArguments.some(operand => !operand.argChoices && !/^(query|command)$/.test(operand.name())),
  }
  return [level, ...command.commands.flatMap(subcommand => levelsOf(subcommand, program))]
}

/** Bash, zsh and fish all read this as the text itself. */
const quoted = (text: string): string => `'${text.replace(/['\\]/g, "'\\$&'")}'`

const subcommandPaths = (levels: readonly Level[]): string[] => levels.slice(1).map(({ path }) => quoted(path))

function bash(levels: readonly Level[]): string {
  function caseOf({ path, flags, words, takesFiles }: Level): string {
    const withValue = (isWanted: (value: NonNullable<Flag['value']>) => boolean): Flag[] =>
      flags.filter(({ value }) => value && isWanted(value))
    const branch = (some: readonly Flag[], body: string): string[] =>
      some.length > 0 ? [`        ${some.flatMap(flag => flag.names).join('|')}) ${body} ;;`] : []
    return [
      `    ${quoted(path)})`,
      '      case $prev in',
      ...withValue(value => value !== 'file' && value.length > 0).flatMap(flag =>
        branch([flag], `words=${quoted((flag.value as string[]).join(' '))}`),
      ),
      ...branch(
        withValue(value => value === 'file'),
        'files=1',
      ),
      ...branch(
        withValue(value => value.length === 0),
        ':',
      ),
      `        *) flags=${quoted(flags.flatMap(flag => flag.names).join(' '))}`,
      `           operands=${quoted(words.map(word => word.name).join(' '))} files=${takesFiles ? 1 : ''} ;;`,
      '      esac ;;',
    ].join('\n')
  }
  return `_marquet() {
  local cur=$2 prev=$3 level=marquet word words= flags= operands= files= isFirst=1
  # Bash splits --format=csv at the equals sign.
  [[ $prev == = ]] && prev=\${COMP_WORDS[COMP_CWORD-2]}
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == --no-pager ]] && continue
    case "$level $word" in
      ${subcommandPaths(levels).join('|')}) level+=" $word" ;;
      *) isFirst=; break ;;
    esac
  done
  case $level in
${levels.map(caseOf).join('\n')}
  esac
  if [[ $cur == -* && $flags ]]; then words=$flags files=
  elif [[ $isFirst ]]; then words+=$operands
  fi
  COMPREPLY=($(compgen -W "$words" -- "$cur"))
  if [[ $files && \${#COMPREPLY[@]} == 0 ]]; then
    compopt -o default 2>/dev/null
  elif [[ $files ]]; then
    compopt -o filenames 2>/dev/null
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$cur")
  fi
}
# Bash 3, which macOS has, cannot turn on the completion of files case by case.
if ((BASH_VERSINFO[0] < 4)); then complete -o default -F _marquet marquet; else complete -F _marquet marquet; fi
`
}

function zsh(levels: readonly Level[]): string {
  const escaped = (text: string): string => text.replace(/[[\]\\:]/g, '\\$&')
  function specsOf({ names, description, value }: Flag): string[] {
    const action = value === 'file' ? '_files' : value?.length ? `(${value.join(' ')})` : ' '
    const spec = (name: string): string =>
      `*${name}${value ? (name.startsWith('--') ? '=' : '+') : ''}[${escaped(description)}]${value ? `:value:${action}` : ''}`
    return names.map(name => quoted(spec(name)))
  }
  function caseOf({ path, flags, words, takesFiles }: Level): string {
    const items = words.map(({ name, description }) => quoted(description ? `${name}:${description}` : name))
    return [
      `    (${quoted(path)})`,
      `      operands=(${items.join(' ')}) files=${takesFiles ? 1 : ''}`,
      `      flags=(\n${flags
        .flatMap(specsOf)
        .map(spec => `        ${spec}\n`)
        .join('')}      ) ;;`,
    ].join('\n')
  }
  return `#compdef marquet

_marquet() {
  local level=marquet files curcontext=$curcontext state state_descr line result=1
  local -a flags operands
  local -A opt_args
  while (( CURRENT > 2 )); do
    case "$level $words[2]" in
      (*' --no-pager') ;;
      (${subcommandPaths(levels).join('|')}) level+=" $words[2]" ;;
      (*) break ;;
    esac
    shift words
    (( CURRENT-- ))
  done
  case $level in
${levels.map(caseOf).join('\n')}
  esac
  _arguments -C -S : $flags '*: :->operand' && return
  [[ $state == operand ]] || return 1
  (( CURRENT == 2 && $#operands )) && _describe command operands && result=0
  [[ -n $files ]] && _files && result=0
  return result
}

if [[ $funcstack[1] == _marquet ]]; then _marquet "$@"; else compdef _marquet marquet; fi
`
}

function fish(levels: readonly Level[]): string {
  function linesOf({ path, flags, words, takesFiles }: Level): string[] {
    const when = (mode = ''): string => `complete -c marquet -n ${quoted(`__marquet_is "${path}"${mode}`)}`
    function lineOf({ names, description, value }: Flag): string {
      const spellings = names.map(name => name.replace(/^--?/, dashes => (dashes === '-' ? '-s ' : '-l ')))
      const choices = value?.length ? ` -a ${quoted([value].flat().join(' '))}` : ''
      const operand = value === 'file' ? ' -r -F' : value ? ` -x${choices}` : ''
      return `${when()} ${spellings.join(' ')}${operand} -d ${quoted(description)}`
    }
    return [
      ...(takesFiles ? [] : [`${when()} -f`]),
      ...words.map(({ name, description }) => `${when(' first')} -a ${name} -d ${quoted(description)}`),
      ...flags.map(lineOf),
    ]
  }
  return `# Whether the line is of this command, and with "first" whether nothing follows its name yet.
function __marquet_is --argument-names wanted first
    set -l level marquet
    for word in (commandline -opc)[2..]
        test "$word" = --no-pager; and continue
        if contains -- "$level $word" ${subcommandPaths(levels).join(' ')}
            set level "$level $word"
        else
            test -n "$first"; and return 1
            break
        end
    end
    test "$level" = "$wanted"
end

${levels.flatMap(linesOf).join('\n')}
`
}

const SCRIPTS = { bash, zsh, fish }

export function addCompletionCommand(program: Command): void {
  const command = program
    .command('completion')
    .description('print a script with which your shell completes the command')
    .addArgument(new Argument('<shell>', 'bash, zsh or fish').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => print(SCRIPTS[shell](levelsOf(program, program))))
  withManual(command, {
    group: 'setup',
    details: `Prints a script with which Tab completes commands, flags, their choices and files. To load it in every shell, add the line for yours to its start-up file:

\`\`\`text
eval "$(marquet completion bash)"    # ~/.bashrc
eval "$(marquet completion zsh)"     # ~/.zshrc, after compinit
marquet completion fish | source     # ~/.config/fish/config.fish
\`\`\`

You can also save the script where your shell looks for completions. Then save it again after each upgrade.`,
    examples: ['eval "$(marquet completion bash)"', 'marquet completion zsh > _marquet'],
  })
}
