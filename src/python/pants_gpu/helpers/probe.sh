# Looks for an installed toolkit. Its arguments are the origin and the root of each place. The
# caller defines `look` before this, to run in each root and call `report` for each file.

report() {
  name=$1; shift
  found=
  for pattern; do
    for path in $pattern; do [ -e "$path" ] && found=${PWD%/}/$path; done
    [ -n "$found" ] && break
  done
  [ -n "$found" ] && printf 'file\t%s\t%s\n' "$name" "$found"
  eval "$name=\$found"
}
while [ $# -gt 0 ]; do
  origin=$1 root=$2; shift 2
  if [ "$origin" = PATH ]; then
    root=$(command -v "$root") && root=$(readlink -f "$root") && root=${root%/*/*}/ || root=
  fi
  printf 'root\t%s\t%s\n' "$origin" "$root"
  case $root in /*) (cd "$root" 2>/dev/null && look) ;; esac
done
exit 0
