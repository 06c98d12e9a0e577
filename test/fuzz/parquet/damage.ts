// Ways to damage one part of a file.

import type { Random } from '../../kernels/random.js'
import type * as w from '../../support/writer/index.js'
import { mutateBytes, mutateInPlace, mutateList } from '../mutate/bytes.js'
import { itemsAt, mutateThrift } from '../mutate/thrift.js'
import { type Anatomy, assemble, type Chunk, IDS, type Page, packed, withBody } from './anatomy.js'

export type Damage = (random: Random, anatomy: Anatomy) => Uint8Array

export const inFooter: Damage = (random, anatomy) =>
  assemble(anatomy, (struct, part) => {
    if (part !== 'footer') return
    const { schema, rowGroups } = IDS.FILE
    const parts = [struct, struct, random.pick(itemsAt(struct, schema)), random.pick(itemsAt(struct, rowGroups))]
    mutateThrift(random, random.pick(parts))
  })

export const inHeader: Damage = (random, anatomy) => {
  const page = random.pick(anatomy.chunks.flatMap(({ pages }) => pages))
  return assemble(anatomy, (struct, _, owner) => owner === page && mutateThrift(random, struct))
}

export const inIndex: Damage = (random, anatomy) => {
  const chunk = random.pick(anatomy.chunks)
  const chosen = random.pick((['offsetIndex', 'columnIndex', 'bloom'] as const).filter(part => chunk[part]))
  return assemble(anatomy, (struct, part, owner) => owner === chunk && part === chosen && mutateThrift(random, struct))
}

function withPages(
  random: Random,
  anatomy: Anatomy,
  change: (pages: Page[], at: number, chunk: Chunk) => void,
): Anatomy {
  const chunk = random.pick(anatomy.chunks.filter(({ pages }) => pages.length > 0))
  const pages = [...chunk.pages]
  change(pages, random.between(0, pages.length - 1), chunk)
  return { ...anatomy, chunks: anatomy.chunks.map(other => (other === chunk ? { ...chunk, pages } : other)) }
}

/** Levels or values, before they are compressed. */
export function damagedContent(random: Random, page: Page, codec: w.Codec): Page {
  if (page.levels.length === 0 || random.chance(0.6))
    return packed({ ...page, content: mutateBytes(random, page.content) }, codec)
  const levels = mutateInPlace(random, page.levels)
  return packed({ ...page, levels }, codec)
}

export const inPage: Damage = (random, anatomy) =>
  assemble(
    withPages(random, anatomy, (pages, at, chunk) => {
      const percent = random.between(1, 100)
      if (percent <= 75) pages[at] = damagedContent(random, pages[at], chunk.codec)
      else if (percent <= 90) pages[at] = withBody(pages[at], mutateBytes(random, pages[at].body))
      else if (percent <= 95) pages[at] = packed(random.pick(anatomy.chunks.flatMap(other => other.pages)), chunk.codec)
      else mutateList(random, pages)
    }),
  )

export const inPageOrFooter: Damage = (random, anatomy) => (random.chance(0.7) ? inPage : inFooter)(random, anatomy)

export const inStoredPage: Damage = (random, anatomy) => {
  if (random.chance(0.2)) return inHeader(random, anatomy)
  return assemble(
    withPages(random, anatomy, (pages, at) => {
      pages[at] = withBody(pages[at], mutateBytes(random, pages[at].body))
    }),
  )
}
