"""From text to numbers: tokens, vocabulary, TF-IDF and word vectors."""
