# Runs the command `nm`, and writes to undefined.rsp the linker's flags that allow each undefined
# symbol that matches `wanted`. Any other is still an error, and not one that waits for the import.

BEGIN {
    printf "" > "undefined.rsp"
    while ((nm | getline) > 0)
        if ($1 == "U" && $2 ~ wanted && !seen[$2]++)
            print "--ignore-unresolved-symbol=" $2 > "undefined.rsp"
    exit close(nm) != 0
}
