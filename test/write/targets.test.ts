import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createWriteStream, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Writable } from 'node:stream'
import { buffer, text } from 'node:stream/consumers'
import { setImmediate as turn } from 'node:timers/promises'
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest'
import { open } from '../../src/index.js'
import { createWriter, write, writeBytes } from '../../src/write/index.js'
import { range } from '../support/reading.js'
import { userProject } from '../support/user-project.js'

const project = userProject()
const OLD_ROWS = [{ name: 'old' }]
const OLD = await writeBytes(OLD_ROWS)
const ROWS = range(20_000).map(i => ({ name: `row ${i}` }))
const rowsOf = async source => (await open(source)).scan().toArray()

let folder: string
let path: string
beforeEach(() => {
  folder = mkdtempSync(join(project.path, 'case-'))
  path = join(folder, 'out.parquet')
  writeFileSync(path, OLD)
})

function expectUnharmed(): void {
  expect(readdirSync(folder)).toEqual(['out.parquet'])
  expect(readFileSync(path).equals(OLD)).toBe(true)
}

/** A writer that has stored a row group. */
async function started(target = path, options = {}) {
  const writer = await createWriter(target, options)
  await writer.write(ROWS)
  await writer.flush()
  return writer
}

/** Runs a program whose `writer` stores a row group, and then does `rest`. */
function child(target: string, rest: string, limits = '') {
  const program = `import { createWriter } from 'marquet/write'
    const rows = Array.from({ length: ${ROWS.length} }, (_, i) => ({ name: 'row ' + i }))
    const writer = await createWriter(${target}, { codec: 'none', columns: { name: { encoding: 'plain' } } })
    await writer.write(rows)
    await writer.flush()
    ${rest}`
  const script = project.write('child.mjs', program)
  const running = spawn('sh', ['-c', `${limits} exec "$0" "$1"`, process.execPath, script], { cwd: folder })
  onTestFinished(() => void running.kill())
  return Object.assign(running, { ended: Promise.all([once(running, 'close'), text(running.stderr)]) })
}

describe('a file at the path', () => {
  it('is what readers of its folder see, until close', async () => {
    const writer = await started()
    expect(await rowsOf(folder)).toEqual(OLD_ROWS)
    expect(await rowsOf(join(folder, '*'))).toEqual(OLD_ROWS)
    const { bytes } = await writer.close()
    expect(await rowsOf(folder)).toEqual(ROWS)
    expect(readFileSync(path)).toHaveLength(bytes)
    expect(readdirSync(folder)).toEqual(['out.parquet'])
  })

  it('may be the source', async () => {
    await write(path, (await open(path)).scan(), { codec: 'gzip' })
    expect(await rowsOf(path)).toEqual(OLD_ROWS)
    expect(readFileSync(path).equals(OLD)).toBe(false)
  })

  it('survives an abort', async () => {
    await (await started()).abort()
    expectUnharmed()
  })

  it('survives a signal', async () => {
    const controller = new AbortController()
    async function* source() {
      yield ROWS
      controller.abort(new Error('enough'))
      yield ROWS
    }
    await expect(write(path, source(), { signal: controller.signal, rowGroupRows: 1000 })).rejects.toThrow('enough')
    expectUnharmed()
  })

  it('survives a bad row', async () => {
    await expect((await started()).write({ name: 1 })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
    expectUnharmed()
  })

  it('survives a source that fails', async () => {
    function* source() {
      yield ROWS
      throw new Error('no more')
    }
    await expect(write(path, source(), { rowGroupRows: 1000 })).rejects.toThrow('no more')
    expectUnharmed()
  })

  it.each([
    [{ overwrite: false }, 'TARGET'],
    [{ codec: 'gzip', compressionLevel: 10 }, 'INVALID_ARGUMENT'],
  ])('survives %j', async (options, code) => {
    await expect(write(path, ROWS, options)).rejects.toMatchObject({ code })
    expectUnharmed()
  })
})

describe.skipIf(process.platform === 'win32')('in another process,', () => {
  const OUT = "'out.parquet'"

  it('a kill leaves only a hidden file', async () => {
    const running = child(OUT, "console.log('ready'); setInterval(() => writer.write(rows), 1)")
    await once(running.stdout, 'data')
    running.kill('SIGKILL')
    await running.ended
    expect(readdirSync(folder).sort()).toEqual([expect.stringMatching(/^\./), 'out.parquet'])
    expect(await rowsOf(folder)).toEqual(OLD_ROWS)
  })

  it.each([
    ['process.exit(3)', 3],
    ["throw new Error('unhandled')", 1],
    ["process.chdir('..')", 0],
  ])('an end after %s, with no close, leaves nothing', async (rest, status) => {
    const [[code]] = await child(OUT, rest).ended
    expect(code).toBe(status)
    expectUnharmed()
  })

  it('a disk that takes only part of the file gives an error', async () => {
    const [[code], errors] = await child(OUT, 'await writer.close()', 'ulimit -f 50;').ended
    expect(code).toBe(1)
    expect(errors).toContain('TargetError: out.parquet: it is larger than a file may be here')
    expectUnharmed()
  })

  it('stdout takes a file, and stays open', async () => {
    const running = child('process.stdout', "await writer.close(); process.stdout.write('more')")
    const output = await buffer(running.stdout)
    expect(await running.ended).toEqual([[0, null], ''])
    expect(String(output.subarray(-8))).toBe('PAR1more')
    expect(await rowsOf(output.subarray(0, -4))).toEqual(ROWS)
  })

  it('stdout whose reader has gone gives an error, and no crash', async () => {
    const rest =
      'try { for (;;) await writer.write(rows).then(() => writer.flush()) } catch (e) { console.error(e.code) }'
    const running = child('process.stdout', rest)
    let received = 0
    for await (const chunk of running.stdout) {
      received += chunk.length
      if (received > 1_000_000) break
    }
    expect(await running.ended).toEqual([[0, null], 'TARGET\n'])
  })
})

describe('a stream', () => {
  it("takes a file, whether it is Node's or the web's", async () => {
    const { readable, writable } = new TransformStream()
    const [bytes] = await Promise.all([buffer(readable), write(writable, ROWS), write(createWriteStream(path), ROWS)])
    expect(await rowsOf(bytes)).toEqual(ROWS)
    expect(readFileSync(path).equals(bytes)).toBe(true)
  })

  it.each(['snappy', 'zstd'])('may fail while %s is loading', async codec => {
    const stream = new Writable()
    const written = write(stream, ROWS, { codec })
    stream.destroy(new Error('at once'))
    await expect(written).rejects.toMatchObject({ code: 'TARGET', cause: { message: 'at once' } })
  })

  it('holds the source back while it is stuck, until a signal ends the write', async () => {
    let taken = 0
    function* source() {
      for (; taken < 100; taken++) yield ROWS
    }
    const controller = new AbortController()
    const stream = new Writable({ highWaterMark: 100, write: (chunk, _, done) => chunk.length < 100 && done() })
    const written = write(stream, source(), { rowGroupRows: ROWS.length, signal: controller.signal })
    while (!stream.writableNeedDrain) await turn()
    for (let turns = 0; turns < 100; turns++) await turn()
    expect(taken).toBeLessThan(4)
    controller.abort(new Error('enough'))
    await expect(written).rejects.toThrow('enough')
    expect(stream.destroyed).toBe(true)
  })

  it('is aborted after a bad row, so that its reader sees a failure', async () => {
    const { readable, writable } = new TransformStream()
    const read = expect(buffer(readable)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
    await expect((await started(writable)).write({ name: 1 })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
    await read
  })
})
