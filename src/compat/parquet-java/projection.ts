// Reads the `message { … }` text of `parquet.read.schema` against a file's schema.

import { InvalidArgumentError, SchemaElement, type SchemaNode } from '../../index.js'
import { formatPath } from '../../low-level/index.js'
import { javaNameOf, PrimitiveTypeName, Repetition } from './types.js'

export const READ_SCHEMA_KEY = 'parquet.read.schema'

const TOKEN = /"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*"|[{}();=]|[^\s{}();="]+|"/giu

class Tokens {
  readonly #text: string
  readonly #matches: RegExpExecArray[]
  #next = 0

  constructor(text: string) {
    this.#text = text
    this.#matches = [...text.matchAll(TOKEN)]
  }

  /** Takes the next token if it is this one, in any case. */
  skips(token: string): boolean {
    const isThere = this.#matches[this.#next]?.[0].toUpperCase() === token.toUpperCase()
    if (isThere) this.#next++
    return isThere
  }

  take(...choices: string[]): string {
    return choices.find(choice => this.skips(choice)) ?? this.#refuse(choices.join(' or ').toLowerCase())
  }

  takeWord(expected: string): string {
    const word = this.#matches[this.#next]?.[0]
    if (word === undefined || /^[{}();="]$/.test(word)) this.#refuse(expected)
    this.#next++
    return word.startsWith('"') ? JSON.parse(word) : word
  }

  /** Passes over a part in parentheses, if one is next. */
  skipParameters(): void {
    for (let depth = Number(this.skips('(')); depth > 0; ) {
      if (this.skips('(')) depth++
      else if (this.skips(')')) depth--
      else this.takeWord(')')
    }
  }

  end(): void {
    if (this.#next < this.#matches.length) this.#refuse('the end')
  }

  #refuse(expected: string): never {
    const match = this.#matches[this.#next]
    const line = this.#text.slice(0, match?.index).split('\n').length
    const found = match ? `has ${match[0]}` : 'ends'
    throw new InvalidArgumentError(`${READ_SCHEMA_KEY} ${found} on line ${line}, where ${expected} should come`)
  }
}

function takeField(tokens: Tokens, parent: SchemaNode, taken: Set<string>): SchemaNode {
  const repetition = tokens.take(...Object.keys(Repetition))
  const type = tokens.take('GROUP', ...Object.keys(PrimitiveTypeName))
  if (type === 'FIXED_LEN_BYTE_ARRAY') tokens.skipParameters()
  const name = tokens.takeWord('a name')
  tokens.skipParameters()
  if (tokens.skips('columnorder')) tokens.skipParameters()
  if (tokens.skips('=')) tokens.takeWord('a field id')

  const fault = (reason: string): Error =>
    new InvalidArgumentError(`${READ_SCHEMA_KEY} ${reason}`, { column: formatPath([...parent.path, name]) })
  const node = parent.children.find(child => child.name === name)
  if (!node) throw fault('names it, but the file has no such field')
  if (taken.has(name)) throw fault('names it twice')
  taken.add(name)
  const stored = `${node.repetition} ${node.element.type ? javaNameOf(node.element.type) : 'GROUP'}`
  const asked = `${repetition} ${type}`
  if (asked !== stored) throw fault(`has it as ${asked.toLowerCase()}, but the file as ${stored.toLowerCase()}`)

  if (type === 'GROUP') return takeChildren(tokens, node)
  tokens.take(';')
  return node
}

function takeChildren(tokens: Tokens, group: SchemaNode): SchemaNode {
  const children: SchemaNode[] = []
  const taken = new Set<string>()
  tokens.take('{')
  while (!tokens.skips('}')) children.push(takeField(tokens, group, taken))
  return { ...group, children }
}

/** The file's nodes that the text names, in its order. They keep the file's annotations and ids. */
export function project(root: SchemaNode, text: string): SchemaNode {
  const tokens = new Tokens(text)
  tokens.take('message')
  const name = tokens.takeWord('a name')
  const projected = takeChildren(tokens, root)
  tokens.end()
  return { ...projected, name, element: SchemaElement.root(name, projected.children.length) }
}
