import { existsSync } from 'node:fs'
import { posix } from 'node:path'
import { expect, it } from 'vitest'
import { inProject } from '../types/compile.js'
import { PAGES, proseOf } from './pages.js'

/** As GitHub makes them: a repeated heading gets a number. */
function anchorsOf(page: string): string[] {
  const slugs = Array.from(proseOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )
  return slugs.map((slug, i) => {
    const earlier = slugs.slice(0, i).filter(other => other === slug).length
    return earlier === 0 ? slug : `${slug}-${earlier}`
  })
}

function linksOf(page: string): { file: string; anchor?: string }[] {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, '')
  return Array.from(prose.matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]*))?\)/g), ([, path, anchor]) => ({
    file: path ? posix.join(posix.dirname(page), path) : page,
    anchor,
  }))
}

it.each(PAGES)('%s links only to files and headings that exist', page => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(inProject(file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor)),
  )
  expect(broken).toEqual([])
})

it("has a link to each page in the README or the API's index", () => {
  const linked = ['README.md', 'docs/reference/api/README.md'].flatMap(linksOf).map(({ file }) => file)
  expect(PAGES.filter(page => page !== 'README.md' && !linked.includes(page))).toEqual([])
})
