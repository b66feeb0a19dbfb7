"""The largest input that Inkfill takes. docs/reference.md lists these for users."""

DRAFT_CHARACTERS = 750_000
BLANKS = 250
CANDIDATES = 8
BEAMS = 32
ATTRIBUTES = 6
ATTRIBUTE_WEIGHT = 5.0
KEYWORDS = 4  # in one blank
TERM_CHARACTERS = 80  # a keyword, an avoided word or an attribute
AVOIDED_WORDS = 500
DISMISSED_FILLS = 200  # for one blank
FILL_CHARACTERS = 5_000  # a locked, dismissed or accepted fill
FILL_WORDS = 80  # the most that `min_words` and `max_words` can ask for
NOTE_CHARACTERS = 50_000
INSTRUCTION_CHARACTERS = 500
SAVED_CHARACTERS = 2_000_000  # a saved draft, an opened document or an accepted text: more than can be filled at once
SAVED_JSON_CHARACTERS = 5_000_000  # what an edit showed, or a saved draft's state
SAVED_DRAFTS = 1_000  # for one writer
NAME_CHARACTERS = 200  # of a saved draft
SEARCH_CHARACTERS = 500
DOCUMENT_BYTES = 20_000_000
UNPACKED_DOCUMENT_BYTES = 60_000_000  # all the parts of a .docx
PARAGRAPHS = 100_000  # in a .docx
DOCUMENT_TAGS = 2_000_000  # in one part of a .docx
TEXTS_BYTES = 200_000_000  # a file of texts to score or train on, once decompressed
