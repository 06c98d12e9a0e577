// Stand-ins on loopback for the servers, buckets and catalogs that the examples name.

import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import { inject } from 'vitest'
import { SAS, startMockAzure } from '../azure/mock-azure.js'
import { startMockGcs, TOKEN } from '../gcs/mock-gcs.js'
import { MockHub } from '../hf/mock-hub.js'
import { restServer } from '../iceberg/rest-server.js'
import { Warehouse } from '../iceberg/rest-warehouse.js'
import { filesUnder } from '../iceberg/small-tables.js'
import { KEYS, startMockS3 } from '../s3/mock-s3.js'
import { rangeServer } from '../support/range-server.js'
import { deltaTrips, tripsTable } from './fixtures.js'

export interface Hosts {
  /** Points an example at the stand-ins. Throws if it names any other host. */
  rewrite(code: string): string
  readonly variables: Record<string, string>
}

async function freePort(): Promise<number> {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** Gives the function that starts the servers which last for one test. */
export async function startHosts(fixtures: string): Promise<() => Promise<Hosts>> {
  const [trips, staff] = ['trips.parquet', 'staff.parquet'].map(name => readFileSync(join(fixtures, name)))
  const store = await startMockS3()
  const { endpoint } = store.s3
  const table = tripsTable({ location: 's3://bucket-0/city/trips' })
  const files = { 'trips/2024.parquet': trips, 'trips/year=2024/a.parquet': trips }
  const lake = await store.bucket(
    { ...files, ...filesUnder('city/trips', table), ...deltaTrips().objects('delta/trips') },
    { region: 'eu-west-1' },
  )
  const bucket = await store.bucket({ ...files, 'logs/a.parquet': staff })
  const google = await startMockGcs()
  const googleLake = await google.bucket(files)
  const azure = await startMockAzure()
  const container = await azure.container(files)
  const hub = await MockHub.start()
  const splits = { 'data/train-00000-of-00004.parquet': trips, 'default/train/0000.parquet': trips }
  const dataset = hub.dataset(splits)
  for (const revision of ['v2', 'refs/convert/parquet']) hub.commit(dataset, splits, revision)
  const load = (): object => ({ metadata: table.metadata() })
  const ownPort = await freePort()

  return async () => {
    const web = await rangeServer({ 'trips.parquet': trips })
    const withLogin = await restServer({ tables: [[['city', 'trips'], load]], tokens: new Set() })
    const withoutLogin = await restServer({ tables: [[['db', 'trips'], load]] })
    const writable = await restServer({ warehouse: new Warehouse(await store.bucket({})) })
    const standIns = {
      'https://lake.example.com': writable.url,
      'https://example.com/': web.url(''),
      'https://catalog.example.com/api': withLogin.url,
      'https://catalog.example.com': withoutLogin.url,
      'https://glue.eu-west-1.amazonaws.com/iceberg': withoutLogin.url,
      'https://s3tables.eu-west-1.amazonaws.com/iceberg': withoutLogin.url,
      'http://localhost:3000': `http://127.0.0.1:${ownPort}`,
      'http://127.0.0.1:9000': endpoint,
      'abfss://lake@acme.dfs.core.windows.net/': `${container.replace('az', 'abfss')}@acme.dfs.core.windows.net/`,
      'az://lake/': `${container}/`,
      'gs://lake/': `${googleLake}/`,
      'hf://datasets/owner/name': dataset,
      's3://bucket/': `${bucket}/`,
      's3://lake/': `${lake}/`,
      's3a://lake/': `${lake.replace('s3', 's3a')}/`,
    }
    const rewrite = (code: string): string =>
      code.replace(/\b(?!file:)[a-z][a-z\d]*:\/\/[\w.-][^\s'"`]*/g, url => {
        const found = Object.entries(standIns).find(([start]) => url.startsWith(start))
        if (!found) throw new Error(`test/docs/hosts.ts has no stand-in for ${url}`)
        return found[1] + url.slice(found[0].length)
      })
    const variables = {
      AWS_ENDPOINT_URL: endpoint,
      AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
      AZURE_STORAGE_ENDPOINT: azure.endpoint,
      AZURE_STORAGE_SAS_TOKEN: SAS,
      STORAGE_EMULATOR_HOST: google.endpoint,
      CLOUDSDK_AUTH_ACCESS_TOKEN: TOKEN,
      HF_ENDPOINT: hub.endpoint,
      HF_HUB_DISABLE_IMPLICIT_TOKEN: '1',
      PORT: String(ownPort),
      REDIS_PORT: String(inject('redis').port),
      AWS_EC2_METADATA_DISABLED: 'true',
    }
    return { rewrite, variables }
  }
}
