"""Scout as an OAuth resource server: it checks another service's access tokens, and issues none."""
