# CMU's Census database, with its own dictionary and language model, and the default recipe.
# It is read from $ASR_DATA/an4, or else downloaded once.
corpus: an4
