export declare const input: HTMLInputElement & { files: FileList }
export const rows = [{ name: 'Ada' }]
export const showSaveFilePicker = async () => ({ createWritable: async () => new WritableStream() })
