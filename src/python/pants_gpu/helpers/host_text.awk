# Reads the C++ that cudafe++ writes for the host, and writes it to unit.cpp without the device
# code, which is under `#if 0`. The lines of the user's files are numbered as in renumber.awk, with
# their earlier numbers in lines.txt. So editing a kernel's body leaves unit.cpp unchanged. Text
# that may hide a directive in a string is passed through as it is. So is text that can observe line
# numbers, unless renumber.awk found that it does not, and gave it new ones.

BEGIN { printf "" > "lines.txt" }
# Most lines are the toolchain's, and concern no rule below. This halves the time.
!user && !depth && !index($0, "\"") && !index($0, "__builtin_") && $0 != "#if 0" { print > "unit.cpp"; next }
index($0, "__builtin_") && /__builtin_(LINE|COLUMN|source_location)/ { observes = 1 }
index($0, "R\"") && /(^|[^A-Za-z0-9_])(u8|[uUL])?R"[^ ()"]*\(/ { exact = 1 }
depth || $0 == "#if 0" {
    depth += /^#if/ - /^#endif/
    if (depth == 1 && /^#el/) exact = 1
    if (!user) print "" > "unit.cpp"
    line++
    next
}
/^# [0-9]+( "|$)/ {
    line = $2
    if (NF > 2) {
        file = substr($0, index($0, "\""))
        user = file !~ /^"(\.gpu\/|\/|<)/
    }
    if (user && line > 1000000) renumbered = 1
    if (user) next
    last = ""
}
!user { print > "unit.cpp"; next }
/[^ \t]/ || continued {
    if (file != last) print "# " (1000001 + count) " " file > "unit.cpp"
    print > "unit.cpp"
    print line > "lines.txt"
    last = file
    continued = /\\$/
    count++
}
{ line++ }
END {
    if (!exact && (renumbered || !observes)) exit
    close("unit.cpp")
    close("lines.txt")
    printf "" > "lines.txt"
    while ((getline < FILENAME) > 0) print > "unit.cpp"
}
