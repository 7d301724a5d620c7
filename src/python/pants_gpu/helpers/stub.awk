# Runs the command `nm`, and writes to unit.s an empty function for each undefined symbol that
# matches `wanted`. A library that is made of those stands for the real one in a link.

BEGIN {
    print ".section .note.GNU-stack,\"\",%progbits\n.text" > "unit.s"
    while ((nm | getline) > 0)
        if ($1 == "U" && $2 ~ wanted && !seen[$2]++)
            print ".globl " $2 "\n.type " $2 ", %function\n" $2 ": nop" > "unit.s"
    exit close(nm) != 0
}
