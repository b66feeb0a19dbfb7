"""The families of models that fill blanks, and the registry that names them."""
