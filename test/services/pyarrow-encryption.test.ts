import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, it } from 'vitest'
import { open } from '../../src/index.js'
import { ROWS } from '../encryption/files.js'
import { filtered } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'
import { program } from './catalog/seaweed.js'

const folder = tempFolder()
const script = fileURLToPath(new URL('write_encrypted.py', import.meta.url))
const rowsPath = folder.write('rows.json', JSON.stringify(ROWS))

const retrieve = ({ metadata }) => Buffer.from(JSON.parse(Buffer.from(metadata).toString()).wrappedDEK, 'base64')

it.each([
  [{}, {}],
  [
    { plaintext_footer: true, data_key_length_bits: 192 },
    { compression: 'none', use_dictionary: false },
  ],
  [{ data_key_length_bits: 256 }, { data_page_version: '2.0', compression: 'zstd' }],
  [{ encryption_algorithm: 'AES_GCM_CTR_V1' }, { data_page_version: '2.0', compression: 'none' }],
])('reads what pyarrow encrypts with %o and %o', async (encryption, options) => {
  const path = join(folder.path, 'encrypted.parquet')
  execFileSync(program('python'), [script, path, rowsPath, JSON.stringify(encryption), JSON.stringify(options)])
  const file = await open(path, { keys: { retrieve }, values: { int64: 'number' } })
  expect(await file.scan().toArray()).toEqual(ROWS)
  const { result, pagesRead } = await filtered(file, 'salary = 1150')
  expect(result).toEqual([75])
  expect(pagesRead).toBeLessThanOrEqual(4)
})
