export { open } from 'marquet'

export const credentials = { accessKeyId: 'test-key-id', secretAccessKey: 'test-secret' }
export const sasToken = process.env.AZURE_STORAGE_SAS_TOKEN as string
export const token = 'hf_secret0token'
