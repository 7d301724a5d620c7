"""One file for each compiler. Each ends in a `Compiler`, which a platform then lists."""
