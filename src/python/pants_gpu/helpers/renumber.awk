# Reads preprocessed text, and writes it to unit.cup with the lines of the user's files numbered
# from 1000001 and blank ones left out. Each one's true number goes to lines.txt. A comment edit
# then leaves unit.cup unchanged, and nothing recompiles. Text that can observe line numbers or
# blank lines is passed through as it is. A record runs from one # to the next, since going line by
# line through CUTLASS takes half a second.
#
# A library's `current(line = __builtin_LINE())`, as in <source_location> and PyTorch, sees the line
# that calls it. That is the user's only if their text names it, or a library's default value does.

function flush(    lines, total, i) {
    if (index(own, "R\"")) exact = 1
    total = split(own, lines, "\n")
    for (i = 1; i < total; i++) {
        if (lines[i] !~ /[^ \t]/) continue
        print lines[i] > "unit.cup"
        print line + i - 1 > "lines.txt"
        count++
    }
    own = ""
}
BEGIN { RS = "#"; printf "" > "lines.txt" }
# A path may hold a #, so a marker goes on to the end of its line.
fresh && $1 ~ /^[0-9]+$/ && !index($0, "\n") {
    while (!index($0, "\n") && (getline more) > 0) $0 = $0 "#" more
}
{ is_marker = fresh && $1 ~ /^[0-9]+$/ && $2 ~ /^"/; fresh = NR == 1 || substr($0, length($0)) == "\n" }
is_marker {
    if (user) flush()
    user = $2 !~ /^"(\.gpu\/|\/|<)/
    if (!user) last = ""
}
index($0, "__builtin_") && /__builtin_(LINE|COLUMN|source_location)/ {
    others = $0
    if (!user) gsub(/[ \n]current\([^;{]*|decltype\(__builtin_source_location/, "", others)
    if (others ~ /__builtin_(LINE|COLUMN|source_location)/) exact = 1
    offered = 1
}
index($0, "current") && !called {
    if (user) called = $0 ~ /[^A-Za-z0-9_]current[ \t\n)]*(\(|$)/
    else called = (previous $0) ~ /([^=!<>]=([^=;][^;{]*|[ \n]*\{[^;}]*)?(::|\.|= |[({])|[={][ \n]*([A-Za-z0-9_:]*::)?)current *\(/
}
{ previous = $0 }
!user { if (NR > 1) printf "#%s", $0 > "unit.cup"; next }
!is_marker { own = own "#" $0; next }
{
    end = index($0, "\n")
    state = rest = substr($0, length($1) + 3, end - length($1) - 3)
    moved = sub(/" [12]$/, "\"", state) || sub(/" [12] 3/, "\" 3", state)
    if (moved || state != last) print "# " (1000001 + count) " " rest > "unit.cup"
    last = state
    line = $1
    own = substr($0, end + 1)
}
END {
    flush()
    if (!exact && !(offered && called)) exit
    close("unit.cup")
    close("lines.txt")
    printf "" > "lines.txt"
    RS = "\n"
    while ((getline < FILENAME) > 0) print > "unit.cup"
}
