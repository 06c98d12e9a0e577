import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, it } from 'vitest'
import { times } from '../kernels/random.js'
import { tempFolder } from '../support/temp-folder.js'
import { randomFile } from '../write/random-file.js'
import { program } from './catalog/seaweed.js'

const folder = tempFolder()
const script = fileURLToPath(new URL('read_written.py', import.meta.url))

it.each(times(14, seed => seed))('pyarrow reads every value, and loses none to its filters (seed %i)', async seed => {
  const { bytes, plain } = await randomFile(seed, false)
  const path = join(folder.path, `${seed}.parquet`)
  writeFileSync(path, bytes)
  const read = JSON.parse(execFileSync(program('python'), [script, path], { encoding: 'utf8', maxBuffer: 1 << 28 }))
  expect(read.plain).toEqual(plain)
  expect(read.filters).toBeGreaterThan(8)
  expect(read.differing).toEqual([])
})
