import { open } from '../../dist/index.js'

export async function vectors({ path }, digest) {
  for await (const batch of (await open(path)).scan().batches()) {
    if (digest) for (const column of batch.columns) digest.add(column.name, column.toArray())
  }
}

export async function rows({ path, limit }, digest) {
  for await (const row of (await open(path)).scan().limit(limit).rows()) digest?.addRows([row])
}
