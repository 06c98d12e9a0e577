import { App } from './app.js'
import { droppedOn } from './data/dropped.js'

const app = new App()
document.body.append(app.element)

const holdsFiles = ({ dataTransfer }: DragEvent): boolean => dataTransfer?.types.includes('Files') ?? false

function markDragging(isDragging: boolean): void {
  document.body.classList.toggle('dragging', isDragging)
}

addEventListener('dragover', event => {
  if (holdsFiles(event)) event.preventDefault()
  markDragging(holdsFiles(event))
})
addEventListener('dragleave', ({ relatedTarget }) => relatedTarget || markDragging(false))
addEventListener('drop', event => {
  markDragging(false)
  if (!event.dataTransfer || !holdsFiles(event)) return
  event.preventDefault()
  app.picked(droppedOn(event.dataTransfer))
})
addEventListener('keydown', event => {
  const isTaken = event.target instanceof Element && event.target.closest('input, textarea, select, dialog')
  if (event.key !== '/' || event.ctrlKey || event.metaKey || isTaken) return
  event.preventDefault()
  app.focusFilter()
})

// Back, Forward, and an address that is edited or pasted.
addEventListener('popstate', () => app.followAddress())
app.followAddress()
