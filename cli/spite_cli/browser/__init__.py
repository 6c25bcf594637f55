"""A person playing in a browser: the server, and the page's own scripts in `page/`."""
