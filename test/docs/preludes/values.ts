import { open } from 'marquet'

export const scan = (await open('trips/')).scan()
