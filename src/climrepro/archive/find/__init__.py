"""Which files hold what: names, listings and catalogues."""
