// Turns TypeDoc's model into Markdown: each name is a heading with its declaration, its comment and its members.
import { ReflectionKind as Kind, ReflectionType } from 'typedoc'

/** These copy Parquet's Thrift definitions field for field, so a comment on each structure is enough. */
const THRIFT_MIRRORS = ['src/format/metadata.ts', 'src/compat/parquetjs/thrift-types.ts']
const NOTICE = '<!-- `npm run reference` writes this page from the doc comments in src/. -->'
const LINE_WIDTH = 110

/** The text that the source has for some of the types. */
export const WRITTEN = new WeakMap()

const fileOf = reflection => reflection.sources?.[0].fileName ?? fileOf(reflection.parent)
/** A well-known symbol, such as `[asyncDispose]`, needs no comment either. */
const isExempt = member => THRIFT_MIRRORS.includes(fileOf(member)) || member.name.startsWith('[')
const slugOf = heading => heading.toLowerCase().replace(/[^\w-]/g, '')
const paragraphs = (...parts) => parts.flat().filter(Boolean).join('\n\n')
const codeBlock = lines => `\`\`\`ts\n${lines.join('\n')}\n\`\`\``
const inlineCode = text => (text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``)
const typeText = type =>
  (WRITTEN.get(type)?.replace(/\s+/g, ' ').replace(/; }/g, ' }') ?? String(type))
    .replaceAll('"', "'")
    .replace(/<ArrayBufferLike>|, any, any(?=>)/g, '')

function typeParametersOf({ typeParameters }) {
  const texts = typeParameters?.map(({ name, type, default: fallback }) =>
    [name, type && `extends ${typeText(type)}`, fallback && `= ${typeText(fallback)}`].filter(Boolean).join(' '),
  )
  return texts?.length ? `<${texts.join(', ')}>` : ''
}

function signatureText(start, signature, arrow = ': ') {
  const parameters = (signature.parameters ?? []).map(({ name, flags, defaultValue, type }) => {
    const mark = flags.isOptional || defaultValue !== undefined ? '?' : ''
    return `${flags.isRest ? '...' : ''}${name.replace('__namedParameters', 'options')}${mark}: ${typeText(type)}`
  })
  const head = `${start}${typeParametersOf(signature)}`
  const result = signature.kindOf(Kind.ConstructorSignature) ? '' : `${arrow}${typeText(signature.type)}`
  const line = `${head}(${parameters.join(', ')})${result}`
  return line.length <= LINE_WIDTH || parameters.length === 0
    ? line
    : `${head}(\n${parameters.map(text => `  ${text},\n`).join('')})${result}`
}

function declarationOf(reflection) {
  const { name, flags, type, signatures, parent } = reflection
  const generic = `${name}${typeParametersOf(reflection)}`
  if (reflection.kindOf(Kind.ClassOrInterface)) {
    const bases = reflection.extendedTypes?.map(typeText).join(', ')
    const head = `${reflection.kindOf(Kind.Class) ? 'class' : 'interface'} ${generic}${bases ? ` extends ${bases}` : ''}`
    return signatures ? [`${head} {`, ...signatures.map(one => `  ${oneLine(signatureText('', one))}`), '}'] : [head]
  }
  if (reflection.kindOf(Kind.TypeAlias)) {
    if (!type) return [`type ${generic} = { … }`]
    const line = `type ${generic} = ${typeText(type)}`
    if (line.length <= LINE_WIDTH || type.type !== 'union') return [line]
    return [`type ${generic} =`, ...type.types.map(member => `  | ${typeText(member)}`)]
  }
  if (reflection.kindOf(Kind.Variable)) {
    const alias = type.typeArguments?.length ? undefined : type.reflection
    const calls = (alias?.type ?? type).declaration?.signatures
    return calls?.map(call => signatureText(`function ${name}`, call)) ?? [`const ${name}: ${typeText(type)}`]
  }
  if (reflection.kindOf(Kind.Constructor)) return signatures.map(one => signatureText(`new ${parent.name}`, one))
  const start = `${reflection.kindOf(Kind.Function) ? 'function ' : ''}${flags.isStatic ? 'static ' : ''}${name}`
  const marked = `${start}${flags.isOptional ? '?' : ''}`
  if (signatures) return signatures.map(one => signatureText(marked, one))
  if (reflection.kindOf(Kind.Namespace | Kind.Enum)) return []
  return [`${marked}: ${typeText(type ?? (reflection.getSignature ?? reflection.setSignature).type)}`]
}

const oneLine = text =>
  text
    .replace(/\(\n +/g, '(')
    .replace(/,\n\)/g, ')')
    .replace(/\s+/g, ' ')

// TypeDoc's own text for a type that is written in place gives each method as `any`, and drops `?` and `...`.
ReflectionType.prototype.getTypeString = function () {
  const { signatures = [], children = [], indexSignatures = [] } = this.declaration
  if (signatures.length === 1 && children.length === 0) return oneLine(signatureText('', signatures[0], ' => '))
  const members = [
    ...signatures.map(signature => signatureText('', signature)),
    ...indexSignatures.map(({ parameters: [key], type }) => `[${key.name}: ${key.type}]: ${type}`),
    ...children.flatMap(declarationOf),
  ]
  return oneLine(`{ ${members.join('; ')} }`)
}

const commentsOf = reflection =>
  [reflection, ...(reflection.signatures ?? []), reflection.getSignature].flatMap(part => part?.comment ?? [])

/** The documented fields of an object type that is written in place, as in `options: { force?: boolean }`. */
function inlineFieldsOf(type) {
  if (type?.types) return type.types.flatMap(inlineFieldsOf)
  if (type?.elementType || type?.target?.type) return inlineFieldsOf(type.elementType ?? type.target)
  return (type?.declaration?.children ?? []).filter(field => commentsOf(field).length > 0)
}

/** The keys under which TypeDoc keeps the parts of a declaration or of a type. */
const PARTS =
  'type types typeArguments elementType elements element signatures parameters getSignature extendedTypes declaration'

/** The declarations that this one names, leaving out those that only its members name. */
function typesNamedBy(value, found = new Set()) {
  if (Array.isArray(value)) for (const item of value) typesNamedBy(item, found)
  if (!value || typeof value !== 'object') return found
  if (value.type === 'reference' && value.reflection?.parent?.kindOf(Kind.Module)) found.add(value.reflection)
  for (const key of PARTS.split(' ')) typesNamedBy(value[key], found)
  if (value.type === 'typeOperator') typesNamedBy(value.target, found)
  if (value.kind === Kind.TypeLiteral) typesNamedBy(value.children, found)
  return found
}

export class Pages {
  /** For each module: its specifier, its page's name, and the declarations that the page holds. */
  #pages = new Map()
  /** For each reflection that has a heading, its page and anchor. */
  #places = new Map()
  #exported
  #faults = new Set()
  #page

  constructor(project, entryPoints, exported) {
    this.#exported = exported
    const seen = new Set(exported)
    for (const { source, name, specifier } of entryPoints) {
      const module = project.children.find(child => fileOf(child) === source)
      // A type that is not exported stands on the first page that needs it.
      const shown = module.children.filter(child => exported.has(child) && child.name !== 'default')
      for (const reflection of shown)
        for (const type of typesNamedBy([reflection, this.#membersOf(reflection)])) {
          if (!seen.has(type) && this.#isShown(type)) shown.push(type)
          seen.add(type)
        }
      shown.sort((a, b) => a.name.localeCompare(b.name, 'en'))
      this.#pages.set(module, { specifier, shown, page: `${name === 'index' ? 'marquet' : name}.md` })
    }
  }

  /** Gives each page's text by its file name, and what is wrong with the comments. */
  render() {
    for (const [module, { page }] of this.#pages) this.#place(module, page)
    const texts = new Map()
    for (const [module, { page, specifier }] of this.#pages) {
      this.#page = page
      texts.set(page, `${this.#moduleText(module, specifier)}\n`)
    }
    texts.set('README.md', `${this.#indexText()}\n`)
    return { texts, faults: this.#faults }
  }

  /** A supporting type that only computes other types, or only marks them for the compiler, would tell a reader nothing. */
  #isShown(reflection) {
    const { type, typeParameters, children = [], signatures, extendedTypes } = reflection
    if (this.#exported.has(reflection)) return true
    if (!reflection.kindOf(Kind.TypeAlias | Kind.ClassOrInterface)) return false
    if (type) return type.type === 'reflection' || (!typeParameters && type.type !== 'conditional')
    return Boolean(signatures ?? extendedTypes) || children.some(({ name }) => !name.startsWith('['))
  }

  #sectionsOf(module) {
    const { shown } = this.#pages.get(module)
    const sectionOf = child => {
      if (!this.#exported.has(child)) return 'Supporting types'
      if (child.kindOf(Kind.Reference)) return 'From other entry points'
      if (child.kindOf(Kind.Function | Kind.Variable | Kind.Namespace)) return 'Functions and constants'
      if (child.kindOf(Kind.Class) && child.name.endsWith('Error')) return 'Errors'
      return child.kindOf(Kind.Class) ? 'Classes' : 'Types'
    }
    return ['Functions and constants', 'Classes', 'Errors', 'Types', 'From other entry points', 'Supporting types']
      .map(title => [title, shown.filter(child => sectionOf(child) === title)])
      .filter(([, children]) => children.length > 0)
  }

  /** Inherited members stand under the base that declares them, where that has a heading. */
  #membersOf(reflection) {
    return (reflection.children ?? []).filter(member => {
      const declarer = member.inheritedFrom?.reflection?.parent
      const isDirectBase = reflection.extendedTypes?.every(base => base.reflection)
      if (declarer && isDirectBase && this.#isShown(declarer)) return false
      if (member.kindOf(Kind.Constructor)) return commentsOf(member).length > 0
      return !(member.name === 'name' && reflection.name.endsWith('Error'))
    })
  }

  /** Numbers repeated headings as GitHub does. */
  #place(module, page) {
    const counts = new Map()
    const add = (reflection, heading) => {
      const slug = slugOf(heading)
      const earlier = counts.get(slug) ?? 0
      counts.set(slug, earlier + 1)
      this.#places.set(reflection, { page, anchor: earlier ? `${slug}-${earlier}` : slug })
    }
    for (const [, children] of this.#sectionsOf(module))
      for (const child of children.filter(child => !child.kindOf(Kind.Reference))) {
        add(child, child.name)
        for (const member of this.#membersOf(child)) if (member.signatures) add(member, `${child.name}.${member.name}`)
      }
  }

  /** A field has no heading, so a link to it leads to its owner. */
  #link(target, text) {
    let placed = target.kindOf(Kind.Reference) ? target.getTargetReflectionDeep() : target
    while (placed && !this.#places.has(placed)) placed = placed.parent
    if (!placed) return inlineCode(text)
    const { page, anchor } = this.#places.get(placed)
    return `[${inlineCode(text)}](${page === this.#page ? '' : page}#${anchor})`
  }

  #commentText(reflection) {
    const partText = ({ kind, text, target }) => {
      if (kind !== 'inline-tag') return text
      if (typeof target === 'string') return `[${text}](${target})`
      if (target?.kindOf) return this.#link(target, text)
      if (!target) this.#faults.add(`${fileOf(reflection)}: the link to ${text} from ${reflection.name} leads nowhere`)
      return inlineCode(text)
    }
    const textOf = parts => parts.map(partText).join('').trim()
    const tagText = ({ tag, content }) => {
      const label = `**${tag[1].toUpperCase()}${tag.slice(2).replace('Value', '')}:**`
      return content[0]?.text.startsWith('```') ? paragraphs(label, textOf(content)) : `${label} ${textOf(content)}`
    }
    const summaryText = comment => {
      const overload = reflection.signatures?.findIndex(
        other => other.comment && textOf(other.comment.summary) === textOf(comment.summary),
      )
      return `${overload > 0 ? `*Overload ${overload + 1}:* ` : ''}${textOf(comment.summary)}`
    }
    const parameters = (reflection.signatures ?? []).flatMap(signature => signature.parameters ?? [])
    const { types, elementSummaries = [] } = reflection.type ?? {}
    const choices = elementSummaries.flatMap((parts, i) =>
      parts.length > 0 ? `- ${inlineCode(typeText(types[i]))}: ${textOf(parts).replaceAll('\n', ' ')}` : [],
    )
    return paragraphs([
      ...new Set([
        ...commentsOf(reflection).flatMap(comment => [summaryText(comment), ...comment.blockTags.map(tagText)]),
        ...parameters.flatMap(({ name, comment }) => (comment ? `- \`${name}\`: ${textOf(comment.summary)}` : [])),
        choices.join('\n'),
      ]),
    ])
  }

  #demandComment(reflection, name) {
    if (commentsOf(reflection).length === 0) this.#faults.add(`${fileOf(reflection)}: ${name} has no doc comment`)
  }

  /** A code block can hold no links, so those to the types that a declaration names come after it. */
  #typeLinks(reflection, owner = reflection) {
    const targets = [...typesNamedBy(reflection)].filter(target => target !== owner && this.#places.has(target))
    const links = targets.map(target => this.#link(target, target.name))
    return links.length > 0 ? `See ${links.join(', ')}.` : ''
  }

  #fieldText(field, owner) {
    const comment = this.#commentText(field)
    const links = this.#typeLinks(field, owner)
    const head = `- ${inlineCode(oneLine(declarationOf(field).join('; ')))}`
    const body = [comment, comment.includes('\n\n') ? '\n\n' : ' ', links].join('').trim()
    const nested = inlineFieldsOf(field.type).map(inner => `\n${this.#fieldText(inner, owner)}`)
    return `${head}${body && `<br>\n${body}`}${nested.join('')}`.replace(/\n(?=.)/g, '\n  ')
  }

  #entryText(heading, reflection, owner = reflection) {
    const declaration = declarationOf(reflection)
    const parameters = (reflection.signatures ?? []).flatMap(signature => signature.parameters ?? [])
    const fields = [
      ...this.#membersOf(reflection).filter(member => !member.signatures),
      ...[reflection, ...parameters].flatMap(({ type }) => inlineFieldsOf(type)),
    ]
    return paragraphs(
      heading,
      declaration.length > 0 && codeBlock(declaration),
      this.#commentText(reflection),
      this.#typeLinks(reflection, owner),
      [...new Set(fields.map(field => this.#fieldText(field, owner)))].join('\n'),
    )
  }

  #exportText(reflection) {
    const members = this.#membersOf(reflection)
    if (this.#exported.has(reflection)) this.#demandComment(reflection, reflection.name)
    for (const member of members.filter(member => !isExempt(member)))
      this.#demandComment(member, `${reflection.name}.${member.name}`)
    return paragraphs(
      this.#entryText(`### ${reflection.name}`, reflection),
      members
        .filter(member => member.signatures)
        .map(method => this.#entryText(`#### ${reflection.name}.${method.name}`, method, reflection)),
    )
  }

  #indexText() {
    const rows = [...this.#pages.values()].map(({ specifier, page, shown }) => {
      const isValue = child => child.kindOf(Kind.Function | Kind.Class | Kind.Variable | Kind.Namespace)
      const values = shown.filter(child => this.#exported.has(child) && isValue(child))
      return `| [\`${specifier}\`](${page}) | ${values.map(({ name }) => inlineCode(name)).join(', ')} |`
    })
    return paragraphs(
      NOTICE,
      '# The API',
      'Each entry point has a page. To learn the API, start with [the tutorial](../../tutorial.md) and [Scans](../../concepts/scans.md).',
      'Signatures name some types that have no entry, such as `KnownPaths` and `Projected`. These only let the compiler check column names and work out the type of a result, and you never write them.',
      ['| Entry point | Exports, types aside |', '| --- | --- |', ...rows].join('\n'),
    )
  }

  #moduleText(module, specifier) {
    const sections = this.#sectionsOf(module)
    const linksTo = children => children.map(child => this.#link(child, child.name)).join(', ')
    const note = 'The exports above are made of these types, which cannot be imported by name.'
    return paragraphs(
      NOTICE,
      `# ${specifier}`,
      this.#commentText(module),
      sections.map(([title, children]) => `- **${title}:** ${linksTo(children)}`).join('\n'),
      sections
        .filter(([title]) => title !== 'From other entry points')
        .flatMap(([title, children]) => [
          `## ${title}`,
          title === 'Supporting types' && note,
          ...children.map(child => this.#exportText(child)),
        ]),
    )
  }
}
