"""The largest study that Inkfill takes. docs/studies.md lists these for users."""

STUDIES = 1_000
NAME_CHARACTERS = 200  # a study, item, system, attribute or rater
TEXT_CHARACTERS = 10_000  # an output, its context, the consent or the instructions
SYSTEMS = 30
CRITERIA = 12
OUTPUTS = 50_000
UNITS = 50_000
RATINGS = 500_000
RATERS = 10_000
TARGET = 500  # raters for one unit
CAP = 5_000  # units for one rater
CHECKS = 20
SCREENING_QUESTIONS = 10
SCREENING_OPTIONS = 12
GROUPS = 50  # of drafts, in the keep design
BROWSER_TOKENS = 20  # earlier raters that one browser can name
