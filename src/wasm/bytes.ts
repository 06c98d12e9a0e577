export const moduleBytes = async (embedded: string): Promise<BufferSource> => Buffer.from(embedded, 'base64')
