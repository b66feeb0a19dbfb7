"""Word documents as text, and changes to that text made in the document.

`package` opens the file. `reading` turns its body into a flat list of pieces, whose texts make up the draft. `editing`
applies changes to that list, with formats from `formats`, and `joining` decides which paragraph ends can really go.
`writing` then rebuilds the paragraphs that were touched, with or without tracked changes.
"""
