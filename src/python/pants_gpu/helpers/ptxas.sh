#!/bin/sh
# Stands where nvcc looks for ptxas first. With debug information ptxas records the mtime of each
# source that it can find, and from another directory it finds none.

real=${0%/*}/../../../bin/ptxas
[ -d .gpu ] || exec "$real" "$@"
for word; do
  shift
  case $word in unit.*) word=../$word ;; esac
  set -- "$@" "$word"
done
case $real in /*) ;; *) real=../$real ;; esac
cd .gpu && exec "$real" "$@"
