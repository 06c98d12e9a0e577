// What every store must do alike.

import { describe, expect, it } from 'vitest'
import { LimitExceededError, SourceError } from '../../src/index.js'
import { Stores } from '../../src/io/open-source.js'
import type { ListOptions, SizeLimit, StorePath } from '../../src/io/store.js'
import { isolateFromAws } from '../s3/environment.js'
import { startMockS3 } from '../s3/mock-s3.js'
import { rangeServer } from '../support/range-server.js'
import { expectFailure } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'

isolateFromAws()
const temp = tempFolder()
const { s3, bucket } = await startMockS3()
const CONTENT = Buffer.from('0123456789')
const FILES = { 't/a': CONTENT, 't/k=1/b': CONTENT, 't/k=1/deep/c': CONTENT, 'tt/d': CONTENT }

const ROOTS: Record<string, () => Promise<string>> = {
  async disk() {
    for (const [path, bytes] of Object.entries(FILES)) temp.write(path, bytes)
    return `${temp.path}/t`
  },
  S3: async () => `${await bucket(FILES)}/t`,
  HTTP: async () => (await rangeServer(FILES)).url('t'),
}

const folderIn = async (kind: string): Promise<StorePath> => new Stores({ s3 }).resolve(await ROOTS[kind]())
const atMost = (bytes: number): SizeLimit => ({ bytes, exceeded: () => new LimitExceededError('too large') })

async function listed({ store, path }: StorePath, options: ListOptions = {}): Promise<string[] | undefined> {
  return (await store.list(path, options))?.map(entry => entry.path).sort()
}

describe.each(Object.keys(ROOTS))('%s', kind => {
  it('reads a range', async () => {
    const { store, path } = (await folderIn(kind)).child('k=1/b')
    const source = await store.open(path, undefined)
    expect(source.size).toBe(10)
    expect(Buffer.from(await source.read(2, 3)).toString()).toBe('234')
  })

  it('reads a whole file, up to a limit', async () => {
    const { store, path } = (await folderIn(kind)).child('a')
    expect(Buffer.from(await store.readAll(path, atMost(10), undefined))).toEqual(CONTENT)
    await expectFailure(store.readAll(path, atMost(9), undefined), LimitExceededError, /too large/)
    await expectFailure(store.readIfPresent(path, atMost(9), undefined), LimitExceededError, /too large/)
  })

  it('tells a missing file', async () => {
    const { store, path } = (await folderIn(kind)).child('absent')
    expect(await store.readIfPresent(path, atMost(10), undefined)).toBeUndefined()
    await expectFailure(store.open(path, undefined), SourceError, /t\/absent: .*no such/)
  })

  it('goes down and up by paths', async () => {
    const folder = await folderIn(kind)
    const file = folder.child('k=1/b')
    expect([file.baseName, file.parent().baseName, folder.baseName]).toEqual(['b', 'k=1', 't'])
    expect(file.parent().parent().child('a').name).toBe(`${folder.name}/a`)
  })
})

it.each(['disk', 'S3'])('%s lists one level, or all', async kind => {
  const folder = await folderIn(kind)
  expect(await listed(folder)).toEqual(['a', 'k=1/'])
  const all = await listed(folder, { isRecursive: true })
  expect(all?.filter(path => !path.endsWith('/'))).toEqual(['a', 'k=1/b', 'k=1/deep/c'])
  expect(await listed(folder.child('absent'))).toEqual([])
})

it('disk enters no folder that is not wanted', async () => {
  const wants = (path: string): boolean => path !== 'k=1/deep/'
  expect(await listed(await folderIn('disk'), { isRecursive: true, wants })).toEqual(['a', 'k=1/', 'k=1/b'])
})

it('HTTP says that it cannot list', async () => {
  expect(await listed(await folderIn('HTTP'))).toBeUndefined()
})
