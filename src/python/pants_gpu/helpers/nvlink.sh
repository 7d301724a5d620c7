#!/bin/sh
# Stands where nvcc looks for nvlink first. nvcc says that the link-time optimiser is in its own
# tree, and it is fetched apart.

for word; do
  shift
  case $word in -nvvmpath=*) word=-nvvmpath=.gpu/nvvm/nvvm ;; esac
  set -- "$@" "$word"
done
exec "${0%/*}/../../../bin/nvlink" "$@"
