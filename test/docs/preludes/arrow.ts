import { open } from 'marquet'

export const trips = await open('trips/')
