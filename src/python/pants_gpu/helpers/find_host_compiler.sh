# $0 is a g++. Prints a name, a tab and a path for it, for awk, for each of its programs that the
# arguments name, and for its libraries. Then it has g++ print where it searches for headers.

compiler=$(command -v "$0") || exit
printf 'g++\t%s\nawk\t%s\n' "$compiler" "$(command -v awk)"
for name; do printf '%s\t%s\n' "$name" "$(command -v "$("$compiler" -print-prog-name="$name")")"; done
for name in libstdc++.a libgcc.a libc.so.6; do printf '%s\t%s\n' $name "$("$compiler" -print-file-name=$name)"; done
LC_ALL=C "$compiler" -x c++ -E -v /dev/null 2>&1
