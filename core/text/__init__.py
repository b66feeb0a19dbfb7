"""Pure functions on text: blanks, markup, sentences, English word classes and the guard."""
