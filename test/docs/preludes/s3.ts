export { open } from 'marquet'

export const credentials = { accessKeyId: 'test-key-id', secretAccessKey: 'test-secret' }
