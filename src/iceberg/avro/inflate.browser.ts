import { Inflate } from 'fflate'
import { inflateInSteps } from '../../codec/inflate-steps.js'

export const inflate = (input: Uint8Array, limit: number): Uint8Array => inflateInSteps(Inflate, input, limit)
