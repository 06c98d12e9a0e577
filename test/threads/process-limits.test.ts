// The files are as the kernel's documents for cgroup v2 and for CFS bandwidth control describe them.

import { expect, it } from 'vitest'
import { cpuQuota } from '../../src/threads/process-limits.js'
import { tempFolder } from '../support/temp-folder.js'

const folder = tempFolder()
const NONE = Number.POSITIVE_INFINITY
const V1 = '5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n1:name=systemd:/docker/abc\n0::/\n'
const v1 = (group: string, quota: number) => ({
  [`cpu/${group}/cpu.cfs_quota_us`]: `${quota}\n`,
  [`cpu/${group}/cpu.cfs_period_us`]: '100000\n',
})

it.each<[string, string, Record<string, string>, number]>([
  ['v2 in a container', '0::/\n', { 'cpu.max': '200000 100000\n' }, 2],
  ['v2 with another period', '0::/\n', { 'cpu.max': '150000 50000\n' }, 3],
  ['v2 with a part of a core', '0::/\n', { 'cpu.max': '25000 100000\n' }, 1],
  ['v2 with two and a half', '0::/\n', { 'cpu.max': '250000 100000\n' }, 3],
  ['v2 without a quota', '0::/\n', { 'cpu.max': 'max 100000\n' }, NONE],
  ['v2 under a stricter parent', '0::/a/b:c\n', { 'a/cpu.max': '300000 100000', 'a/b:c/cpu.max': '600000 100000' }, 3],
  ['v2 under a parent without one', '0::/a/b:c\n', { 'a/cpu.max': 'max 100000', 'a/b:c/cpu.max': '600000 100000' }, 6],
  ['v1 on the host', V1, { ...v1('docker/abc', 400_000), ...v1('.', -1), ...v1('other', 100_000) }, 4],
  ['v1 in a container, which sees only its own group', V1, v1('.', 200_000), 2],
  ['v1 without a quota', V1, v1('.', -1), NONE],
  ['no files of a group', '0::/\n', {}, NONE],
])('reads %s', (name, groups, files, cores) => {
  folder.write(`${name}/proc/self/cgroup`, groups)
  for (const [path, text] of Object.entries(files)) folder.write(`${name}/sys/fs/cgroup/${path}`, text)
  expect(cpuQuota(`${folder.path}/${name}`)).toBe(cores)
})

it('finds none on another system', () => {
  expect(cpuQuota(`${folder.path}/absent`)).toBe(NONE)
})
