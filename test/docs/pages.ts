// The README and the docs, as code blocks and the prose between them.

import { readdirSync, readFileSync } from 'node:fs'
import { inProject } from '../types/compile.js'

export interface Block {
  readonly page: string
  /** Of its opening fence. */
  readonly line: number
  readonly language: string
  readonly code: string
}

const FENCED = /^( *)```(\S*).*\n([\s\S]*?)^\1```$/gm

const inDocs = readdirSync(inProject('docs'), { recursive: true, encoding: 'utf8' }).map(name => `docs/${name}`)

export const PAGES = ['README.md', ...inDocs].filter(name => name.endsWith('.md'))

/** Its code blocks are signatures, not programs. */
export const isApiReference = (page: string): boolean => page.startsWith('docs/reference/api/')

const textOf = (page: string): string => readFileSync(inProject(page), 'utf8')

export const proseOf = (page: string): string => textOf(page).replace(FENCED, '')

export function blocksOf(page: string): Block[] {
  return Array.from(textOf(page).matchAll(FENCED), ({ 2: language, 3: code, index, input }) => ({
    page,
    line: input.slice(0, index).split('\n').length,
    language,
    code,
  }))
}
