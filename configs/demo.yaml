# The bundled corpus of synthetic speech, with the default recipe.
corpus: demo
