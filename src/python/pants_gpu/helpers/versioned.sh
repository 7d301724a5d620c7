#!/bin/sh
# Runs the program that has this one's name and LLVM's version after it.

exec "$0"-[0-9]* "$@"
