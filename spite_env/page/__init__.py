"""One HTML file that shows a game or a review, and needs no server and no network."""
