import { Configuration } from 'marquet/compat/parquet-java'

export { ReadSupport } from 'marquet/compat/parquet-java'

export const conf = new Configuration()
