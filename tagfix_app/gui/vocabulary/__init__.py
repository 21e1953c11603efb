"""The Vocabulary and Synonyms pages, and the dialogs that edit tags."""
