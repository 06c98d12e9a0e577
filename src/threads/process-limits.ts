// What Linux allows this process, where Node does not say. Node 20's `availableParallelism` counts the host's cores whatever
// a container's CPU quota, and later releases overlook a quota of less than one core.

import { readFileSync } from 'node:fs'
import { posix } from 'node:path'

/** Empty for a file that is absent or forbidden, as all of these are on other systems. */
function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

/** One group's quota in cores. No quota is `max` in cgroup v2, and -1 in v1. */
function quotaIn(folder: string): number {
  const text =
    textOf(`${folder}/cpu.max`) || `${textOf(`${folder}/cpu.cfs_quota_us`)} ${textOf(`${folder}/cpu.cfs_period_us`)}`
  const [quota, period] = text.trim().split(/\s+/).map(Number)
  return quota > 0 && period > 0 ? quota / period : Number.POSITIVE_INFINITY
}

/** How many cores the process may keep busy, rounded up; infinite without a quota. `root` is the file system's. */
export function cpuQuota(root = ''): number {
  let cores = Number.POSITIVE_INFINITY
  for (const [, controllers, group] of textOf(`${root}/proc/self/cgroup`).matchAll(/^\d+:([^:\n]*):(\/.*)$/gm)) {
    // The one hierarchy of v2 names no controllers.
    if (controllers !== '' && !controllers.split(',').includes('cpu')) continue
    const mount = `${root}/sys/fs/cgroup${controllers && '/cpu'}`
    // Every ancestor's quota binds too. A container may also see its own group at the top, under the host's name for it.
    for (let path = posix.normalize(group); ; path = posix.dirname(path)) {
      cores = Math.min(cores, quotaIn(mount + path))
      if (path === '/') break
    }
  }
  return Math.ceil(cores)
}

/** The bytes of virtual memory that the process may reserve, as `ulimit -v` sets them; infinite without a limit. */
export function addressLimit(): number {
  return Number(/^Max address space +(\d+)/m.exec(textOf('/proc/self/limits'))?.[1] ?? Number.POSITIVE_INFINITY)
}
