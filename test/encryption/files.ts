import type { KeyOptions } from '../../src/index.js'
import { range } from '../support/reading.js'
import type { Encryption } from '../support/writer/encryption.js'
import * as w from '../support/writer/index.js'

export const key = (seed: number, length = 16) => Uint8Array.from(range(length), i => seed * 37 + i * 11)

export const [FOOTER, SALARY, TAGS] = [key(1), key(2, 24), key(3, 32)]
export const KEYS: KeyOptions = { footer: FOOTER, columns: { salary: SALARY, tags: TAGS } }

const SCHEMA = [
  w.required('id', w.INT32),
  w.optional('name', w.STRING),
  w.required('salary', w.INT32),
  w.optional('tags', w.listOf(w.required('element', w.STRING))),
]

export const ROWS = range(120).map(id => ({
  id,
  name: id % 7 === 0 ? null : `name ${id % 9}`,
  salary: 1000 + 2 * id,
  tags: id % 5 === 0 ? null : range(id % 3).map(i => `tag ${i}`),
}))

/** `id` is in plaintext, `name` has the footer's key, and the others have their own. */
export function encryptedFile(encryption: Partial<Encryption> = {}, options: w.WriteOptions = {}, rows = ROWS) {
  return w.writeParquet(SCHEMA, rows, {
    rowGroupRows: 60,
    pageSlots: 10,
    statistics: true,
    pageIndex: true,
    bloomBlocks: 8,
    columns: { name: { dictionary: 'RLE_DICTIONARY' } },
    encryption: {
      footerKey: FOOTER,
      columnKeys: { id: null, salary: SALARY, 'tags.list.element': TAGS },
      ...encryption,
    },
    ...options,
  })
}

export const plainFile = () => encryptedFile({}, { encryption: undefined })

/** Every way in which a key might be printed. */
export const spellingsOf = (secret: Uint8Array): string[] => [
  ...(['hex', 'base64', 'latin1'] as const).map(form => Buffer.from(secret).toString(form)),
  secret.join(','),
  JSON.stringify(secret),
]
