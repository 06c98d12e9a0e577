export { openCatalog } from 'marquet/iceberg'

export const clientId = 'reader'
export const clientSecret = 'open sesame+/='
export const credentials = { accessKeyId: 'test-key-id', secretAccessKey: 'test-secret' }
