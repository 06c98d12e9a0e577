// The README and the docs, as code blocks and the prose between them.

import { readdirSync, readFileSync } from 'node:fs'
import { inProject } from '../types/compile.js'

export interface Block {
  readonly page: string
  /** Of its opening fence. */
  readonly line: number
  readonly language: string
  readonly code: string
  /** The name to save it under, if its first line is a comment that gives one. */
  readonly file?: string
  /** What the page says that it prints, in a `text output` block right after it. A line of `…` stands for any lines. */
  readonly output?: string
}

const FENCED = /^( *)```(\S*).*\n([\s\S]*?)^\1```$/gm
const FILE_NAME = /^(?:\/\/|<!--) ([\w-]+\.\w+)(?: -->)?\n/
const OUTPUT = /^\s*```text output\n([\s\S]*?)```/

const inDocs = readdirSync(inProject('docs'), { recursive: true, encoding: 'utf8' }).map(name => `docs/${name}`)

export const PAGES = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...inDocs].filter(name => name.endsWith('.md'))

/** Its code blocks are signatures, not programs. */
export const isApiReference = (page: string): boolean => page.startsWith('docs/reference/api/')

const textOf = (page: string): string => readFileSync(inProject(page), 'utf8')

export const proseOf = (page: string): string => textOf(page).replace(FENCED, '')

export function blocksOf(page: string): Block[] {
  return Array.from(textOf(page).matchAll(FENCED), ({ 0: fenced, 2: language, 3: code, index, input }) => ({
    page,
    line: input.slice(0, index).split('\n').length,
    language,
    code,
    file: FILE_NAME.exec(code)?.[1],
    output: OUTPUT.exec(input.slice(index + fenced.length))?.[1],
  }))
}
