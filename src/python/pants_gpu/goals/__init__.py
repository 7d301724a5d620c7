"""One file for each goal. Goals call the engine, and it never calls them."""
