"""Games as sentences, as text and as pictures."""
