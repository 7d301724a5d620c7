# Splits what `-E -dD` prints into its text, prelude.cup, and its macros, prelude.h. Each macro
# keeps its file and line, and whether that is a system header, so that warnings are those of a
# plain compile.

/^# [0-9]+ "/ {
    given = $3 ~ /^"</
    line = $2
    match($0, /".*"/)
    file = substr($0, RSTART, RLENGTH) ($0 ~ /" ([12] )?3( 4)?$/ ? " 3 4" : "")
    print > "prelude.cup"
    next
}
/^#(define|undef) / {
    if (!given) print "# " line " " file "\n" $0 > "prelude.h"
    $0 = ""
}
{ print > "prelude.cup"; line++ }
